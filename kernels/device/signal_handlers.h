// Drivers install signal handlers of their own, but the process's signals are not ours to give away.
#pragma once

#include <array>
#include <csignal>

namespace slidemill {

// Undoes what a library does to the handlers while this lives.
class KeptSignalHandlers {
 public:
  KeptSignalHandlers() {
    for (int number = 1; number < std::ssize(actions_); ++number) sigaction(number, nullptr, &actions_[number]);
  }
  KeptSignalHandlers(const KeptSignalHandlers&) = delete;
  KeptSignalHandlers& operator=(const KeptSignalHandlers&) = delete;
  ~KeptSignalHandlers() {
    for (int number = 1; number < std::ssize(actions_); ++number) sigaction(number, &actions_[number], nullptr);
  }

 private:
  std::array<struct sigaction, 32> actions_{};
};

}  // namespace slidemill
