// Makes a cohort's tasks as they become ready. Each slide goes through the same list of passes, and a pass begins once
// all tasks of the one before it have ended. The first pass has one task, which lists those of the others. The last has
// one too, which gives the slide's row, and runs even if the slide has failed.
//
// It knows nothing of what a pass does, or of time. Of a worker it knows only where it took its last tile.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "core/progress.h"
#include "manager/backlog.h"
#include "manager/crash_counts.h"
#include "transport/messages.h"

namespace slidemill {

struct PassShape {
  int stages = 1;            // A task's stages go to one worker, one after another.
  bool is_of_tiles = false;  // Tiles count as progress, and the tasks of other passes go ahead of them.
};

// What a lease is on. It stands for all stages of the task.
struct TaskId {
  int slide;
  int pass;
  int index;
};

class TaskGraph {
 public:
  struct Listeners {
    std::function<void(int slide)> slide_ended = [](int /*slide*/) {};
    // All else has ended, and a slide that has killed five workers is about to be tried once more.
    std::function<void()> before_last_try = [] {};
  };

  TaskGraph(const Cohort& cohort, std::vector<PassShape> passes, CrashCounts& crashes, Listeners listeners);

  // The most urgent task that is ready. Slides are begun far enough ahead to keep `slots` busy.
  std::optional<TaskId> Next(int worker, int slots);
  Task TaskFor(const TaskId& id, int slots) const;
  const PassShape& ShapeOf(const TaskId& id) const { return passes_[id.pass]; }

  void Complete(const TaskId& id, const Outcome::Result& result);
  // The worker of these tasks has died or hangs.
  void Lose(const std::vector<TaskId>& ids);
  // From here on, a crash is no slide's fault.
  void StopInGoodOrder();

  bool IsDone() const { return progress_.slides_ended == progress_.slides; }
  const Progress& progress() const { return progress_; }
  const std::vector<SlideRow>& rows() const { return rows_; }

 private:
  struct Slide {
    int pass = 0;
    Backlog waiting{std::vector{0}};
    std::vector<TaskList> planned;  // the tasks of the passes to come, by pass
    int in_flight = 0;
    int crashes = 0;
    bool is_running = false;  // False while it waits for its turn, or once it has ended.
    std::string failure;
  };

  int last_pass() const { return static_cast<int>(passes_.size()) - 1; }
  bool IsAtTiles(const Slide& slide) const { return passes_[slide.pass].is_of_tiles; }

  void Start(int slide);
  void StartSuspect();
  int ChooseSlideForTile(int worker);
  TaskId Take(int slide, int worker);
  void AdoptPlan(Slide& slide, const Planned& planned);
  void Advance(int slide);
  void UpdateReadiness(int slide);
  void DropTasks(Slide& slide);
  void Fail(Slide& slide, const std::string& reason);
  void FailForCrashes(Slide& slide);
  void End(int slide, SlideRow row);
  void NoteRisk(int slide);

  const Cohort& cohort_;
  std::vector<PassShape> passes_;
  CrashCounts& crashes_;
  Listeners listeners_;
  std::vector<Slide> slides_;
  std::vector<SlideRow> rows_;
  Progress progress_;

  std::deque<int> unopened_;
  std::deque<int> suspects_;  // Each of these slides runs alone, after the others, so that a crash is clearly its own.
  std::set<int> with_tiles_;
  std::set<int> with_other_tasks_;
  std::map<int, int> slide_of_worker_;  // that of its last tile
  int running_ = 0;
  int in_first_pass_ = 0;  // tasks in flight
  int64_t waiting_tiles_ = 0;
  bool is_stopping_ = false;
};

}  // namespace slidemill
