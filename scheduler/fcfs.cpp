#include <queue>

#include "scheduler/scheduler.h"

namespace slidemill {
namespace {

class Fcfs final : public Scheduler {
 public:
  void Push(ReadyTask task) override { ready_.push(task); }

  std::optional<ReadyTask> Pop() override {
    if (ready_.empty()) return std::nullopt;
    const ReadyTask oldest = ready_.front();
    ready_.pop();
    return oldest;
  }

 private:
  std::queue<ReadyTask> ready_;
};

}  // namespace

std::unique_ptr<Scheduler> MakeFcfsScheduler() { return std::make_unique<Fcfs>(); }

}  // namespace slidemill
