// What a call of the library that is no job sets up for its work.
#pragma once

#include "api/inputs.h"
#include "core/parallel.h"
#include "worker/resources.h"

namespace slidemill {

// While it lives, the caller's loops have so many threads, and its messages go to the sink.
class CallScope {
 public:
  CallScope(std::optional<int> threads, const log::Sink& on_message)
      : messages_(on_message), idle_cores_(threads.value_or(CoresOfProcess()) - 1) {
    RequireWithin("threads", threads, 1, JobOptions::kMostThreads);
  }

  int threads() const { return idle_cores_ + 1; }

 private:
  log::Scope messages_;
  std::atomic<int> idle_cores_;
  SpareCores spare_{idle_cores_};
};

}  // namespace slidemill
