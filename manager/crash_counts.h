// Counts, across runs, how many crashes in a row each slide has been at work for.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/file.h"

namespace slidemill {

// A crash may take the manager with it, so counts are written ahead: the file always says what would be true if
// the job died now. Each line is a count and an id, and an id's last line holds.
// What cannot be written is dropped, since a full disk will stop the job anyway.
class CrashCounts {
 public:
  static constexpr int kFatal = 5;             // So many crashes fail a slide.
  static constexpr int kGivenUp = kFatal + 1;  // The slide has failed for its crashes.

  // One that forgets, for a manager without an output folder.
  CrashCounts() = default;
  // `before_writing` may throw OutputError, and then nothing is written.
  explicit CrashCounts(
      Path path, std::function<void()> before_writing = [] {});

  // Whether the file begins unlike a file of counts. Throws SlideError.
  static bool IsSomethingElse(const Path& path);

  int Count(const std::string& id) const;
  void Note(const std::string& id, int count);
  // Leaves only the lines that hold, or no file.
  void Compact() const;

 private:
  void WriteIfPossible(const std::function<void()>& write) const;

  Path path_;
  std::function<void()> before_writing_;
  std::map<std::string, int> counts_;  // none is zero
};

}  // namespace slidemill
