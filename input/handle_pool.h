// Handles of a library that wants one per thread, opened as they are needed.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace slidemill {

template <class Handle>
class HandlePool {
 public:
  explicit HandlePool(std::function<std::unique_ptr<Handle>()> open) : open_(std::move(open)) {}

  // Calls use(handle). If that throws, the handle is closed, since its state is then anyone's guess.
  template <class Use>
  void With(const Use& use) const {
    std::unique_ptr<Handle> handle = TakeIdle();
    if (!handle) handle = open_();
    use(*handle);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(handle));
  }

 private:
  std::unique_ptr<Handle> TakeIdle() const {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<Handle> handle = std::move(idle_.back());
    idle_.pop_back();
    return handle;
  }

  std::function<std::unique_ptr<Handle>()> open_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Handle>> idle_;
};

}  // namespace slidemill
