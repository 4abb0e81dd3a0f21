// summary.json. It is a slide's last file, so it also tells a later run that the slide is finished.
#pragma once

#include "core/slide_row.h"
#include "pipeline/slide_pass.h"
#include "store/distributions.h"
#include "store/folders.h"
#include "store/totals.h"
#include "survey/survey.h"

namespace slidemill {

// Both return the slide's row, and throw OutputError. The totals have the plan's columns, and then the slide pass's.
SlideRow PublishSummary(const SlideInput& slide, const Survey& survey, const Plan& plan, const SlidePass& slide_pass,
                        const Totals& totals, const Distributions& distributions, const SlideFolder& folder);
// Sets the results of an earlier run aside, so that none passes for this run's.
SlideRow PublishFailure(const SlideInput& slide, const std::string& reason, const SlideFolder& folder);

// Has a finished slide's summary list the files that have been published since. Throws OutputError.
void UpdateFilesInSummary(const SlideFolder& folder);

struct StoredSummary {
  SlideRow row;
  Origin origin;                                            // empty for a failure
  std::optional<std::map<std::string, std::string>> files;  // their checksums by name, which version 0.1.0 left out
  bool compares_image = false;                              // whether the pipeline had an image among its outputs
  std::vector<Point> damage;                                // where some or all of the damaged tiles are
  std::optional<Schema> schema;                             // of the objects, which version 0.1.0 left out too
};

// Nothing unless the folder holds a summary of ours.
std::optional<StoredSummary> LoadSummary(const SlideFolder& folder);

}  // namespace slidemill
