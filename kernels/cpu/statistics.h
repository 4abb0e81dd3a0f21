// Statistics of one object's samples. The sums are exact integers; only the last step is in floating point.
#pragma once

#include <cstdint>
#include <span>

namespace slidemill::cpu {

// The 256 bins for entropy and energy: (sample - first) >> shift, with the outermost two open-ended.
struct Bins {
  int first = 0;
  int shift = 0;

  bool operator==(const Bins&) const = default;
};

struct Statistics {
  double mean;
  double median;
  double min;
  double max;
  double deviation;  // of the population
  double skewness;   // NaN where all samples are equal
  double kurtosis;   // excess; NaN there too
  double entropy;    // in bits
  double energy;     // the sum of the bins' squared shares
};

// There is at least one sample, and the spare elements that TakeSamples leaves may be overwritten.
Statistics Summarize(std::span<uint16_t> samples, Bins bins);

}  // namespace slidemill::cpu
