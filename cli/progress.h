// Progress in words.
#pragma once

#include <string>

#include "api/job.h"

namespace slidemill {

// Such as "4.2 s", "3 min 20 s" or "2 h 05 min".
std::string DescribeDuration(double seconds);
// Such as "37%, 3 of 8 slides, 120 tiles, 2 min 10 s left". `seconds` have passed in this run.
std::string DescribeProgress(const Progress& progress, double seconds);
// Such as "8 slides (1 failed, 7 ok), 123456 objects".
std::string DescribeSlides(const JobStatus& status);

// A bar on a terminal. In a log, a plain line now and then.
class ProgressDisplay {
 public:
  ProgressDisplay() = default;
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  void Show(const Progress& progress, double seconds);

 private:
  double next_line_ = 5;
};

}  // namespace slidemill
