// Makes a cohort's tasks, lazily, as their dependencies are met:
//
//   survey -> every tile -> every output's assembly -> finish
//
// It knows nothing of workers or of time.
#pragma once

#include <deque>
#include <functional>
#include <set>

#include "manager/death_ledger.h"
#include "transport/messages.h"

namespace slidemill {

// What a lease is on. For a tile it stands for all the stage tasks.
struct Ticket {
  int slide;
  TaskKind kind;
  int index;
};

struct Progress {
  int slides = 0;
  int slides_ended = 0;
  int slides_surveyed = 0;
  int64_t tiles = 0;  // of the slides surveyed so far
  int64_t computed = 0;
  int64_t resumed = 0;
  int64_t dropped = 0;  // with a slide that failed

  // Takes the slides yet to be surveyed to be like the others.
  double TilesLeft() const;
};

class TaskGraph {
 public:
  struct Listeners {
    std::function<void(int slide)> slide_ended = [](int /*slide*/) {};
    // All else has ended, and a slide that has killed five workers is about to be tried once more.
    std::function<void()> before_last_try = [] {};
  };

  TaskGraph(const Cohort& cohort, std::vector<Output> outputs, DeathLedger& deaths, Listeners listeners);

  // The most urgent task that is ready. Surveys run far enough ahead to keep `slots` busy.
  std::optional<Ticket> Next(int slots);
  Task TaskFor(const Ticket& ticket) const;

  void Complete(const Ticket& ticket, const Outcome::Result& result);
  // The tickets' worker has died or hangs.
  void Lose(const std::vector<Ticket>& tickets);
  // From here on, a death is no slide's fault.
  void StopInGoodOrder();

  bool IsDone() const { return progress_.slides_ended == progress_.slides; }
  const Progress& progress() const { return progress_; }
  const std::vector<SlideRow>& rows() const { return rows_; }

 private:
  struct Slide {
    TaskKind phase = TaskKind::kSurvey;
    std::vector<int> waiting{0};  // the indices of the phase's tasks, the next one last
    int in_flight = 0;
    int deaths = 0;
    bool is_running = false;  // not while it waits for its turn, and not once it has ended
    std::string failure;
  };

  void Start(int slide);
  void StartSolitary();
  Ticket Take(int slide);
  void Advance(int slide);
  void UpdateReadiness(int slide);
  void Fail(int slide, const std::string& reason);
  void End(int slide, SlideRow row);
  void NoteRisk(int slide);

  const Cohort& cohort_;
  std::vector<Output> outputs_;
  DeathLedger& deaths_;
  Listeners listeners_;
  std::vector<Slide> slides_;
  std::vector<SlideRow> rows_;
  Progress progress_;

  std::deque<int> unopened_;
  std::deque<int> solitary_;  // under suspicion: each runs alone, after the others, so that blame is clear
  std::set<int> with_chores_;
  std::set<int> with_tiles_;
  int running_ = 0;
  int surveying_ = 0;
  int64_t waiting_tiles_ = 0;
  bool is_stopping_ = false;
};

}  // namespace slidemill
