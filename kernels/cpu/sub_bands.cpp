#include "kernels/cpu/sub_bands.h"

#include <cmath>

#include "core/parallel.h"

namespace slidemill::cpu {
namespace {

int Reflected(int index, int length) {
  const int phase = (index % (2 * length) + 2 * length) % (2 * length);
  return std::min(phase, 2 * length - 1 - phase);
}

// Plain loops, which the compiler vectorises.
uint32_t Magnitude(float coefficient) {
  return static_cast<int>(std::abs(coefficient) * kMagnitudeSteps + 0.5F);  // NOLINT(bugprone-incorrect-roundings)
}

int64_t EnergyIn(const Reals& band, const Rect& area) {
  uint64_t energy = 0;
  for (int y = area.y0; y < area.y1; ++y) {
    const float* row = band.Row(y);
    for (int x = area.x0; x < area.x1; ++x) energy += uint64_t{Magnitude(row[x])} * Magnitude(row[x]);
  }
  return static_cast<int64_t>(energy);
}

PieceCount ShrinkPiece(Reals& band, const BandPiece& piece, bool is_soft) {
  const float threshold = piece.threshold;
  PieceCount count{EnergyIn(band, piece.counted)};
  for (int y = piece.counted.y0; y < piece.counted.y1; ++y) {
    const float* row = band.Row(y);
    int kept = 0;
    for (int x = piece.counted.x0; x < piece.counted.x1; ++x) kept += std::abs(row[x]) >= threshold ? 1 : 0;
    count.kept += kept;
  }
  const float cut = is_soft ? threshold : 0;
  for (int y = piece.shrunk.y0; y < piece.shrunk.y1 && threshold > 0; ++y) {
    float* row = band.Row(y);
    for (int x = piece.shrunk.x0; x < piece.shrunk.x1; ++x) {
      row[x] -= std::abs(row[x]) >= threshold ? std::copysign(cut, row[x]) : row[x];
    }
  }
  return count;
}

class HostSubBands final : public SubBands {
 public:
  explicit HostSubBands(std::vector<Reals>& bands) : bands_(bands) {}

  std::vector<int64_t> Energies(int band, const std::vector<BandPiece>& pieces) override {
    std::vector<int64_t> energies;
    for (const BandPiece& piece : pieces) energies.push_back(EnergyIn(bands_[band], piece.measured));
    return energies;
  }

  void CountMagnitudes(int band, const std::vector<BandPiece>& pieces, std::vector<int>& counts) override {
    for (size_t i = 0; i < pieces.size(); ++i) {
      const Rect area = pieces[i].measured;
      for (int y = area.y0; y < area.y1; ++y) {
        for (int x = area.x0; x < area.x1; ++x) {
          ++counts[i * kMagnitudeBins + std::min<int>(Magnitude(bands_[band](x, y)), kMagnitudeBins - 1)];
        }
      }
    }
  }

  PieceCount Shrink(int band, const std::vector<BandPiece>& pieces, bool is_soft) override {
    PieceCount total;
    for (const BandPiece& piece : pieces) {
      const PieceCount count = ShrinkPiece(bands_[band], piece, is_soft);
      total = {total.energy + count.energy, total.kept + count.kept};
    }
    return total;
  }

 private:
  std::vector<Reals>& bands_;
};

}  // namespace

Reals Mirrored(const Gray8& image, const Rect& domain) {
  Reals signal(domain.size());
  ForEachRow(domain.height(), [&](int y) {
    const uint8_t* in = image.Row(Reflected(domain.y0 + y, image.height()));
    float* out = signal.Row(y) - domain.x0;
    std::copy_n(in, image.width(), out);
    for (int x = domain.x0; x < 0; ++x) out[x] = in[Reflected(x, image.width())];
    for (int x = image.width(); x < domain.x1; ++x) out[x] = in[Reflected(x, image.width())];
  });
  return signal;
}

Gray8 EditSubBands(const Gray8& image, const Rect& domain, const WaveletFilter& filter, int levels, int offset,
                   const std::function<void(SubBands&)>& edit) {
  std::vector<Reals> bands = Decompose(Mirrored(image, domain), filter, levels, Dimensions::kTwo);
  HostSubBands editable(bands);
  edit(editable);
  const Reals signal = Recompose(std::move(bands), filter, Dimensions::kTwo);

  Gray8 out(image.size());
  ForEachRow(out.height(), [&](int y) {
    const float* in = signal.Row(y - domain.y0) - domain.x0;
    std::transform(in, in + out.width(), out.Row(y), [lift = static_cast<float>(offset) + 0.5F](float value) {
      return static_cast<uint8_t>(std::clamp(static_cast<int>(value + lift), 0, 255));
    });
  });
  return out;
}

}  // namespace slidemill::cpu
