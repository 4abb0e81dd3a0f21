// What users' models have answered for a slide's patches. Tiles share the patches at their edges, and a model is far
// too slow to be asked twice.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "core/file.h"
#include "core/geometry.h"

namespace slidemill {

// Any thread may call it.
class ModelAnswers {
 public:
  // From now on answers are kept in the folder, where other ranks and a resumed job find them, and no longer in memory.
  // Those under another stamp do not count. Throws OutputError.
  void KeepIn(const Path& folder, uint64_t stamp);

  // The answer of a step for the patch at that corner. It calls `ask` unless there is one already.
  std::string Recall(int step, Point corner, const std::function<std::string()>& ask);

 private:
  struct Entry {
    std::mutex asking;
    std::optional<std::string> answer;
  };

  Path FileOf(const std::string& key) const { return folder_ / fmt::format("{:016x}-{}", stamp_, key); }

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  Path folder_;
  uint64_t stamp_ = 0;
};

}  // namespace slidemill
