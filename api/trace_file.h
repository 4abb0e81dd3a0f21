// --trace: a timeline in Chrome's trace format, with a process for each rank and a thread for each core and stream.
#pragma once

#include <vector>

#include "core/file.h"
#include "core/timings.h"

namespace slidemill {

// The file is written as the spans come, so its length costs no memory. Throws OutputError.
class TraceFile {
 public:
  // Only an earlier trace may be replaced.
  static void RequireNoOtherFile(const Path& path);

  explicit TraceFile(const Path& path);

  void Add(int rank, const std::vector<TraceSpan>& spans);
  void Publish();

 private:
  DraftFile file_;
  double start_;
  std::map<std::pair<int, std::string>, size_t> threads_;  // by rank and track
};

}  // namespace slidemill
