#include "scheduler/cost_model.h"

#include <algorithm>
#include <bit>

namespace slidemill {
namespace {

constexpr double kWeightOfNews = 0.2;

}  // namespace

CostModel::CostModel(const std::vector<Guess>& steps, std::vector<Accelerator> accelerators)
    : accelerators_(std::move(accelerators)) {
  for (const Guess& guess : steps) steps_.push_back({guess, std::vector<Measure>(guess.seconds.size())});
}

// Until a processor has been measured, the guess gives its ratio to one that has.
double CostModel::Seconds(int step, int processor) const {
  const auto& [guess, measures, runs] = steps_[step];
  if (processor != kCores && guess.speedup) return Seconds(step, kCores) / *guess.speedup;
  if (measures[processor].seconds > 0) return measures[processor].seconds;
  const auto known = std::ranges::find_if(measures, [](const Measure& measure) { return measure.seconds > 0; });
  const double correction = known == measures.end() ? 1 : known->seconds / guess.seconds[known - measures.begin()];
  return correction * guess.seconds[processor];
}

// Trials grow with the logarithm of the runs, so their share tends to nothing. A trial that is expected to take as long
// as a hundred runs elsewhere waits for a hundred runs, since it could outlast a shorter job. Trials end where a step
// has proved far slower than elsewhere.
bool CostModel::IsDueForTrial(int step, int processor) const {
  constexpr double kHopeless = 8;
  const auto& [guess, measures, runs] = steps_[step];
  const int deserved = static_cast<int>(std::bit_width(static_cast<unsigned>(runs))) / 2;
  if (guess.speedup || measures[processor].begun >= deserved) return false;
  const double seconds = Seconds(step, processor);
  const double most_times_slower = measures[processor].seconds > 0 ? kHopeless : std::max<double>(kHopeless, runs);
  return std::ranges::none_of(
      measures, [&](const Measure& other) { return other.seconds > 0 && most_times_slower * other.seconds < seconds; });
}

void CostModel::Learn(int step, int processor, double seconds_per_megapixel) {
  Measure& measure = steps_[step].measures[processor];
  ++steps_[step].runs;
  if (++measure.runs == 1 && processor != kCores) return;  // it has paid for compiling, and for filling the pool
  measure.seconds += (seconds_per_megapixel - measure.seconds) * (measure.seconds > 0 ? kWeightOfNews : 1);
}

// Small copies tell of latency, not of the rate.
void CostModel::LearnCopy(int accelerator, double bytes, double seconds) {
  constexpr double kLargeCopy = 1 << 20;
  double& rate = accelerators_[accelerator - 1].copy_rate;
  if (bytes >= kLargeCopy && seconds > 0) rate += (bytes / seconds - rate) * kWeightOfNews;
}

}  // namespace slidemill
