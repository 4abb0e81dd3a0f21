#include "ops/color/stain_vectors.h"

#include <cmath>

#include "kernels/cpu/components.h"
#include "ops/color/glass.h"

namespace slidemill {
namespace {

using cpu::Dot;
using cpu::Normalized;
using cpu::Vector3;

constexpr Vector3 kHematoxylin{0.650, 0.704, 0.286};
constexpr Vector3 kEosin{0.072, 0.990, 0.105};
constexpr Vector3 kDab{0.268, 0.570, 0.776};

std::string KeyOf(int stain, int part) {
  return fmt::format("stain_{}_{}", stain + 1, std::array{"red", "green", "blue", "level"}[part]);
}

double Percentile(std::vector<double> values, double percent) {
  const auto nth = values.begin() + std::lround(percent / 100 * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

// The direction across `axis` in which the samples spread most, by power iteration on their second moments.
Vector3 MainDirection(const std::array<Vector3, 3>& moments, Vector3 direction, const Vector3& axis) {
  for (int round = 0; round < 200; ++round) {
    direction = {Dot(moments[0], direction), Dot(moments[1], direction), Dot(moments[2], direction)};
    direction = Normalized(cpu::Sum(direction, 1, axis, -Dot(direction, axis)));
  }
  return direction;
}

// The densities lie in a wedge of one plane, and its two sides are the stains (Macenko and others, 2009).
std::optional<std::vector<Vector3>> SidesOfWedge(const std::vector<Vector3>& densities) {
  constexpr double kNarrowestWedge = 0.15;  // radians. Below it there is only one stain
  std::array<Vector3, 3> moments{};
  for (const Vector3& density : densities) {
    for (int c = 0; c < 3; ++c) moments[c] = cpu::Sum(moments[c], 1, density, density[c]);
  }
  const Vector3 middle = MainDirection(moments, {1, 1, 1}, {});
  const Vector3 across = MainDirection(moments, {1, -0.5, 0.1}, middle);
  if (!std::isfinite(Dot(across, across))) return std::nullopt;
  std::vector<double> angles;
  for (const Vector3& density : densities) angles.push_back(std::atan2(Dot(density, across), Dot(density, middle)));
  const std::array sides{Percentile(angles, 1), Percentile(angles, 99)};
  if (sides[1] - sides[0] < kNarrowestWedge) return std::nullopt;

  std::vector<Vector3> stains;
  for (const double angle : sides) stains.push_back(cpu::Sum(middle, std::cos(angle), across, std::sin(angle)));
  if (stains[0][0] < stains[1][0]) std::swap(stains[0], stains[1]);  // hematoxylin absorbs more red
  return cpu::UnmixingWeights(stains, 0) && cpu::UnmixingWeights(stains, 1) ? std::optional(stains) : std::nullopt;
}

class StainEstimator final : public Estimator {
 public:
  explicit StainEstimator(const Arguments& args)
      : stains_(StainsOf(args, "stains")), glass_(DensityOfGlass(args)), finds_vectors_(args.Is("stains", "auto")) {}

  // Glass has no direction, and a channel that is nearly black is mostly noise.
  void Add(const Call& patch, const Mask& counted) override {
    constexpr double kFaintest = 0.12;
    constexpr int kDarkest = 8;
    for (const Run& run : cpu::FindRuns(counted)) {
      for (int x = run.x0; x < run.x1; x += 3) {
        const Color color = patch.In<Rgb>().At(x, run.y);
        const Vector3 density =
            cpu::Sum({cpu::OpticalDensity(color[0]), cpu::OpticalDensity(color[1]), cpu::OpticalDensity(color[2])}, 1,
                     glass_, -1);
        if (Dot(density, density) >= kFaintest * kFaintest && std::ranges::min(color) >= kDarkest)
          densities_.push_back(density);
      }
    }
  }

  Estimates Finish() const override {
    constexpr size_t kFewestSamples = 1000;
    if (densities_.size() < kFewestSamples)
      return {{}, "there is too little stained tissue to measure its stains; the usual ones are assumed"};
    const auto stains = finds_vectors_ ? SidesOfWedge(densities_) : stains_;
    if (!stains) return {{}, "the tissue does not show two distinct stains; the usual ones are assumed"};

    Estimates estimates;
    for (const int stain : {0, 1}) {
      for (int c = 0; c < 3 && finds_vectors_; ++c) estimates.values[KeyOf(stain, c)] = (*stains)[stain][c];
      const Vector3 weights = WeightsOf(*stains, stain);
      std::vector<double> amounts;
      for (const Vector3& density : densities_) amounts.push_back(Dot(density, weights));
      estimates.values[KeyOf(stain, 3)] = Percentile(std::move(amounts), 99);
    }
    return estimates;
  }

 private:
  std::vector<Vector3> stains_;
  Vector3 glass_;
  bool finds_vectors_;
  std::vector<Vector3> densities_;
};

}  // namespace

std::vector<Vector3> StainsOf(const Arguments& args, const std::string& parameter) {
  if (args.Is(parameter, "hdab")) return {kHematoxylin, kDab};
  std::vector<Vector3> stains{kHematoxylin, kEosin};
  if (args.Is(parameter, "he")) return stains;
  if (args.Is(parameter, "auto")) {
    for (int i = 0; i < 6; ++i) stains[i / 3][i % 3] = args.Number(KeyOf(i / 3, i % 3), stains[i / 3][i % 3]);
    return stains;
  }
  const std::vector<double>& numbers = args.Numbers(parameter);
  if (numbers.size() != 6 && numbers.size() != 9) {
    throw UsageError("{} needs two or three vectors of three numbers, such as [[0.65, 0.70, 0.29], [0.07, 0.99, 0.11]]",
                     parameter);
  }
  stains.clear();
  for (size_t i = 0; i < numbers.size(); i += 3) stains.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
  return stains;
}

Vector3 WeightsOf(const std::vector<Vector3>& stains, int index) {
  const auto weights = cpu::UnmixingWeights(stains, index);
  if (!weights) throw UsageError("the stain vectors are zero or too much alike to be told apart");
  return *weights;
}

double LevelOf(const Arguments& args, int stain) { return args.Number(KeyOf(stain, 3), kUsualLevels[stain]); }

std::unique_ptr<Estimator> MakeStainEstimator(const Arguments& args) { return std::make_unique<StainEstimator>(args); }

}  // namespace slidemill
