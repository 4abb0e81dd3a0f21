#include "kernels/cpu/jpeg.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/jpeg.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// A row of blocks is held in batches of this many, by place in the zigzag and then by block.
constexpr int kBlocksPerBatch = 16;
constexpr int kBatchOfBlocks = 64 * kBlocksPerBatch;
// The end of a block writes a zero this far on, into a block that is still to come.
constexpr int kSpareBatches = 4;

using BlockLanes = hn::CappedTag<int32_t, kBlocksPerBatch>;
using BlockVector = hn::Vec<BlockLanes>;

// The bits of a scan, without the zeros that follow its bytes of 255.
class ScanBits {
 public:
  // Enough for the longest block, so that the end need be looked for only between blocks.
  static constexpr int kPadding = 64 * 4 + 32;

  ScanBits(const uint8_t* begin, const uint8_t* end) : next_(begin), end_(end) { Refill(); }

  int64_t Left() const { return 8 * (end_ - next_) + held_; }

  // Writes what is not zero, a batch's width apart. Returns whether the block is regular.
  HWY_INLINE bool DecodeBlock(const JpegDecoder::Codes& codes, int& dc, int16_t* out) {
    HuffmanCodes::Entry entry = Next<HuffmanCodes::kDcBits>(codes.dc);
    Skip(entry.length);
    dc += entry.first;
    out[0] = static_cast<int16_t>(dc);
    if (entry.first_steps != 1 || out[0] != dc || next_ > end_ + 8) return false;
    for (ptrdiff_t place = 0;;) {
      entry = Next<HuffmanCodes::kAcBits>(codes.ac);
      place += entry.first_steps;
      out[place * kBlocksPerBatch] = entry.first;
      if (HWY_UNLIKELY(place >= 63)) {  // The entry's second coefficient was read from the next block's bits.
        Skip(entry.first_length);
        return place == 63;
      }
      place += entry.second_steps;
      out[place * kBlocksPerBatch] = entry.second;
      Skip(entry.length);
      if (place >= 63) return place == 63 || place >= HuffmanCodes::kEndOfBlock;
    }
  }

 private:
  // What the last symbol has left is enough for the look-up, which so need not wait for the refill.
  template <int kSeen>
  HWY_INLINE HuffmanCodes::Entry Next(const HuffmanCodes& codes) {
    const HuffmanCodes::Entry entry = codes.entries()[bits_ >> (64 - kSeen)];
    Refill();
    return HWY_LIKELY(entry.length != 0) ? entry : codes.Lone(bits_, entry.first_length);
  }

  // To at least 56 bits, without a branch.
  HWY_INLINE void Refill() {
    uint64_t more = 0;
    std::memcpy(&more, next_, sizeof more);
    bits_ |= __builtin_bswap64(more) >> held_;
    next_ += (63 - held_) / 8;
    held_ |= 56;
  }

  HWY_INLINE void Skip(unsigned count) {
    bits_ <<= count;
    held_ -= count;
  }

  const uint8_t* next_;
  const uint8_t* end_;
  uint64_t bits_ = 0;
  unsigned held_ = 0;
};

// Returns the end of what it has written, or null if a marker interrupts the scan.
uint8_t* RemoveStuffing(std::string_view scan, uint8_t* out) {
  for (size_t at = 0; (at = scan.find('\xff')) != std::string_view::npos; scan.remove_prefix(at + 2)) {
    if (at + 1 == scan.size() || scan[at + 1] != 0) return nullptr;
    out = std::copy_n(reinterpret_cast<const uint8_t*>(scan.data()), at + 1, out);
  }
  return std::copy_n(reinterpret_cast<const uint8_t*>(scan.data()), scan.size(), out);
}

// The inverse transform of Loeffler, Ligtenberg and Moschytz, with factors of 13 bits. `offset` joins before the shift.
template <int kShift>
HWY_INLINE void InvertCosines(BlockVector* v, ptrdiff_t step, int offset) {
  const auto times = [](BlockVector values, int factor) HWY_ATTR { return values * hn::Set(BlockLanes(), factor); };
  const auto rounding = hn::Set(BlockLanes(), (1 << (kShift - 1)) + (offset << kShift));
  const auto turned = times(v[2 * step] + v[6 * step], 4433);
  const auto outer = turned + times(v[2 * step], 6270);
  const auto inner = turned - times(v[6 * step], 15137);
  const auto sum = hn::ShiftLeft<13>(v[0] + v[4 * step]) + rounding;
  const auto difference = hn::ShiftLeft<13>(v[0] - v[4 * step]) + rounding;
  const std::array even{sum + outer, difference + inner, difference - inner, sum - outer};

  const auto common = times(v[step] + v[5 * step] + (v[3 * step] + v[7 * step]), 9633);
  const auto of_1_7 = times(v[step] + v[7 * step], -7373);
  const auto of_3_5 = times(v[3 * step] + v[5 * step], -20995);
  const auto of_3_7 = times(v[3 * step] + v[7 * step], -16069) + common;
  const auto of_1_5 = times(v[step] + v[5 * step], -3196) + common;
  const std::array odd{times(v[step], 12299) + of_1_7 + of_1_5, times(v[3 * step], 25172) + of_3_5 + of_3_7,
                       times(v[5 * step], 16819) + of_3_5 + of_1_5, times(v[7 * step], 2446) + of_1_7 + of_3_7};
  for (int i = 0; i < 4; ++i) {
    v[i * step] = hn::ShiftRight<kShift>(even[i] + odd[i]);
    v[(7 - i) * step] = hn::ShiftRight<kShift>(even[i] - odd[i]);
  }
}

