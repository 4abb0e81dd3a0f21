// The slides of an output folder, with the manifest's columns.
#pragma once

#include <mutex>

#include "core/clock.h"
#include "core/log.h"
#include "core/slide_row.h"
#include "results/folders.h"

namespace slidemill {

struct StoredStudy {
  JobFolder folder;
  std::vector<StoredSlide> slides;
  std::vector<std::string> column_names;
  std::vector<std::string> folders;  // The run's relative paths start at one of these.
  std::string roi;                   // as its --roi gave it
  std::string set;                   // Names the further set of objects that is wanted in place of the first.

  // In any case.
  std::optional<size_t> FindColumn(std::string_view name) const;
  // The files that exist and that the run may have meant by this path, the likeliest first.
  std::vector<Path> Locate(std::string written) const;
};

// Tells now and then how far some work on many slides has come. Any thread may call it.
class SlideCounter {
 public:
  SlideCounter(std::string_view work, size_t slides) : work_(work), slides_(slides) {}

  void CountOne();

 private:
  static constexpr double kSecondsBetweenLines = 5;

  std::string_view work_;
  size_t slides_;
  log::Sink sink_ = log::CurrentSink();
  std::mutex mutex_;
  size_t done_ = 0;
  double next_line_ = Now() + kSecondsBetweenLines;
};

}  // namespace slidemill
