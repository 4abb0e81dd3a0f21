// summary.json. It is a slide's last file, so it also tells a later run that the slide is finished.
#pragma once

#include "pipeline/plan.h"
#include "results/digest.h"
#include "results/slide_row.h"
#include "results/survey.h"
#include "results/tally.h"

namespace slidemill {

// Both return the slide's row, and throw OutputError.
SlideRow PublishSummary(const SlideInput& slide, const Survey& survey, const Plan& plan, const Tally& tally,
                        const Digest& digest, const SlideFolder& folder);
// Sets the results of an earlier run aside, so that none passes for this run's.
SlideRow PublishFailure(const SlideInput& slide, const std::string& reason, const SlideFolder& folder);

struct StoredSummary {
  SlideRow row;
  Origin origin;                                            // empty for a failure
  std::optional<std::map<std::string, std::string>> files;  // their checksums by name, which version 0.1.0 left out
  bool compares_image = false;                              // whether the pipeline had an image among its outputs
  std::vector<Point> damage;                                // where some or all of the damaged tiles are
};

// Nothing unless the folder holds a summary of ours.
std::optional<StoredSummary> LoadSummary(const SlideFolder& folder);

}  // namespace slidemill
