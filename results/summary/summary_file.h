// summary.json. It is a slide's last file, so it also tells a later run that the slide is finished.
#pragma once

#include "results/folders.h"
#include "results/summary/summary.h"

namespace slidemill {

// Nothing unless the folder holds a summary of ours.
std::optional<Summary> LoadSummary(const SlideFolder& folder);
// Throws SlideError where there is none.
Summary RequireSummary(const SlideFolder& folder);

// Lists the files that the folder has now, and returns the slide's row. Throws OutputError.
SlideRow PublishSummary(Summary summary, const SlideFolder& folder);
// These two do what PublishSummary does in two steps, between which the summary waits in the journal for the data
// files.
void DraftSummary(Summary summary, const SlideFolder& folder);
SlideRow PublishDraftedSummary(const SlideFolder& folder);
// Sets the results of an earlier run aside, so that none passes for this run's. Throws OutputError.
SlideRow PublishFailure(const SlideInput& slide, const std::string& reason, const SlideFolder& folder);

}  // namespace slidemill
