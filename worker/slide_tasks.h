// What the task of each pass does to a slide and its folder.
#pragma once

#include <list>
#include <mutex>

#include "pipeline/passes.h"
#include "results/writers/format.h"
#include "worker/resource_manager/resource_manager.h"
#include "worker/tile_task.h"

namespace slidemill {

// Thread-safe. All of it throws the errors of core/error.h.
class SlideTasks {
 public:
  explicit SlideTasks(Job job);

  // By set, for a typical slide.
  const std::vector<Plan>& plans() const { return plans_; }
  // Includes the models of a sweep's other values.
  std::vector<std::shared_ptr<UserModel>> UsersModels() const;
  ListedPass PassOf(const Task& task) const { return passes_.at(task.pass); }
  // Of the tasks that assemble, the last sums the slide up, and each other writes a data file.
  bool SumsUp(const Task& task) const { return task.index == std::ssize(files_); }
  // Before the first task. `spare_bytes` are what the tiles leave.
  void LimitMemory(WorkerMemory memory, size_t spare_bytes) {
    memory_ = memory;
    seams_.LimitTo(spare_bytes);
    for (SlideTasks& variant : variants_) variant.memory_ = memory;
  }

  // Adopts what an earlier run has left, or takes a new survey.
  Outcome::Result Begin(const Task& task);
  TileWork PrepareTile(const Task& task);
  Outcome::Result JoinObjects(const Task& task);
  Outcome::Result RunSlidePass(const Task& task);
  Outcome::Result FormatText(const Task& task);
  Outcome::Result Assemble(const Task& task);
  Outcome::Result SumUp(const Task& task);
  Outcome::Result Finish(const Task& task);

 private:
  struct DataFile {
    int set;
    const Format* format;
    std::string name;
  };

  SlideFolder FolderOf(const SlideInput& input) const { return JobFolder{job_.out}.Slide(input.id); }
  // The set whose tiles come first.
  int LeadingSet() const { return passes_[1].set; }
  // The check comes before each change to the folder.
  void CheckClaim() const { JobFolder{job_.out}.CheckHeldBy(job_.token); }
  void CheckPipeline() const;
  Outcome::Result BeginOwn(const Task& task, KnownTissue& known);
  StoredSurvey TakeSurvey(SetContext& set, const Origin& origin, KnownTissue& known,
                          const std::function<void()>& before_storing, SlideImport::Opened& opened) const;
  Planned ListTasks(const std::vector<StoredSurvey>& surveys, SlideContext& context, int slots) const;
  TileTarget TargetOf(const std::shared_ptr<SlideContext>& slide, int set) const;
  std::optional<TileTarget> TargetBeside(SetContext& leader, int tile);
  void Append(const TileRecord& record, SetContext& set) const;
  std::vector<int> ListOtherTasks(Pass pass, const Survey& survey, SlideContext& context, int slots) const;
  std::vector<int> ListFormatTasks(const Survey& survey, int slots) const;
  SlideRow FinishFailed(const SlideInput& input, const std::string& failure);
  std::shared_ptr<SlideContext> ContextOf(const SlideInput& input);
  void Forget(const std::string& id);

  Job job_;
  PipelineFile pipeline_;
  std::vector<Plan> plans_;
  bool has_jobs_pipeline_;
  std::vector<ListedPass> passes_;
  std::vector<DataFile> files_;  // The first set's come first.
  std::list<SlideTasks> variants_;
  WorkerMemory memory_;
  Seams seams_;
  std::mutex mutex_;
  std::list<std::shared_ptr<SlideContext>> recent_;
};

}  // namespace slidemill
