// The lines of objects.csv and objects.geojson. It throws SlideError.
#pragma once

#include <algorithm>

#include "core/file.h"

namespace slidemill {

// Reads a file of any size line by line. A line break in quotes ends no line of a table.
class LineReader {
 public:
  explicit LineReader(const Path& path) : file_(path), is_table_(path.extension() == ".csv") {}

  // The line with its end, which holds until the next call. It is empty at the end of the file.
  std::string_view Next() {
    ++line_;
    size_t length = LengthThroughBreak(0);
    const auto ends_in_quotes = [&] {
      const std::string_view text = Unread().substr(0, length);
      return text.find('"') != std::string_view::npos && std::ranges::count(text, '"') % 2 == 1;
    };
    while (is_table_ && ends_in_quotes()) length = LengthThroughBreak(length);
    const std::string_view line = Unread().substr(0, length);
    taken_ += length;
    return line;
  }

  [[noreturn]] void Fail() const {
    throw SlideError("{}:{} is cut short, or not as slidemill wrote it; restore the file, or run the slide again",
                     file_.path().string(), line_);
  }

 private:
  std::string_view Unread() const { return std::string_view(buffer_).substr(taken_); }

  size_t LengthThroughBreak(size_t from) {
    constexpr size_t kTextPerRead = 1 << 20;
    constexpr size_t kLongestLine = 256 << 20;
    while (true) {
      const size_t found = Unread().find('\n', from);
      if (found != std::string_view::npos) return found + 1;
      if (offset_ >= file_.size() && Unread().empty()) return 0;
      from = Unread().size();
      const std::string more = file_.ReadAt(offset_, kTextPerRead);
      if (more.empty() || from > kLongestLine) Fail();
      buffer_.erase(0, std::exchange(taken_, 0)).append(more);
      offset_ += more.size();
    }
  }

  InputFile file_;
  bool is_table_;
  uint64_t offset_ = 0;
  std::string buffer_;
  size_t taken_ = 0;
  int64_t line_ = 0;
};

}  // namespace slidemill
