#include <algorithm>
#include <numeric>

#include "ops/wavelet/shrinkage.h"

namespace slidemill {
namespace {

using Energies = std::vector<std::vector<int64_t>>;  // by sub-band, then by block

// How much of its energy a block may lose.
double Allowance(const Energies& energies, size_t block, double share) {
  int64_t total = 0;
  for (const std::vector<int64_t>& band : energies) total += band[block];
  return (1 - share) * static_cast<double>(total);
}

// The weakest go first, and among equals the finest.
void DropSubBands(const Energies& energies, double share, Blocks& blocks) {
  std::vector<int> order(blocks.approximation());
  for (size_t block = 0; block < blocks.count(); ++block) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int band) { return std::pair(energies[band][block], band); });
    double allowance = Allowance(energies, block, share);
    for (const int band : order) {
      allowance -= static_cast<double>(energies[band][block]);
      if (allowance > 0) blocks.pieces[band][block].threshold = kDropAll;
    }
  }
}

void DropCoefficients(const Energies& energies, double share, Blocks& blocks) {
  std::vector<int> counts(blocks.count() * cpu::kMagnitudeBins);
  for (int band = 0; band < blocks.approximation(); ++band)
    blocks.bands.CountMagnitudes(band, blocks.pieces[band], counts);
  for (size_t block = 0; block < blocks.count(); ++block) {
    double allowance = Allowance(energies, block, share);
    int least_kept = 0;
    for (; least_kept < cpu::kMagnitudeBins - 1; ++least_kept) {
      allowance -= 1.0 * counts[block * cpu::kMagnitudeBins + least_kept] * least_kept * least_kept;
      if (allowance <= 0) break;
    }
    for (int band = 0; band < blocks.approximation(); ++band) {
      blocks.pieces[band][block].threshold =
          std::max(static_cast<float>(least_kept) - 0.5F, 0.0F) / cpu::kMagnitudeSteps;
    }
  }
}

void DropTheWeakest(const Arguments& args, Blocks& blocks) {
  Energies energies;
  for (int band = 0; band <= blocks.approximation(); ++band)
    energies.push_back(blocks.bands.Energies(band, blocks.pieces[band]));
  (args.Is("keep", "subbands") ? DropSubBands : DropCoefficients)(energies, args.Number("energy"), blocks);
}

}  // namespace

extern const Operation kWaveletCompress = WaveletOperation(
    {.name = "wavelet_compress",
     .summary = "Keeps, in each block of each channel, the approximation and the strongest details, up to a share of "
                "the energy",
     .parameters = {Number("energy", "The share that is kept. The approximation alone holds some 0.99 of it")
                        .Between(0, 1)
                        .Default("0.999"),
                    Choice("keep", "Whole sub-bands, or the largest single coefficients", {"subbands", "coefficients"})
                        .Default("subbands")}},
    {DropTheWeakest});

}  // namespace slidemill
