// What each kind of task does to a slide and its folder.
#pragma once

#include <list>
#include <mutex>

#include "slide/seams.h"
#include "transport/messages.h"
#include "worker/resource_manager/resource_manager.h"
#include "worker/slide_files.h"

namespace slidemill {

// Thread-safe. All of it throws the errors of core/error.h.
class SlideTasks {
 public:
  explicit SlideTasks(Job job);

  const Pipeline& pipeline() const { return pipeline_; }
  // Before the first task. `spare_bytes` are what the tiles leave.
  void LimitMemory(WorkerMemory memory, size_t spare_bytes) {
    memory_ = memory;
    seams_.LimitTo(spare_bytes);
  }

  // Adopts what an earlier run has left, or takes a new survey.
  Outcome::Result Begin(const SlideInput& input);
  TileWork PrepareTile(const SlideInput& input, int tile);
  void AssembleOutput(const SlideInput& input, Output output);
  SlideRow Finish(const SlideInput& input, const std::string& failure);

 private:
  // What the tasks of one slide share. The files are opened only for those that need pixels.
  struct Context {
    explicit Context(std::string slide_id) : id(std::move(slide_id)) {}

    const std::string id;
    std::mutex loading;
    std::optional<StoredSurvey> stored;
    Plan plan;
    std::vector<int> tiles;  // with tissue, in order
    std::unique_ptr<SlideFiles> files;
  };

  SlideFolder FolderOf(const SlideInput& input) const { return JobFolder{job_.out}.Slide(input.id); }
  // Comes before each change to the folder.
  void CheckClaim() const { JobFolder{job_.out}.CheckHeldBy(job_.token); }
  void CheckPipeline() const;
  SlideRow FinishFailed(const SlideInput& input, const std::string& failure);
  std::shared_ptr<Context> Recall(const std::string& id);
  std::shared_ptr<const Context> Load(const SlideInput& input, bool with_pixels);
  void Forget(const std::string& id);

  Job job_;
  Pipeline pipeline_;
  bool has_jobs_pipeline_;
  WorkerMemory memory_;
  Seams seams_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Context>> recent_;
};

}  // namespace slidemill
