#include <cmath>

#include "ops/wavelet/filters.h"
#include "tests/ops/oracles.h"

namespace slidemill::test {
namespace {

// A coefficient, and the pixel at which its wavelet begins.
struct Coefficient {
  int band;
  Point at;
  double value;
};
using Block = std::vector<Coefficient*>;

// Decides for `all` of a block's coefficients, from those `inside` the image.
using Rule = std::function<void(const Block& all, const Block& inside, const Arguments& args)>;

// The filter that gives a coefficient of that level straight from the pixels.
std::vector<double> Cascade(const cpu::WaveletFilter& filter, int level, bool is_high) {
  std::vector<double> taps{1};
  for (int pass = 0; pass < level; ++pass) {
    std::vector<double> wider(filter.Support(pass + 1) + 1);
    for (int k = 0; k < filter.taps(); ++k) {
      for (size_t i = 0; i < taps.size(); ++i)
        wider[i + (k << pass)] += taps[i] * (is_high && pass == level - 1 ? filter.g : filter.h)[k];
    }
    taps = wider;
  }
  return taps;
}

int Mirror(int index, int length) {
  while (index < 0 || index >= length) index = index < 0 ? -1 - index : 2 * length - 1 - index;
  return index;
}

// Expands the endlessly mirrored image in the wavelets that touch it, and adds them up again.
Picture Shrunk(const Picture& image, const Arguments& args, const Rule& rule, double offset) {
  const cpu::WaveletFilter filter = FilterOf(args);
  const int levels = args.Whole("levels");
  std::vector<Picture> wavelets;
  std::vector<Coefficient> coefficients;
  for (int band = 0; band <= 3 * levels; ++band) {
    const int level = std::min(band / 3 + 1, levels);
    const std::vector<double> across = Cascade(filter, level, band < 3 * levels && band % 3 != 1);
    const std::vector<double> down = Cascade(filter, level, band < 3 * levels && band % 3 != 0);
    const int side = filter.Support(level) + 1;
    const Picture& wavelet =
        wavelets.emplace_back(Draw({side, side}, [&](Point p) { return across[p.x] * down[p.y]; }));
    const std::vector<Point> taps = wavelet.Points();
    for (int y = -RoundUp(side, 1 << level); y < image.size.height; y += 1 << level) {
      for (int x = -RoundUp(side, 1 << level); x < image.size.width; x += 1 << level) {
        double sum = 0;
        for (const Point p : taps)
          sum += wavelet[p] * image[{Mirror(x + p.x, image.size.width), Mirror(y + p.y, image.size.height)}];
        coefficients.push_back({band, {x, y}, sum});
      }
    }
  }

  std::map<std::pair<int, int>, std::pair<Block, Block>> blocks;
  const int side = static_cast<int>(args.Number("block", 128));
  for (Coefficient& one : coefficients) {
    auto& [all, inside] = blocks[{std::max(one.at.x, 0) / side, std::max(one.at.y, 0) / side}];
    all.push_back(&one);
    if (image.Contains(one.at)) inside.push_back(&one);
  }
  for (const auto& [place, block] : blocks) rule(block.first, block.second, args);

  Picture out(image.size, offset);
  for (const auto& [band, at, value] : coefficients) {
    for (const Point p : wavelets[band].Points()) {
      if (out.Contains(at + p)) out[at + p] += value * wavelets[band][p];
    }
  }
  return Draw(out.size, [&](Point p) { return std::clamp(out[p], 0.0, 255.0); });
}

bool IsDetail(const Coefficient* one, const Arguments& args) { return one->band < 3 * args.Whole("levels"); }
double Rounded(const Coefficient* one) { return std::round(4 * std::abs(one->value)) / 4; }

void Denoise(const Block& all, const Block& inside, const Arguments& args) {
  std::map<int, std::pair<double, int>> energies;
  for (const Coefficient* one : inside)
    energies[one->band] = {energies[one->band].first + Rounded(one) * Rounded(one), energies[one->band].second + 1};
  for (Coefficient* one : all) {
    if (!IsDetail(one, args)) continue;
    const double noise = args.IsNumber("noise") ? std::pow(args.Number("noise"), 2) : 0;
    const double signal = std::max(energies[one->band].first / energies[one->band].second - noise, 1e-30);
    const double threshold = args.IsNumber("threshold") ? args.Number("threshold") : noise / std::sqrt(signal);
    one->value = std::abs(one->value) < threshold
                     ? 0
                     : one->value - (args.Is("mode", "soft") ? std::copysign(threshold, one->value) : 0);
  }
}

// Sub-bands, or all coefficients of one magnitude, go from the weakest up, while more than the share is left.
void Compress(const Block& all, const Block& inside, const Arguments& args) {
  const bool by_band = args.Is("keep", "subbands");
  const auto group = [&](const Coefficient* one) { return by_band ? one->band : Rounded(one); };
  std::map<double, double> energies;
  double total = 0;
  for (const Coefficient* one : inside) {
    total += Rounded(one) * Rounded(one);
    if (IsDetail(one, args)) energies[group(one)] += Rounded(one) * Rounded(one);
  }
  const auto rank = [&](double key) { return std::pair(by_band ? energies.at(key) : 0, key); };
  std::map<std::pair<double, double>, double> lost_up_to{{{-1, -1}, 0}};
  for (const auto& [key, energy] : energies) lost_up_to[rank(key)] = energy;
  double lost = 0;
  for (auto& [key, energy] : lost_up_to) energy = lost += energy;
  for (Coefficient* one : all) {
    if (!IsDetail(one, args) || (!by_band && Rounded(one) >= 255.75)) continue;
    if (std::prev(lost_up_to.upper_bound(rank(group(one))))->second < (1 - args.Number("energy")) * total)
      one->value = 0;
  }
}

void KeepDetail(const Block& all, const Block& /*inside*/, const Arguments& args) {
  for (Coefficient* one : all) {
    if (!IsDetail(one, args) || one->band / 3 + 1 < args.Whole("finest")) one->value = 0;
  }
}

Oracle With(const Rule& rule, double offset = 0) {
  return PerChannel([=](const Pictures& in, const Signature& step) { return Shrunk(in[0], step.args, rule, offset); });
}

}  // namespace

std::map<std::string, Oracle> WaveletOracles() {
  return {{"wavelet_denoise", With(Denoise)},
          {"wavelet_compress", With(Compress)},
          {"wavelet_detail", With(KeepDetail, 128)}};
}

}  // namespace slidemill::test
