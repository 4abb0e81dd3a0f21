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

  struct Accelerator {
    double copy_rate;       // in bytes per second
    int tasks_at_once = 1;  // that compute side by side. A step's seconds there are those that it takes in such company
  };

  CostModel(const std::vector<Guess>& steps, std::vector<Accelerator> accelerators);

  int steps() const { return static_cast<int>(steps_.size()); }
  int processors() const { return static_cast<int>(accelerators_.size()) + 1; }
  int TasksAtOnce(int accelerator) const { return accelerators_[accelerator - 1].tasks_at_once; }

  // Per megapixel.
  double Seconds(int step, int processor) const;
  double CopySeconds(int accelerator, double bytes) const { return bytes / accelerators_[accelerator - 1].copy_rate; }

  // Whether the step has run there too seldom for the estimate to be trusted. A wrong guess that keeps a step away
  // from a processor would otherwise never be found out.
  bool IsDueForTrial(int step, int processor) const;

  void Begin(int step, int processor) { ++steps_[step].measures[processor].begun; }
  void Learn(int step, int processor, double seconds_per_megapixel);
  void LearnCopy(int accelerator, double bytes, double seconds);

 private:
  struct Measure {
    int begun = 0;
    double seconds = 0;  // none yet
    int runs = 0;
  };
  struct Step {
    Guess guess;
    std::vector<Measure> measures;
    int runs = 0;
  };

  std::vector<Step> steps_;
  std::vector<Accelerator> accelerators_;
};

}  // namespace slidemill
