#include "cli/console.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <mutex>

namespace slidemill::console {
namespace {

using log::Level;

constexpr const char* kEraseLine = "\r\033[K";

struct Console {
  Console() { logger.set_pattern(IsTerminal() ? "%^%v%$" : "%T %v"); }

  std::mutex mutex;
  spdlog::logger logger{"slidemill", std::make_shared<spdlog::sinks::stderr_color_sink_st>()};
  Level threshold = Level::kInfo;
  std::string status;
};

Console& TheConsole() {
  static Console console;
  return console;
}

}  // namespace

bool IsTerminal() { return isatty(STDERR_FILENO) != 0; }

void SetThreshold(Level least) {
  const std::lock_guard lock(TheConsole().mutex);
  TheConsole().threshold = least;
}

void Write(Level level, std::string_view message) {
  Console& console = TheConsole();
  const std::lock_guard lock(console.mutex);
  if (level < console.threshold) return;
  if (!console.status.empty()) std::fputs(kEraseLine, stderr);
  switch (level) {
    case Level::kInfo:
      console.logger.info(message);
      break;
    case Level::kWarning:
      console.logger.warn("warning: {}", message);
      break;
    case Level::kError:
      console.logger.error("error: {}", message);
      break;
  }
  std::fputs(console.status.c_str(), stderr);
}

void ShowStatus(std::string line) {
  Console& console = TheConsole();
  const std::lock_guard lock(console.mutex);
  if (!IsTerminal() || console.threshold > Level::kInfo) return;
  console.status = std::move(line);
  std::fputs((kEraseLine + console.status).c_str(), stderr);
}

}  // namespace slidemill::console
