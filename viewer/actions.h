// The commands that the page's buttons stand for. They throw the errors of core/error.h.
#pragma once

#include "viewer/shown_folder.h"

namespace slidemill {

// The models that are taught in the viewer lie in the run's folder.
inline Path ModelOfMarks(const ShownFolder& run) { return run.study.folder.path / "marks.model"; }
inline Path ModelOfStrokes(const ShownFolder& run) { return run.study.folder.path / "strokes.model"; }

// Each gives the command that does the same, and what it has to tell.
Json FitMarks(const ShownFolder& run);
Json FitStrokes(const ShownFolder& run);

// Runs `correct`, and then perhaps `classify`, each into a folder beside the run that was not there before. The answer
// also has the last of those.
Json ApplyAsNewRun(const ShownFolder& run, bool applies_marks);

// The table of `summarize`, and its command.
Json SummaryTable(const std::string& out, const std::string& by, const std::string& across);

// The ways to apply a cut-off on a column, as commands.
Json CommandsForCutOff(const ShownFolder& run, const std::string& column, double cut_off);

}  // namespace slidemill
