// Scores the results of a job against a manifest's outlines, marks and regions.
#pragma once

#include <set>

#include "api/job.h"
#include "api/truth.h"
#include "core/json.h"
#include "ops/operation.h"

namespace slidemill {

// How the classes of marked nuclei are read.
struct ClassOptions {
  std::string column = "class";
  std::vector<std::string> renames;  // OLD=NEW
};

// Gives the marks' classes and the pipeline's one set of names. Case makes no difference to those that it knows.
class ClassNames {
 public:
  ClassNames(const Column& column, const std::vector<std::string>& renames, const std::vector<Truth>& truths);

  std::string Of(const std::string& name) const;
  std::vector<std::string> Of(const Column& column) const;

 private:
  std::map<std::string, std::string> names_;
};

class Evaluation {
 public:
  // The job's one input is the manifest. This reads its tables, so that a mistake in them shows before the job has
  // run. Throws UsageError.
  Evaluation(const JobOptions& options, const ClassOptions& classes);

  // What the job must write.
  std::vector<std::string> Outputs() const;
  // The report is what `slidemill evaluate --json` prints.
  Json Score(const std::string& out) const;

 private:
  Cohort cohort_;
  std::vector<Truth> truths_;
  Column class_column_;
  ClassNames names_;
  std::set<std::string> region_classes_;  // those that both the pipeline and the drawn regions have
};

}  // namespace slidemill