// Makes eight rows of `out` from a row of blocks, and leaves zeros in those. Returns false if a sample overshoots its
// range by more than 128, where libjpeg-turbo's vectors of 16 bits could have overflowed.
bool InvertBlocks(int16_t* blocks, const std::array<uint16_t, 64>& quantizers, Gray8& out, int top) {
  constexpr auto kZigzag = [] {  // by row and column
    std::array<int, 64> places{};
    for (int diagonal = 0, place = 0; diagonal < 15; ++diagonal) {
      for (int along = std::max(0, diagonal - 7); along <= std::min(diagonal, 7); ++along)
        places[diagonal % 2 == 1 ? 7 * along + diagonal : 8 * diagonal - 7 * along] = place++;
    }
    return places;
  }();
  const BlockLanes d;
  auto seen = hn::Zero(d);
  for (int block = 0; 8 * block < out.width(); block += LanesOf(d)) {
    const int16_t* coefficients = blocks + block / kBlocksPerBatch * kBatchOfBlocks + block % kBlocksPerBatch;
    std::array<BlockVector, 64> values;
    for (int column = 0; column < 8; ++column) {
      for (int i = column; i < 64; i += 8)
        values[i] = LoadWide(d, coefficients + kZigzag[i] * kBlocksPerBatch) * hn::Set(d, quantizers[i]);
      InvertCosines<11>(&values[column], 8, 0);
    }
    for (int y = 0; y < 8; ++y) {
      InvertCosines<18>(&values[8 * y], 1, 256);
      std::array words{hn::Zero(d), hn::Zero(d)};
      for (int x = 0; x < 8; ++x) {
        seen |= values[8 * y + x];
        const auto sample = hn::Clamp(values[8 * y + x] - hn::Set(d, 128), hn::Zero(d), hn::Set(d, 255));
        words[x / 4] |= hn::ShiftLeftSame(sample, 8 * (x % 4));
      }
      hn::StoreInterleaved2(words[0], words[1], d, reinterpret_cast<int32_t*>(out.Row(top + y) + 8 * block));
    }
  }
  std::fill_n(blocks, CeilDiv(out.width(), 8 * kBlocksPerBatch) * kBatchOfBlocks, 0);
  return hn::AllTrue(d, hn::ShiftRight<9>(seen) == hn::Zero(d));
}

// libjpeg's triangle filter, which doubles the width and perhaps the height.
void Upsample(const Gray8& chroma, Gray8& out) {
  const Full<uint16_t> d;
  const bool doubles_rows = chroma.height() < out.height();
  const auto even_bias = hn::Set(d, doubles_rows ? 8 : 4);
  const auto odd_bias = hn::Set(d, doubles_rows ? 7 : 8);
  Gray16 line({chroma.width(), 1});
  uint16_t* const sums = line.Row(0);
  for (int y = 0; y < out.height(); ++y) {
    const uint8_t* near = chroma.Row(doubles_rows ? y / 2 : y);
    const uint8_t* far = doubles_rows ? chroma.ClampedRow(y / 2 + 2 * (y % 2) - 1) : near;
    for (int x = 0; x < chroma.width(); x += LanesOf(d))
      hn::Store(LoadWide(d, near + x) * hn::Set(d, 3) + LoadWide(d, far + x), d, sums + x);
    sums[-1] = sums[0];
    sums[chroma.width()] = sums[chroma.width() - 1];
    for (int x = 0; x < chroma.width(); x += LanesOf(d)) {
      const auto own = hn::Load(d, sums + x) * hn::Set(d, 3);
      const auto even = hn::ShiftRight<4>(own + hn::LoadU(d, sums + x - 1) + even_bias);
      const auto odd = hn::ShiftRight<4>(own + hn::LoadU(d, sums + x + 1) + odd_bias);
      hn::Store(even | hn::ShiftLeft<8>(odd), d, reinterpret_cast<uint16_t*>(out.Row(y)) + x);
    }
  }
}

