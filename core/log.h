// Messages for the user, on standard error. spdlog stays behind this header because it is slow to compile.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

namespace slidemill::log {

enum class Level { kInfo, kWarning, kError };

void Write(Level level, std::string_view message);
void SetThreshold(Level least);

// On a terminal, shows `line` below the messages until the next call replaces it. An empty line removes it.
void ShowStatus(std::string line);
bool IsTerminal();

template <class... Args>
void Info(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void Warning(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace slidemill::log
