#include "cli/stop_signal.h"

#include <atomic>
#include <csignal>

namespace slidemill {
namespace {

std::atomic<const char*> stop_signal = nullptr;

void OnSignal(int number) {
  if (number == SIGUSR1) stop_signal = "SIGUSR1";
  if (number == SIGTERM) stop_signal = "SIGTERM";
  if (number == SIGINT) stop_signal = "SIGINT";
}

}  // namespace

void CatchStopSignals() {
  struct sigaction action {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGUSR1, SIGTERM, SIGINT}) sigaction(number, &action, nullptr);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file size then is an error like a full disk
}

const char* StopSignal() { return stop_signal; }

}  // namespace slidemill
