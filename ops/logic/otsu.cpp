#include "ops/logic/otsu.h"

#include "kernels/cpu/regions.h"

namespace slidemill {
namespace {

double OtsuLevel(const std::vector<int64_t>& histogram) {
  int64_t count = 0;
  int64_t sum = 0;
  for (int level = 0; level < std::ssize(histogram); ++level) {
    count += histogram[level];
    sum += level * histogram[level];
  }
  double best_level = static_cast<double>(sum) / static_cast<double>(std::max<int64_t>(count, 1));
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
      if (variance > best_variance) std::tie(best_variance, best_level) = std::pair(variance, last_low + 0.5);
    }
    low_count += static_cast<double>(histogram[level]);
    low_sum += static_cast<double>(level * histogram[level]);
    previous = level;
  }
  return best_level;
}

class OtsuEstimator final : public Estimator {
 public:
  OtsuEstimator(std::string parameter, Encoding encoding) : parameter_(std::move(parameter)), encoding_(encoding) {}

  void Add(const Call& patch, const Mask& counted) override {
    patch.input_types[0].kind == Kind::kGray8 ? Count(patch.In<Gray8>(), counted) : Count(patch.In<Gray16>(), counted);
  }

  std::map<std::string, double> Finish() const override {
    return {{parameter_, encoding_.Decode(OtsuLevel(histogram_))}};
  }

 private:
  template <class T>
  void Count(const Plane<T>& image, const Mask& counted) {
    for (const Run& run : cpu::FindRuns(counted)) {
      for (int x = run.x0; x < run.x1; ++x) ++histogram_[image(x, run.y)];
    }
  }

  std::string parameter_;
  Encoding encoding_;
  std::vector<int64_t> histogram_ = std::vector<int64_t>(65536);
};

}  // namespace

std::unique_ptr<Estimator> MakeOtsuEstimator(std::string parameter, Encoding encoding) {
  return std::make_unique<OtsuEstimator>(std::move(parameter), encoding);
}

}  // namespace slidemill