void ConvertFromYCbCr(Rgb& image) {
  const Full<int32_t> d;
  for (int y = 0; y < image.size().height; ++y) {
    const std::array rows{image.channels[0].Row(y), image.channels[1].Row(y), image.channels[2].Row(y)};
    for (int x = 0, width = image.size().width; x < width; x += LanesOf(d)) {
      const auto luma = hn::ShiftLeft<16>(LoadWide(d, rows[0] + x)) + hn::Set(d, 32768);
      const auto blue = LoadWide(d, rows[1] + x) - hn::Set(d, 128);
      const auto red = LoadWide(d, rows[2] + x) - hn::Set(d, 128);
      StoreNarrow(hn::ShiftRight<16>(luma + red * hn::Set(d, 91881)), d, rows[0] + x);
      StoreNarrow(hn::ShiftRight<16>(luma - blue * hn::Set(d, 22554) - red * hn::Set(d, 46802)), d, rows[1] + x);
      StoreNarrow(hn::ShiftRight<16>(luma + blue * hn::Set(d, 116130)), d, rows[2] + x);
    }
  }
}

// `planes` have the sizes of the components.
bool DecodeComponents(const JpegDecoder& decoder, ScanBits bits, const std::array<Gray8*, 3>& planes) {
  const int across = decoder.coding.subsampling.width;
  const int down = decoder.coding.subsampling.height;
  const int batches = CeilDiv(planes[0]->width(), 8 * kBlocksPerBatch) + kSpareBatches;
  Plane<int16_t> rows({batches * kBatchOfBlocks, down + 2}, 0);  // of blocks: the first component's, then the others'
  struct Block {
    int component;
    int16_t* coefficients;
  };
  std::vector<Block> order;  // of the stream, for one row of units
  order.reserve(planes[1]->width() / 8 * (across * down + 2));
  const auto add = [&](int component, int row, int block) {
    order.push_back({component, rows.Row(row) + block / kBlocksPerBatch * kBatchOfBlocks + block % kBlocksPerBatch});
  };
  for (int unit = 0; 8 * unit < planes[1]->width(); ++unit) {
    for (int i = 0; i < across * down; ++i) add(0, i / across, across * unit + i % across);
    for (int c = 1; c < 3; ++c) add(c, down + c - 1, unit);
  }

  std::array<int, 3> dc{};
  for (int unit_y = 0; 8 * unit_y < planes[1]->height(); ++unit_y) {
    for (const auto& [c, coefficients] : order) {
      if (!bits.DecodeBlock(*decoder.codes[c], dc[c], coefficients)) return false;
    }
    for (int row = 0; row < rows.height(); ++row) {
      const int c = std::max(row + 1 - down, 0);
      const int top = 8 * (c == 0 ? down * unit_y + row : unit_y);
      if (!InvertBlocks(rows.Row(row), decoder.coding.components[c].quantizers, *planes[c], top)) return false;
    }
  }
  return 0 <= bits.Left() && bits.Left() < 8;
}

bool DecodeScan(const JpegDecoder& decoder, std::string_view scan, Rgb& out) {
  const std::shared_ptr<std::byte> memory = BufferPool::Shared().Take(scan.size() + ScanBits::kPadding);
  auto* const begin = reinterpret_cast<uint8_t*>(memory.get());
  uint8_t* const end = RemoveStuffing(scan, begin);
  if (end == nullptr) return false;
  std::fill_n(end, ScanBits::kPadding, 0);

  auto& [first, second, third] = out.channels;
  if (const auto [across, down] = decoder.coding.subsampling; across == 1) {
    if (!DecodeComponents(decoder, {begin, end}, {&first, &second, &third})) return false;
  } else {
    Gray8 blue({first.width() / across, first.height() / down});
    Gray8 red(blue.size());
    if (!DecodeComponents(decoder, {begin, end}, {&first, &blue, &red})) return false;
    Upsample(blue, second);
    Upsample(red, third);
  }
  if (decoder.coding.is_ycbcr) ConvertFromYCbCr(out);
  return true;
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

JpegDecoder::JpegDecoder(const JpegCoding& of_header) : coding(of_header) {
  const auto same = [](const JpegCoding::Huffman& a, const JpegCoding::Huffman& b) {
    return a.counts == b.counts && a.symbols == b.symbols;
  };
  for (int c = 0; c < 3; ++c) {
    const auto& [quantizers, dc, ac] = coding.components[c];
    const bool repeats = c > 0 && same(dc, coding.components[c - 1].dc) && same(ac, coding.components[c - 1].ac);
    codes[c] = repeats ? codes[c - 1] : std::make_shared<Codes>(Codes{{dc, true}, {ac, false}});
  }
}

bool JpegDecoder::Decode(std::string_view stream, Rgb& out) const {
  const std::string_view scan = stream.substr(coding.header_bytes);
  return scan.ends_with("\xff\xd9") && SLIDEMILL_DISPATCH(DecodeScan)(*this, scan.substr(0, scan.size() - 2), out);
}

}  // namespace slidemill::cpu
#endif
