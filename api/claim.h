// Makes an output folder one job's own.
#pragma once

#include "core/slide_row.h"
#include "results/folders.h"

namespace slidemill {

// Holds a lock that the system drops when the process ends, however it ends.
class Claim {
 public:
  struct Request {
    const Cohort& cohort;
    std::vector<Path> other_inputs;  // such as manifests
    std::string fingerprint;         // of the pipeline
    bool overwrite = false;
    // Whether the job takes over from another release, whose results for the cohort are then made again if they differ.
    bool takes_over = false;
    // Whether the cohort's results are made again although the fingerprint is theirs, since it cannot cover everything.
    bool recomputes = false;
  };

  // Makes the folder. Results of a different pipeline are removed if `overwrite` says so, and refused otherwise. So is
  // a job that would replace an input or a file of the user's. Throws UsageError.
  Claim(const JobFolder& folder, const Request& request);
  // A claim for adding to results that are there. It removes nothing.
  explicit Claim(const JobFolder& folder);

  // For JobFolder::CheckHeldBy.
  const std::string& token() const { return token_; }

 private:
  void WriteToken(const JobFolder& folder);

  Descriptor lock_;
  std::string token_;
};

// Whether a live job holds the folder.
bool IsClaimed(const JobFolder& folder);

}  // namespace slidemill
