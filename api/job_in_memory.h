// A job on one slide that has no journal and writes no file, as `analyze` and a preview run it.
#pragma once

#include <deque>

#include "pipeline/slide_pass.h"
#include "pipeline/survey/surveyor.h"
#include "results/journal/tiles_in_memory.h"

namespace slidemill {

// Every member throws UsageError or SlideError.
class JobInMemory {
 public:
  struct Set {
    Set(const Pipeline& of_set, std::unique_ptr<SlideFiles> opened, Survey wanted, KnownTissue& known)
        : pipeline(of_set), files(std::move(opened)), survey(TakeSurvey(*files, pipeline, std::move(wanted), known)) {}

    const Pipeline& pipeline;
    const std::unique_ptr<SlideFiles> files;
    const Survey survey;
    const std::shared_ptr<const Plan> plan = std::make_shared<Plan>(PlanFor(pipeline, survey));
    const BatchMaker batches{*plan, survey};
    Batch found;  // by the tiles, which the caller runs
  };

  using Open = std::function<std::unique_ptr<SlideFiles>(const Pipeline& set)>;

  // Opens and surveys the slide for each set, as TakeSurvey does. The file must outlive the job.
  JobInMemory(const PipelineFile& file, const Open& open, const std::function<Survey()>& wanted);

  std::deque<Set>& sets() { return sets_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Gives each set's objects as they are reported, once all have been found. A set without objects gives none.
  std::vector<ObjectsInMemory> RunSlidePasses();

 private:
  SlidePass PassOf(int set, const std::optional<SetLink>& until) const;
  void AddWarnings(const std::vector<std::string>& more);

  std::deque<Set> sets_;
  SlideLayout made_regions_;
  std::vector<std::string> warnings_;
};

}  // namespace slidemill
