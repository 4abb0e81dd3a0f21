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
// Leaves the summary of a finished run, and so its results, as they are.
SlideRow PublishFailure(const SlideInput& slide, const std::string& reason, const SlideFolder& folder);

struct StoredSummary {
  SlideRow row;
  Origin origin;  // empty for a failure
};

// Nothing unless the folder holds a summary of ours.
std::optional<StoredSummary> LoadSummary(const SlideFolder& folder);

}  // namespace slidemill
