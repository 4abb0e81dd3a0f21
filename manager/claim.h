// Makes an output folder one job's own.
#pragma once

#include "pipeline/pipeline.h"
#include "results/outputs.h"

namespace slidemill {

// Holds a lock that the system drops when the process ends, however it ends.
class Claim {
 public:
  // Makes the folder. Results of a different pipeline are removed if `overwrite` says so, and refused otherwise.
  // Throws UsageError.
  Claim(const JobFolder& folder, const Pipeline& pipeline, bool overwrite);

 private:
  Descriptor lock_;
};

// Whether a live job holds the folder.
bool IsClaimed(const JobFolder& folder);

}  // namespace slidemill
