#include "kernels/gpu/wavelet.h"

namespace slidemill::gpu {
namespace {

static_assert(sizeof(Piece) == sizeof(cpu::BandPiece) && sizeof(Box) == sizeof(Rect));
static_assert(kMagnitudeSteps == cpu::kMagnitudeSteps && kMagnitudeBins == cpu::kMagnitudeBins);

enum Axis : int { kAlongRows, kAlongColumns };

class Passes {
 public:
  Passes(Stream& stream, const cpu::WaveletFilter& filter) : stream_(stream), count_(filter.taps()) {
    std::ranges::copy(filter.h, taps_.h);
    std::ranges::copy(filter.g, taps_.g);
  }

  // Returns the low half.
  Image Split(const Image& signal, Axis axis, Image& high) {
    const Size size =
        axis == kAlongRows ? Size{signal.width() / 2, signal.height()} : Size{signal.width(), signal.height() / 2};
    Image low = NewImage(stream_, size, sizeof(float));
    high = NewLike(stream_, low);
    stream_.Launch("SplitBand", ItemPerPixel(size), signal.data, low.data, high.data, size.width, size.height, axis,
                   Constant<WaveletTaps>{taps_}, count_);
    return low;
  }

  Image Join(const Image& low, const Image& high, Axis axis) {
    const auto [width, height] = low.size;
    Image signal =
        NewImage(stream_, axis == kAlongRows ? Size{2 * width, height} : Size{width, 2 * height}, sizeof(float));
    stream_.Launch("JoinBands", ItemPerPixel(low.size), low.data, high.data, signal.data, width, height, axis,
                   Constant<WaveletTaps>{taps_}, count_);
    return signal;
  }

 private:
  Stream& stream_;
  WaveletTaps taps_{};
  int count_;
};

class DeviceSubBands final : public cpu::SubBands {
 public:
  using Pieces = std::vector<cpu::BandPiece>;

  DeviceSubBands(Stream& stream, const std::vector<Image>& bands) : stream_(stream), bands_(bands) {}

  std::vector<int64_t> Energies(int band, const Pieces& pieces) override {
    const auto energies = Run<int64_t>("SumEnergies", band, pieces, 1);
    return {energies.begin(), energies.end()};
  }

  void CountMagnitudes(int band, const Pieces& pieces, std::vector<int>& counts) override {
    std::ranges::transform(counts, Run<int>("CountMagnitudes", band, pieces, kMagnitudeBins), counts.begin(),
                           std::plus());
  }

  cpu::PieceCount Shrink(int band, const Pieces& pieces, bool is_soft) override {
    cpu::PieceCount total;
    for (const cpu::PieceCount& count :
         Run<cpu::PieceCount>("ShrinkPieces", band, pieces, 1, static_cast<int>(is_soft))) {
      total = {total.energy + count.energy, total.kept + count.kept};
    }
    return total;
  }

 private:
  template <class Result, class... Argument>
  std::span<const Result> Run(const char* kernel, int band, const Pieces& pieces, size_t per_piece,
                              Argument... arguments) {
    const Buffer results = stream_.Filled(pieces.size() * per_piece * sizeof(Result), 0);
    stream_.Launch(kernel, GroupEach(static_cast<int>(pieces.size()), kGroupSize), bands_[band].data,
                   bands_[band].width(), stream_.Upload(pieces), arguments..., results);
    return stream_.Download<Result>(results, pieces.size() * per_piece);
  }

  Stream& stream_;
  const std::vector<Image>& bands_;
};

}  // namespace

std::vector<Image> Decompose(Stream& stream, Image signal, const cpu::WaveletFilter& filter, int levels,
                             cpu::Dimensions dimensions) {
  Passes passes(stream, filter);
  std::vector<Image> bands;
  for (int level = 0; level < levels; ++level) {
    Image high;
    if (dimensions == cpu::Dimensions::kTwo) signal = passes.Split(signal, kAlongColumns, high);
    signal = passes.Split(signal, kAlongRows, bands.emplace_back());
    if (dimensions == cpu::Dimensions::kOne) continue;
    Image diagonal;
    bands.push_back(passes.Split(high, kAlongRows, diagonal));
    bands.push_back(diagonal);
  }
  bands.push_back(signal);
  return bands;
}

Image Recompose(Stream& stream, std::vector<Image> bands, const cpu::WaveletFilter& filter,
                cpu::Dimensions dimensions) {
  Passes passes(stream, filter);
  const bool is_flat = dimensions == cpu::Dimensions::kOne;
  while (bands.size() > 1) {
    const size_t first = bands.size() - (is_flat ? 2 : 4);
    const Image low = passes.Join(bands.back(), bands[first], kAlongRows);
    bands[first] =
        is_flat ? low : passes.Join(low, passes.Join(bands[first + 1], bands[first + 2], kAlongRows), kAlongColumns);
    bands.resize(first + 1);
  }
  return bands[0];
}

Image EditSubBands(Stream& stream, const Image& image, const Rect& domain, const cpu::WaveletFilter& filter, int levels,
                   int offset, const std::function<void(cpu::SubBands&, int)>& edit) {
  Image out = NewLike(stream, image);
  for (int plane = 0; plane < image.planes; ++plane) {
    Image signal = NewImage(stream, domain.size(), sizeof(float));
    stream.Launch("MirrorPlane", ItemPerPixel(signal.size), image.data, plane, image.width(), image.height(), domain,
                  signal.data);
    std::vector<Image> bands = Decompose(stream, std::move(signal), filter, levels, cpu::Dimensions::kTwo);
    DeviceSubBands editable(stream, bands);
    edit(editable, plane);
    stream.Launch("RoundPlane", ItemPerPixel(image.size),
                  Recompose(stream, std::move(bands), filter, cpu::Dimensions::kTwo).data, domain,
                  static_cast<float>(offset) + 0.5F, out.data, plane, image.width(), image.height());
  }
  return out;
}

}  // namespace slidemill::gpu
