#include <cmath>
#include <numeric>

#include "ops/wavelet/filters.h"
#include "ops/wavelet/shrinkage.h"

namespace slidemill {
namespace {

std::string NoiseOf(int channel) { return fmt::format("noise_{}", channel + 1); }

// Donoho and Johnstone: the finest diagonal details are nearly all noise, and their median shrugs off the rest.
// Zeros are left out, since a region of one value is padding or burnt out.
class NoiseEstimator final : public Estimator {
 public:
  void Add(const Call& patch, const Mask& /*counted*/) override {
    const auto* rgb = std::get_if<Rgb>(patch.inputs[0]);
    const std::span<const Gray8> channels =
        rgb != nullptr ? std::span<const Gray8>(rgb->channels) : std::span(&patch.In<Gray8>(), 1);
    histograms_.resize(channels.size(), std::vector<int64_t>(kBins));
    const cpu::WaveletFilter filter = FilterOf(patch.args);
    const Rect domain = DomainOf(patch.frame, filter, 1);
    const Rect core = CoefficientsIn(patch.frame.CoreInWindow(), domain, 1);
    for (size_t c = 0; c < channels.size(); ++c) {
      const auto bands = cpu::Decompose(cpu::Mirrored(channels[c], domain), filter, 1, cpu::Dimensions::kTwo);
      for (int y = core.y0; y < core.y1; ++y) {
        for (int x = core.x0; x < core.x1; ++x)
          ++histograms_[c][std::min(std::lround(std::abs(bands[2](x, y)) * kSteps), kBins - 1)];
      }
    }
  }

  Estimates Finish() const override {
    constexpr double kMedianOfUnitNoise = 0.6744897501960817;
    Estimates estimates;
    for (int c = 0; c < std::ssize(histograms_); ++c) {
      std::vector<int64_t> up_to(kBins);
      std::partial_sum(histograms_[c].begin() + 1, histograms_[c].end(), up_to.begin() + 1);
      const auto median = std::ranges::lower_bound(up_to, (up_to.back() + 1) / 2) - up_to.begin();
      estimates.values[NoiseOf(c)] = static_cast<double>(median) / kSteps / kMedianOfUnitNoise;
    }
    return estimates;
  }

 private:
  static constexpr int kSteps = 64;
  static constexpr long kBins = 256 * kSteps;

  std::vector<std::vector<int64_t>> histograms_;
};

// BayesShrink (Chang, Yu and Vetterli): the noise's variance over the deviation of the signal beneath it.
float BayesThreshold(int64_t energy, int64_t count, double noise) {
  const double mean_square = static_cast<double>(energy) / (cpu::kMagnitudeSteps * cpu::kMagnitudeSteps) /
                             static_cast<double>(std::max<int64_t>(count, 1));
  const double signal = mean_square - noise * noise;
  return signal > 0 ? static_cast<float>(noise * noise / std::sqrt(signal)) : kDropAll;
}

void SetNoiseThresholds(const Arguments& args, Blocks& blocks) {
  for (int band = 0; band < blocks.approximation(); ++band) {
    std::vector<cpu::BandPiece>& pieces = blocks.pieces[band];
    if (args.IsNumber("threshold")) {
      for (cpu::BandPiece& piece : pieces) piece.threshold = static_cast<float>(args.Number("threshold"));
      continue;
    }
    const double noise = args.IsNumber("noise") ? args.Number("noise") : args.Number(NoiseOf(blocks.channel), 0);
    const std::vector<int64_t> energies = blocks.bands.Energies(band, pieces);
    for (size_t i = 0; i < pieces.size(); ++i)
      pieces[i].threshold = BayesThreshold(energies[i], pieces[i].measured.size().Area(), noise);
  }
}

std::unique_ptr<Estimator> NoiseIfNeeded(const Signature& step) {
  return step.args.Is("threshold", "bayes") && step.args.Is("noise", "auto") ? std::make_unique<NoiseEstimator>()
                                                                             : nullptr;
}

}  // namespace

extern const Operation kWaveletDenoise = WaveletOperation(
    {.name = "wavelet_denoise",
     .summary = "Removes noise from each channel by shrinking its wavelet details",
     .parameters =
         {Number("threshold", "In grey levels. `bayes` is BayesShrink, for each sub-band of each block")
              .Between(0, 1e6)
              .Or({"bayes"})
              .Default("bayes"),
          Number("noise",
                 "Its standard deviation in grey levels, for `bayes`. `auto` is one for each channel of the slide")
              .Between(0, 255)
              .Or({"auto"})
              .Default("auto"),
          Choice("mode", "`hard` zeroes what is below the threshold; `soft` also takes it off the rest",
                 {"soft", "hard"})
              .Default("soft")},
     .estimator = NoiseIfNeeded},
    {SetNoiseThresholds});

}  // namespace slidemill
