// --sweep: one job for each value of a parameter, and a table and a plot of how the results move with it.
#pragma once

#include "api/job_spec.h"

namespace slidemill {

class Sweep {
 public:
  static constexpr const char* kTableName = "sweep.csv";
  static constexpr const char* kPageName = "sweep.html";

  // Changes no file. Throws UsageError.
  explicit Sweep(const JobOptions& options);

  // Each has its value as its last override.
  const std::vector<JobOptions>& jobs() const { return jobs_; }

  // Once the jobs are done. Throws OutputError, or UsageError if the user has edited the table.
  void PublishFindings(std::span<const JobSpec> specs) const;

 private:
  Path out_;
  std::string parameter_;
  std::vector<std::string> values_;
  std::vector<JobOptions> jobs_;
  bool is_scored_ = false;  // against the manifest's labels
};

}  // namespace slidemill
