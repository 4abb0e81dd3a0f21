// Messages for the user. They go to the sink that the calling thread has been given, or else nowhere.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string_view>
#include <utility>

namespace slidemill::log {

enum class Level { kInfo, kWarning, kError };

using Sink = std::function<void(Level level, std::string_view message)>;

// While it lives, the messages of the thread that made it go to `sink`.
class Scope {
 public:
  explicit Scope(Sink sink);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Sink outer_;
};

// A thread passes this on to the threads that it starts.
Sink CurrentSink();

void Write(Level level, std::string_view message);

template <class... Args>
void Info(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void Warning(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void Error(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kError, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace slidemill::log
