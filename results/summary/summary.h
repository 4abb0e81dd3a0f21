// summary.json. It is a slide's last file, so it also tells a later run that the slide is finished.
#pragma once

#include "core/json.h"
#include "core/slide_row.h"
#include "pipeline/plan.h"
#include "pipeline/survey/survey.h"
#include "results/folders.h"
#include "results/journal/distributions.h"
#include "results/journal/totals.h"

namespace slidemill {

// As far as the survey and the tiles tell it.
Json DescribeSlide(const SlideInput& slide, const Survey& survey, const Plan& plan, const Totals& totals,
                   const Distributions& distributions);
// The parts of that description.
Json DescribeColumn(const ColumnTotals& column);
Json DescribeFigures(const StepFigures& figures);
Json DescribeRegions(const std::vector<SurveyedRegion>& regions, const std::vector<int64_t>& counts,
                     const Scale& scale);

// The two functions return the slide's row, and throw OutputError. The first adds the list of files.
SlideRow PublishSummary(Json summary, const SlideFolder& folder);
// Sets the results of an earlier run aside, so that none passes for this run's.
SlideRow PublishFailure(const SlideInput& slide, const std::string& reason, const SlideFolder& folder);

// Has a finished slide's summary list the files that have been published since. Throws OutputError.
// `measurements` are those of the GeoJSON, if that is among them.
void UpdateFilesInSummary(const SlideFolder& folder, const std::optional<std::vector<std::string>>& measurements);

struct StoredSummary {
  SlideRow row;
  Origin origin;                                            // empty for a failure
  std::optional<std::map<std::string, std::string>> files;  // their checksums by name, which release aad4e45 left out
  bool compares_image = false;                              // whether the pipeline had an image among its outputs
  std::vector<Point> damage;                                // where some or all of the damaged tiles are
  bool has_measurements = false;                            // whether an export has added any to the GeoJSON
  std::optional<Schema> schema;                             // of the objects, which release aad4e45 left out too
  std::vector<std::string> sets;                            // the names of the further sets of objects
};

// Nothing unless the folder holds a summary of ours.
std::optional<StoredSummary> LoadSummary(const SlideFolder& folder);
// The whole summary. Throws SlideError.
Json ReadSummaryAsJson(const SlideFolder& folder);

}  // namespace slidemill
