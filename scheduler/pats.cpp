#include <algorithm>
#include <limits>

#include "scheduler/scheduler.h"

namespace slidemill {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A speedup here counts the copies on both sides. That is the paper's rule for reusing data: a task whose inputs an
// accelerator holds wins, unless another is better even after the share of its time that copying would take.
class Pats final : public Scheduler {
 public:
  using Scheduler::Scheduler;

 private:
  // Among equals the oldest wins, so without accelerators this is first come, first served.
  Queue::const_iterator Choose(int processor, double now, bool a_core_is_idle) const override {
    const double backlog = a_core_is_idle ? 0 : SecondsOfBacklog();
    const std::vector<double> queues = processor == kCores ? SecondsOfQueues(now) : std::vector<double>();
    auto best = ready().end();
    double best_merit = -kInfinity;
    for (auto task = ready().begin(); task != ready().end(); ++task) {
      if ((Candidates(*task) & Only(processor)) == 0) continue;
      const double merit = Merit(*task, processor);
      if (merit <= best_merit) continue;
      if (processor == kCores ? merit < kInfinity && IsDoneSoonerElsewhere(*task, queues)
                              : WouldHoldUp(*task, processor, backlog, now))
        continue;
      best = task;
      best_merit = merit;
    }
    return best;
  }

  double Merit(const ReadyTask& task, int processor) const {
    const ProcessorSet candidates = Candidates(task);
    const bool has_no_choice = processor == kCores ? candidates == Only(kCores) : (candidates & Only(kCores)) == 0;
    if (has_no_choice || model().IsDueForTrial(task.step, processor)) return kInfinity;
    if (processor != kCores) return Speedup(task, processor);
    double highest = 0;
    for (int accelerator = 1; accelerator < model().processors(); ++accelerator) {
      if ((candidates & Only(accelerator)) != 0) highest = std::max(highest, Speedup(task, accelerator));
    }
    return -highest;
  }

  double Speedup(const ReadyTask& task, int accelerator) const {
    return Seconds(task, kCores) / Seconds(task, accelerator);
  }

  // By accelerator, the time until it would have done all the ready tasks that it may take.
  std::vector<double> SecondsOfQueues(double now) const {
    std::vector<double> queues(model().processors());
    for (int accelerator = 1; accelerator < model().processors(); ++accelerator) {
      queues[accelerator] = Wait(accelerator, now);
      for (const ReadyTask& task : ready()) {
        if ((Candidates(task) & Only(accelerator)) != 0)
          queues[accelerator] += Seconds(task, accelerator) / model().TasksAtOnce(accelerator);
      }
    }
    return queues;
  }

  // A core that began what a GPU does a hundred times as fast would only hold up the tile, even if that GPU is busy.
  // The margin allows for the tasks that will join the GPU's queue meanwhile.
  bool IsDoneSoonerElsewhere(const ReadyTask& task, const std::vector<double>& queues) const {
    constexpr double kMargin = 2;
    for (int accelerator = 1; accelerator < model().processors(); ++accelerator) {
      if ((Candidates(task) & Only(accelerator)) != 0 &&
          kMargin * (queues[accelerator] + Seconds(task, accelerator)) < Seconds(task, kCores))
        return true;
    }
    return false;
  }

  // An accelerator that is slower than a core still helps, while all cores are busy and have more to do than the tile
  // then has.
  bool WouldHoldUp(const ReadyTask& task, int accelerator, double backlog, double now) const {
    const double delay = Wait(accelerator, now) + Seconds(task, accelerator) - Seconds(task, kCores);
    return (Candidates(task) & Only(kCores)) != 0 && delay > 0 && SecondsLeft(task.tile) + delay > backlog;
  }
};

}  // namespace

std::unique_ptr<Scheduler> MakePatsScheduler(int cores, CostModel costs) {
  return std::make_unique<Pats>(cores, std::move(costs));
}

}  // namespace slidemill
