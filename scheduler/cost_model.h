// What each step of a pipeline costs on each processor: a guess at first, and then what the run has measured.
#pragma once

#include <optional>
#include <vector>

namespace slidemill {

// Processors are numbered: the cores together are 0, and the accelerators follow.
inline constexpr int kCores = 0;

class CostModel {
 public:
  struct Guess {
    std::vector<double> seconds;    // per megapixel, by processor. With one alone, the step is the cores' work
    std::optional<double> speedup;  // pinned by the pipeline, and never learnt
  };

  // `copy_rates` are in bytes per second, by accelerator.
  CostModel(const std::vector<Guess>& steps, std::vector<double> copy_rates);

  int steps() const { return static_cast<int>(steps_.size()); }
  int processors() const { return static_cast<int>(copy_rates_.size()) + 1; }

  // Per megapixel.
  double Seconds(int step, int processor) const;
  double CopySeconds(int accelerator, double bytes) const { return bytes / copy_rates_[accelerator - 1]; }

  // Whether the step has run there too seldom for the estimate to be trusted. A wrong guess that keeps a step away
  // from a processor would otherwise never be found out.
  bool IsDueForTrial(int step, int processor) const;

  void Learn(int step, int processor, double seconds_per_megapixel);
  void LearnCopy(int accelerator, double bytes, double seconds);

 private:
  struct Measure {
    double seconds = 0;  // none yet
    int runs = 0;
  };
  struct Step {
    Guess guess;
    std::vector<Measure> measures;
    int runs = 0;
  };

  std::vector<Step> steps_;
  std::vector<double> copy_rates_;
};

}  // namespace slidemill
