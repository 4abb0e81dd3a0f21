// Makes a slide's data files from its records.
#pragma once

#include "pipeline/plan.h"
#include "results/digest.h"
#include "results/survey.h"
#include "results/tally.h"

namespace slidemill {

// All throw SlideError if a tile's record is missing or corrupt.

// Numbers the objects by anchor and publishes one data file. Throws OutputError.
void Assemble(Output output, const StoredSurvey& stored, const Plan& plan, std::string_view color_profile,
              const SlideFolder& folder);

Digest AddUpDigests(const StoredSurvey& stored);
Tally AddUpTallies(const StoredSurvey& stored);

}  // namespace slidemill
