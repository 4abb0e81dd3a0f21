// Makes an output folder one job's own.
#pragma once

#include "results/outputs.h"
#include "results/slide_row.h"

namespace slidemill {

// Holds a lock that the system drops when the process ends, however it ends.
class Claim {
 public:
  struct Request {
    const Cohort& cohort;
    std::vector<Path> other_inputs;  // such as manifests
    std::string fingerprint;         // of the pipeline
    bool overwrite = false;
  };

  // Makes the folder. Results of a different pipeline are removed if `overwrite` says so, and refused otherwise. So is
  // a job that would replace an input or a file of the user's. Throws UsageError.
  Claim(const JobFolder& folder, const Request& request);

  // For JobFolder::CheckHeldBy.
  const std::string& token() const { return token_; }

 private:
  Descriptor lock_;
  std::string token_;
};

// Whether a live job holds the folder.
bool IsClaimed(const JobFolder& folder);

}  // namespace slidemill
