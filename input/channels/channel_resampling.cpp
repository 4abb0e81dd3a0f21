// Channels at the resolution of the analysis.
#include "core/parallel.h"
#include "input/channels/channels.h"
#include "kernels/cpu/area_means.h"

namespace slidemill {
namespace {

// Sums are kept with 4 more bits between the two passes.
void ResampleRow(const Gray16& source, int first_row, std::span<const int16_t> down, const cpu::AreaWeights& across,
                 int bits, uint16_t* out) {
  constexpr int kBits = cpu::AreaWeights::kBits;
  constexpr int kExtraBits = 4;
  std::vector<int32_t> sums(source.width(), 1 << (kBits - kExtraBits - 1));
  for (const int16_t weight : down) {
    const uint16_t* row = source.Row(first_row++);
    for (size_t x = 0; x < sums.size(); ++x) sums[x] += weight * row[x];
  }
  const int16_t* weight = across.weights.data();
  for (const int first : across.firsts) {
    const int32_t* column = &sums[first - across.source_begin()];
    int64_t sum = 1 << (kBits + kExtraBits - 1);
    for (int tap = 0; tap < across.taps; ++tap) sum += int64_t{*weight++} * (column[tap] >> (kBits - kExtraBits));
    *out++ = static_cast<uint16_t>(std::clamp<int64_t>(sum >> (kBits + kExtraBits), 0, (1 << bits) - 1));
  }
}

// A weight of zero must not pass on NaN, since the taps differ from tile to tile.
void ResampleRow(const Reals& source, int first_row, std::span<const int16_t> down, const cpu::AreaWeights& across,
                 int /*bits*/, float* out) {
  constexpr double kScale = 1.0 / (int64_t{1} << 2 * cpu::AreaWeights::kBits);
  std::vector<double> sums(source.width());
  for (const double weight : down) {
    const float* row = source.Row(first_row++);
    for (size_t x = 0; x < sums.size() && weight != 0; ++x) sums[x] += weight * row[x];
  }
  const int16_t* weight = across.weights.data();
  for (const int first : across.firsts) {
    const double* column = &sums[first - across.source_begin()];
    double sum = 0;
    for (int tap = 0; tap < across.taps; ++tap, ++weight) sum += *weight != 0 ? *weight * column[tap] : 0;
    *out++ = static_cast<float>(sum * kScale);
  }
}

// Goes down in bands, so that memory does not grow with the factor.
template <class Read>
auto Resample(const ChannelSource& source, double factor, const Rect& area, const Read& read) {
  constexpr double kSourceRowsPerBand = 2048;
  if (factor == 1) return read(area);
  const Size size = source.info().size();
  const int bits = source.type().IsPlain() ? source.type().bits : 16;
  const cpu::AreaWeights across(factor, area.x0, area.x1, size.width);
  const int rows_per_band = std::max(1, static_cast<int>(kSourceRowsPerBand / factor));
  decltype(read(area)) out(area.size());
  for (int top = area.y0; top < area.y1; top += rows_per_band) {
    const cpu::AreaWeights down(factor, top, std::min(top + rows_per_band, area.y1), size.height);
    const auto band = read({across.source_begin(), down.source_begin(), across.source_end(), down.source_end()});
    ForEachRow(down.count(), [&](int y) {
      ResampleRow(band, down.firsts[y] - down.source_begin(),
                  std::span(down.weights).subspan(size_t{1} * y * down.taps, down.taps), across, bits,
                  out.Row(top - area.y0 + y));
    });
  }
  return out;
}

}  // namespace

Gray16 ReadResampledChannel(const ChannelSource& source, int channel, double factor, const Rect& area, Damage* damage) {
  return Resample(source, factor, area, [&](const Rect& part) { return source.Read(0, channel, part, damage); });
}

Reals ReadResampledReals(const ChannelSource& source, int channel, double factor, const Rect& area, Damage* damage) {
  return Resample(source, factor, area, [&](const Rect& part) { return source.ReadReals(channel, part, damage); });
}

}  // namespace slidemill
