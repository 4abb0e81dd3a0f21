#include "ops/logic/otsu.h"

#include "kernels/cpu/components.h"
#include "kernels/cpu/mask_logic.h"

namespace slidemill {

OtsuSplit SplitByOtsu(const std::vector<int64_t>& histogram) {
  int64_t count = 0;
  int64_t sum = 0;
  for (int level = 0; level < std::ssize(histogram); ++level) {
    count += histogram[level];
    sum += level * histogram[level];
  }
  const double mean = static_cast<double>(sum) / static_cast<double>(std::max<int64_t>(count, 1));
  OtsuSplit best{mean, mean, mean};
  double best_variance = 0;
  double low_count = 0;
  double low_sum = 0;
  for (int level = 0, previous = 0; level < std::ssize(histogram); ++level) {
    if (histogram[level] == 0) continue;
    if (low_count > 0) {
      const double high_count = static_cast<double>(count) - low_count;
      const double gap = (static_cast<double>(sum) - low_sum) / high_count - low_sum / low_count;
      const double variance = low_count * high_count * gap * gap;
      // The cut goes midway between the two classes, since the sample need not hold every value of the slide.
      const int last_low = (previous + level - 1) / 2;
      if (variance > best_variance) {
        best_variance = variance;
        best = {last_low + 0.5, low_sum / low_count, low_sum / low_count + gap};
      }
    }
    low_count += static_cast<double>(histogram[level]);
    low_sum += static_cast<double>(level * histogram[level]);
    previous = level;
  }
  return best;
}

namespace {

class OtsuEstimator final : public Estimator {
 public:
  explicit OtsuEstimator(std::function<Estimates(const OtsuSplit&)> conclude) : conclude_(std::move(conclude)) {}

  void Add(const Call& patch, const Mask& tissue) override {
    const Mask& sample = patch.inputs.size() > 1 ? patch.In<Mask>(1) : tissue;
    const Mask counted = cpu::And(tissue, sample);
    patch.input_types[0].kind == Kind::kGray8 ? Count(patch.In<Gray8>(), counted) : Count(patch.In<Gray16>(), counted);
  }

  Estimates Finish() const override { return conclude_(SplitByOtsu(histogram_)); }

 private:
  template <class T>
  void Count(const Plane<T>& image, const Mask& counted) {
    for (const Run& run : cpu::FindRuns(counted)) {
      for (int x = run.x0; x < run.x1; ++x) ++histogram_[image(x, run.y)];
    }
  }

  std::function<Estimates(const OtsuSplit&)> conclude_;
  std::vector<int64_t> histogram_ = std::vector<int64_t>(65536);
};

}  // namespace

std::unique_ptr<Estimator> MakeOtsuEstimator(std::function<Estimates(const OtsuSplit&)> conclude) {
  return std::make_unique<OtsuEstimator>(std::move(conclude));
}

}  // namespace slidemill
