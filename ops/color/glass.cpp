#include "ops/color/glass.h"

#include <cmath>

#include "kernels/cpu/components.h"

namespace slidemill {
namespace {

constexpr std::array kGlassKeys{"glass_red", "glass_green", "glass_blue"};

class GlassEstimator final : public Estimator {
 public:
  void Add(const Call& patch, const Mask& counted) override {
    for (const Run& run : cpu::FindRuns(counted)) {
      for (int x = run.x0; x < run.x1; ++x) {
        const Color color = patch.In<Rgb>().At(x, run.y);
        by_brightness_[color[0] + color[1] + color[2]].Add({1, {color[0], color[1], color[2]}});
      }
      pixels_ += run.x1 - run.x0;
    }
  }

  // Where even the brightest pixels are dark, they are stained, and white is assumed.
  Estimates Finish() const override {
    constexpr int kOneIn = 50;
    constexpr int kDarkestGlass = 180;
    Sums brightest;
    for (auto sums = by_brightness_.rbegin(); brightest.pixels * kOneIn < pixels_; ++sums) brightest.Add(*sums);
    Estimates estimates;
    if (pixels_ == 0 || std::ranges::min(brightest.channels) < kDarkestGlass * brightest.pixels) return estimates;
    for (int c = 0; c < 3; ++c) {
      estimates.values[kGlassKeys[c]] =
          std::round(static_cast<double>(brightest.channels[c]) / static_cast<double>(brightest.pixels));
    }
    return estimates;
  }

 private:
  struct Sums {
    int64_t pixels = 0;
    std::array<int64_t, 3> channels{};

    void Add(const Sums& other) {
      pixels += other.pixels;
      for (int c = 0; c < 3; ++c) channels[c] += other.channels[c];
    }
  };

  std::array<Sums, 3 * 255 + 1> by_brightness_{};
  int64_t pixels_ = 0;
};

}  // namespace

Parameter GlassParameter() {
  return Numbers("glass",
                 "The red, green and blue of bare glass, which then has no density. `auto` takes the brightest 2% of "
                 "each slide's tissue and its gaps. Without it, glass is white")
      .Between(1, 255)
      .Or({"auto"})
      .Optional();
}

cpu::Vector3 DensityOfGlass(const Arguments& args) {
  const bool is_given = args.Has("glass") && !args.Is("glass", "auto");
  if (is_given && args.Numbers("glass").size() != 3)
    throw UsageError("glass needs three numbers, such as [240, 238, 242]");
  cpu::Vector3 density{};
  for (int c = 0; c < 3; ++c) {
    const double value = is_given ? args.Numbers("glass")[c] : args.Number(kGlassKeys[c], 255);
    density[c] = cpu::OpticalDensity(static_cast<int>(std::lround(value)));
  }
  return density;
}

std::unique_ptr<Estimator> MakeGlassEstimator() { return std::make_unique<GlassEstimator>(); }

}  // namespace slidemill
