// The three ways in which the outside world can be wrong. Each ends a different amount of work.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace slidemill {

class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// A mistake in a flag, a pipeline or a manifest. Nothing runs.
class UsageError : public Error {
  using Error::Error;
};

// One slide cannot be analysed. The others go on.
class SlideError : public Error {
  using Error::Error;
};

// Results cannot be written. The job stops, since every other slide would fail in the same way.
class OutputError : public Error {
  using Error::Error;
};

}  // namespace slidemill
