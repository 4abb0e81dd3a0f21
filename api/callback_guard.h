// Keeps the library's promise about callbacks: no two run at once, and none runs once its caller has returned.
#pragma once

#include <mutex>

#include "api/job.h"

namespace slidemill {

class CallbackGuard {
 public:
  explicit CallbackGuard(JobCallbacks callbacks) : shared_(std::make_shared<Shared>()) {
    shared_->callbacks = std::move(callbacks);
  }
  CallbackGuard(const CallbackGuard&) = delete;
  CallbackGuard& operator=(const CallbackGuard&) = delete;
  ~CallbackGuard() {
    const std::lock_guard lock(shared_->mutex);
    shared_->callbacks = {};
  }

  // None of these is empty. They may outlive the guard, and then do nothing.
  JobCallbacks Guarded() const {
    return {Guard(&JobCallbacks::on_message), Guard(&JobCallbacks::on_progress), Guard(&JobCallbacks::stop_reason)};
  }

 private:
  struct Shared {
    std::recursive_mutex mutex;  // A callback may call the library, and that may have a message.
    JobCallbacks callbacks;
  };

  template <class Result, class... Args>
  std::function<Result(Args...)> Guard(std::function<Result(Args...)> JobCallbacks::*member) const {
    return [shared = shared_, member](Args... args) {
      const std::lock_guard lock(shared->mutex);
      const auto& callback = shared->callbacks.*member;
      return callback ? callback(args...) : Result();
    };
  }

  std::shared_ptr<Shared> shared_;
};

}  // namespace slidemill
