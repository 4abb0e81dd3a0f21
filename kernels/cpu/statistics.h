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
  double share_above;
};

// The sums that statistics are made from.
struct SampleCounts {
  int64_t count = 0;
  int64_t total = 0;
  double squares = 0;  // the exact sums of the powers about the rounded mean, rounded once
  double cubes = 0;
  double fourths = 0;
  int min = 0;
  int max = 0;
  int middle_sum = 0;  // twice the median
  int64_t above = 0;
  double information = 0;  // NLog2N of the bins' counts, added up from the lowest bin
  double collisions = 0;   // the sum of the squares of those counts
};

Statistics FromCounts(const SampleCounts& counts);

// Entropies are made of these. It is 0 for 0.
double NLog2N(uint64_t n);

// There is at least one sample, and they are overwritten, as are the spare elements that TakeSamples leaves.
// `share_above` counts the samples above `edge`.
Statistics Summarize(std::span<uint16_t> samples, Bins bins, int edge);

}  // namespace slidemill::cpu
