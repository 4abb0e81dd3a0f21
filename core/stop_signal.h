// USR1, TERM and INT ask the job to stop in good order.
#pragma once

#include <array>
#include <csignal>

namespace slidemill {

void CatchStopSignals();

// Undoes what a library does to the signals' handlers while this lives.
class KeptSignalHandlers {
 public:
  KeptSignalHandlers();
  KeptSignalHandlers(const KeptSignalHandlers&) = delete;
  KeptSignalHandlers& operator=(const KeptSignalHandlers&) = delete;
  ~KeptSignalHandlers();

 private:
  std::array<struct sigaction, 32> actions_{};
};

// The name of the signal that has come, such as "SIGTERM", or null.
const char* StopSignal();

}  // namespace slidemill
