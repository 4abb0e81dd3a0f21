// From the inputs on the command line to the list of slides. No slide is opened.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/job.h"
#include "core/file.h"
#include "core/slide_row.h"
#include "study/stored_study.h"

namespace slidemill {

// Each input is a slide, a folder of slides, a manifest, or an earlier run's output folder. A folder that holds both
// slides and results stands for its results if `wants_objects`. Without that, an earlier run gives only its slides, its
// regions and its manifest. Throws UsageError.
Cohort ListCohort(const std::vector<std::string>& inputs, const ListingOptions& options, bool wants_objects = false);

// The ids and the columns, as a study without results has them.
StoredStudy ManifestOf(const Cohort& cohort);

// The file that a cell of the manifest names, for a column that is carried along. Empty if it names none.
std::string FileInColumn(const Cohort& cohort, size_t slide, std::string_view column, const Path& manifest);

// Throws UsageError if two slides would share a folder, on a file system that ignores case too. `folders` are the
// names in the output folder. Ids that already have a folder each may keep them.
void CheckIdsDiffer(const Cohort& cohort, const std::set<std::string>& folders = {});

// A form of `name` that is harmless both as a folder in the output and as a cell in a spreadsheet.
std::string SafeId(std::string_view name);

// Microns per pixel as a user gives them, with a decimal point or comma. Nothing if that is no possible scale.
std::optional<double> ParseMpp(std::string_view text);

}  // namespace slidemill
