#include <algorithm>

#include "scheduler/scheduler.h"

namespace slidemill {
namespace {

class Fcfs final : public Scheduler {
 public:
  using Scheduler::Scheduler;

 private:
  Queue::const_iterator Choose(int processor, double /*now*/, bool /*a_core_is_idle*/) const override {
    return std::ranges::find_if(ready(),
                                [&](const ReadyTask& task) { return (Candidates(task) & Only(processor)) != 0; });
  }
};

}  // namespace

std::unique_ptr<Scheduler> MakeFcfsScheduler(int cores, CostModel costs) {
  return std::make_unique<Fcfs>(cores, std::move(costs));
}

}  // namespace slidemill
