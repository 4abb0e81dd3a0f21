#include "kernels/cpu/convolution.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/convolution.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// A lane holds one patch, and a batch is two vectors of them. More than 16 patches would crowd the cache. The pieces
// are named as in Lavin and Gray (2016).
using Ints = hn::CappedTag<int32_t, 16>;
using Vector = hn::Vec<Ints>;
using Four = std::array<Vector, 4>;
constexpr int kLanes = hn::MaxLanes(Ints());
constexpr int kVectors = kLanes == 16 ? 1 : 2;
constexpr int kBatch = kVectors * kLanes;
constexpr int kPlaces = Convolution::kPlaces;

int BatchSize() { return kBatch; }

// Without vectors, both halves are transformed as one number. A negative low half has then borrowed from the high one.
#if HWY_TARGET == HWY_SCALAR
using Halves = Ints;
HWY_INLINE Vector AsPairs(Vector both) { return (both + hn::Set(Ints(), 0x8000)) ^ hn::Set(Ints(), 0x8000); }
#else
using Halves = hn::Repartition<int16_t, Ints>;
HWY_INLINE Vector AsPairs(hn::Vec<Halves> halves) { return hn::BitCast(Ints(), halves); }
#endif
using Six = std::array<hn::Vec<Halves>, 6>;

HWY_INLINE Six TimesB(const Six& in) {
  const auto [a, b, c, d, e, f] = in;
  const auto even = e - c;
  const auto odd = d - b;
  const auto far = e - hn::ShiftLeft<2>(c);
  const auto near = d - hn::ShiftLeft<2>(b);
  const auto twice = odd + odd;
  return {hn::ShiftLeft<2>(a - c) + even, far + near, far - near, even + twice, even - twice, f - d - (twice + twice)};
}

// The last place counts twice, since its weights were halved to fit 16 bits.
HWY_INLINE Four TimesA(Vector a, Vector b, Vector c, Vector d, Vector e, Vector f) {
  const Vector near_sum = b + c;
  const Vector near_difference = b - c;
  const Vector far_sum = d + e;
  const Vector far_difference = d - e;
  return {a + near_sum + far_sum, near_difference + far_difference + far_difference,
          near_sum + hn::ShiftLeft<2>(far_sum), near_difference + hn::ShiftLeft<3>(far_difference) + f + f};
}

// `columns` are the offsets of the patch's six in each row.
HWY_INLINE void TransformInput(const Convolution::Source& source, const std::array<int, 6>& columns, int offset,
                               int32_t* out, ptrdiff_t place_stride) {
  std::array<Six, 6> lines;
  for (int row = 0; row < 6; ++row) {
    const auto at = [&](int i) HWY_ATTR {
      return hn::BitCast(Halves(), hn::Load(Ints(), source.rows[row] + offset + columns[i]));
    };
    lines[row] = TimesB({at(0), at(1), at(2), at(3), at(4), at(5)});
  }
  for (int column = 0; column < 6; ++column) {
    const auto at = [&](int row) HWY_ATTR { return lines[row][column]; };
    const Six down = TimesB({at(0), at(1), at(2), at(3), at(4), at(5)});
    for (int row = 0; row < 6; ++row) hn::Store(AsPairs(down[row]), Ints(), out + (6 * row + column) * place_stride);
  }
}

// VNNI does AddProducts in one instruction. Highway 1.0 does not use it, so it is chosen here.
#if HWY_TARGET == HWY_AVX3
HWY_INLINE bool HasVnni() { return __builtin_cpu_supports("avx512vnni"); }
#else
constexpr bool HasVnni() { return false; }
#endif

template <bool kByVnni>
HWY_INLINE Vector Accumulated(Vector sum, const int32_t* values, int32_t weights) {
  if constexpr (kByVnni && HWY_TARGET == HWY_AVX3) {
    auto raw = sum.raw;
    asm("vpdpwssd %2, %1, %0" : "+v"(raw) : "v"(hn::Load(Ints(), values).raw), "v"(hn::Set(Ints(), weights).raw));
    return Vector{raw};
  }
  return AddProducts(Ints(), sum, hn::Load(Ints(), values), hn::Set(Ints(), weights));
}

// For one place and some groups of channels, whose sums stay in registers.
template <bool kByVnni, int kGroups>
HWY_INLINE void Multiply(const int32_t* values, const int32_t* weights, int pairs, int32_t* sums) {
  constexpr int kGroup = Layer::kChannelGroup;
  constexpr int kSums = kGroups * kGroup * kVectors;
  std::array<Vector, kSums> held;
  for (Vector& sum : held) sum = hn::Zero(Ints());
#pragma GCC unroll 2
  for (const int32_t* end = values + pairs * kBatch; values < end; values += kBatch, weights += kGroup) {
    for (int i = 0; i < kSums; ++i) {
      const int channel = i / kVectors;
      held[i] = Accumulated<kByVnni>(held[i], values + i % kVectors * kLanes,
                                     weights[channel / kGroup * pairs * kGroup + channel % kGroup]);
    }
  }
  for (int i = 0; i < kSums; ++i)
    hn::Store(held[i], Ints(), sums + i / kVectors * kPlaces * kBatch + i % kVectors * kLanes);
}

// For one place and all channels. It takes eight sums at once to keep the multipliers busy.
template <bool kByVnni>
HWY_INLINE void MultiplyAll(const int32_t* values, const int32_t* weights, int pairs, int channels, int32_t* sums) {
  constexpr int kGroups = 2 / kVectors;
  constexpr int kAtOnce = kGroups * Layer::kChannelGroup;
  int first = 0;
  for (; first + kAtOnce <= channels; first += kAtOnce)
    Multiply<kByVnni, kGroups>(values, weights + first * pairs, pairs, sums + first * kPlaces * kBatch);
  if (kGroups > 1 && first < channels)
    Multiply<kByVnni, 1>(values, weights + first * pairs, pairs, sums + first * kPlaces * kBatch);
}

// Calls visit(row, column, sum) for one channel's outputs. The transform gives 576 = 9 x 64 times each, modulo 2^32, so
// the inverse of 9 and a shift give it back.
template <class Visit>
HWY_INLINE void TransformOutput(const int32_t* sums, const Visit& visit) {
  constexpr int32_t kInverseOf9 = 954437177;
  std::array<Four, 6> lines;
  for (int row = 0; row < 6; ++row) {
    const auto at = [=](int column) HWY_ATTR { return hn::Load(Ints(), sums + (6 * row + column) * kBatch); };
    lines[row] = TimesA(at(0), at(1), at(2), at(3), at(4), at(5));
  }
  for (int column = 0; column < 4; ++column) {
    const auto at = [&](int row) HWY_ATTR { return lines[row][column]; };
    const Four down = TimesA(at(0), at(1), at(2), at(3), at(4), at(5));
    for (int row = 0; row < 4; ++row) visit(row, column, hn::ShiftRight<6>(down[row] * hn::Set(Ints(), kInverseOf9)));
  }
}

// One batch of patches, from the inputs' transform to the outputs.
class Patches {
 public:
  explicit Patches(Convolution& convolution)
      : convolution_(convolution),
        layer_(convolution.layer),
        sums_(convolution.scratch.Row(0)),
        carried_(sums_ + layer_.channels * kPlaces * kBatch),
        values_(carried_ + layer_.channels * 16 * kBatch) {}

  HWY_INLINE void SumProducts(const WeightsPart& part, int x) {
    // An odd stride keeps the places from crowding into a few sets of the cache.
    const int place_stride = (static_cast<int>(part.pairs.size()) | 1) * kBatch;
    std::array<std::array<int, 6>, 2> columns{};
    for (size_t i = 0; i < convolution_.sources.size(); ++i) {
      const Convolution::Source& source = convolution_.sources[i];
      for (int k = 0; k < 6; ++k) columns[i][k] = ((x + k - 1) >> (source.is_repeated ? 1 : 0)) * source.pairs * kBatch;
    }
    int32_t* out = values_;
    for (const auto [source, index] : part.pairs) {
      for (int lane = 0; lane < kBatch; lane += kLanes) {
        TransformInput(convolution_.sources[source], columns[source], index * kBatch + lane, out, place_stride);
        out += kLanes;
      }
    }
    const int32_t* weights = part.weights.data();
    for (int place = 0; place < kPlaces; ++place) {
      const int pairs = part.PairsAt(place);
      FetchAhead(place, x);
      const int32_t* values = values_ + place * place_stride;
      if (HasVnni()) {
        MultiplyAll<true>(values, weights, pairs, layer_.channels, sums_ + place * kBatch);
      } else {
        MultiplyAll<false>(values, weights, pairs, layer_.channels, sums_ + place * kBatch);
      }
      weights += pairs * layer_.channels;
    }
  }

  // For every part but the last.
  HWY_INLINE void Carry(bool is_first) {
    for (int channel = 0; channel < layer_.channels; ++channel) {
      for (int lane = 0; lane < kBatch; lane += kLanes) {
        TransformOutput(SumsOf(channel, lane), [&](int row, int column, Vector sum) HWY_ATTR {
          int32_t* carried = CarriedOf(channel, lane, row, column);
          hn::Store(is_first ? sum : sum + hn::Load(Ints(), carried), Ints(), carried);
        });
      }
    }
  }

  template <bool kHasCarried>
  HWY_INLINE void Write(int x, const std::array<int32_t*, 4> out) {
    const int column_stride = layer_.channels / 2 * kBatch;
    for (int channel = 0; channel < layer_.channels; channel += 2) {
      for (int lane = 0; lane < kBatch; lane += kLanes) {
        std::array<Four, 4> low;
        VisitBytes<kHasCarried>(channel, lane,
                                [&](int row, int column, Vector byte) HWY_ATTR { low[row][column] = byte; });
        const int offset = x * column_stride + channel / 2 * kBatch + lane;
        VisitBytes<kHasCarried>(channel + 1, lane, [&](int row, int column, Vector byte) HWY_ATTR {
          hn::Store(low[row][column] | hn::ShiftLeft<16>(byte), Ints(), out[row] + offset + column * column_stride);
        });
      }
    }
  }

 private:
  // While the products are summed, each place asks for one of the columns that the next patches will add.
  HWY_INLINE void FetchAhead(int place, int x) const {
    constexpr int kIntsPerLine = 16;
    const int row = place / 6;
    const int column = place % 6;
    for (const Convolution::Source& source : convolution_.sources) {
      if (column >= 4 || (source.is_repeated && (row % 2 == 0 || column % 2 == 1))) continue;
      const int32_t* next =
          source.rows[row] + ((x + 5 + column) >> (source.is_repeated ? 1 : 0)) * source.pairs * kBatch;
      for (int i = 0; i < source.pairs * kBatch; i += kIntsPerLine) __builtin_prefetch(next + i, 0, 2);
    }
  }

  HWY_INLINE const int32_t* SumsOf(int channel, int lane) const { return sums_ + channel * kPlaces * kBatch + lane; }
  HWY_INLINE int32_t* CarriedOf(int channel, int lane, int row, int column) const {
    return carried_ + (16 * channel + 4 * row + column) * kBatch + lane;
  }

  template <bool kHasCarried, class Visit>
  HWY_INLINE void VisitBytes(int channel, int lane, const Visit& visit) const {
    const Vector bias = hn::Set(Ints(), layer_.biases[channel]);
    const int shift = layer_.shifts[channel];
    TransformOutput(SumsOf(channel, lane), [&](int row, int column, Vector sum) HWY_ATTR {
      if constexpr (kHasCarried) sum += hn::Load(Ints(), CarriedOf(channel, lane, row, column));
      visit(row, column,
            hn::Min(hn::Max(hn::ShiftRightSame(sum + bias, shift), hn::Zero(Ints())), hn::Set(Ints(), 255)));
    });
  }

  const Convolution& convolution_;
  const Layer& layer_;
  int32_t* const sums_;     // by channel and place
  int32_t* const carried_;  // by channel and output
  int32_t* const values_;   // by place and pair
};

void ConvolveRows(Convolution& convolution, int columns, const std::array<int32_t*, 4>& out) {
  Patches patches(convolution);
  const std::span<const WeightsPart> parts = convolution.parts;
  for (int x = 0; x < columns; x += 4) {
    for (const WeightsPart& part : parts) {
      patches.SumProducts(part, x);
      if (&part != &parts.back()) patches.Carry(&part == parts.data());
    }
    if (parts.size() > 1) {
      patches.Write<true>(x, out);
    } else {
      patches.Write<false>(x, out);
    }
  }
}

// Four pixels of each segment move at once. A length that is no multiple of four makes a column of no meaning.
void FoldLine(const uint8_t* line, int length, int column_stride, int32_t* cells) {
  const auto spread = [](Vector two) HWY_ATTR {
    return hn::AndNot(two | hn::ShiftLeft<8>(two & hn::Set(Ints(), 0xff00)), hn::Set(Ints(), 0xff00ff));
  };
  for (int x = 0; x < length; x += 4, cells += 2 * column_stride) {
    HWY_ALIGN std::array<int32_t, kBatch> words;
    for (int i = 0; i < kBatch; ++i) std::memcpy(&words[i], line + i * length + x, sizeof(int32_t));
    for (int lane = 0; lane < kBatch; lane += kLanes) {
      const Vector four = hn::Load(Ints(), &words[lane]);
      hn::Store(spread(four & hn::Set(Ints(), 0xffff)), Ints(), cells + lane);
      hn::Store(spread(hn::ShiftRight<16>(four) & hn::Set(Ints(), 0xffff)), Ints(), cells + column_stride + lane);
    }
  }
}

// From the right, so that what passes a segment's end is written over.
void UnfoldLine(const int32_t* cells, int column_stride, int length, uint8_t* line) {
  const auto two_pixels = [](const int32_t* from) HWY_ATTR {
    const Vector pair = hn::Load(Ints(), from);
    return (pair | hn::ShiftRight<8>(pair)) & hn::Set(Ints(), 0xffff);
  };
  for (int x = (length - 1) / 4 * 4; x >= 0; x -= 4) {
    HWY_ALIGN std::array<int32_t, kBatch> words;
    for (int lane = 0; lane < kBatch; lane += kLanes) {
      const int32_t* left = cells + x / 2 * column_stride + lane;
      hn::Store(two_pixels(left) | hn::ShiftLeft<16>(two_pixels(left + column_stride)), Ints(), &words[lane]);
    }
    for (int i = 0; i < kBatch; ++i) std::memcpy(line + i * length + x, &words[i], sizeof(int32_t));
  }
}

// The halves hold bytes, so the largest of each byte is that of each half.
void PoolBytes(const uint8_t* upper, const uint8_t* lower, int bytes_per_column, int columns, uint8_t* out) {
  const hn::CappedTag<uint8_t, sizeof(int32_t) * kLanes> d;
  for (int x = 0; x < columns;
       ++x, upper += 2 * bytes_per_column, lower += 2 * bytes_per_column, out += bytes_per_column) {
    for (int i = 0; i < bytes_per_column; i += LanesOf(d)) {
      const auto larger = [&](const uint8_t* row) HWY_ATTR {
        return hn::Max(hn::Load(d, row + i), hn::Load(d, row + i + bytes_per_column));
      };
      hn::Store(hn::Max(larger(upper), larger(lower)), d, out + i);
    }
  }
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {
namespace {

// The sum over so many stays below 2^25, so that 64 times as much fits 32 bits.
constexpr size_t kMostPairsOfPart = 56;

// The transform times 24, but for its last place, which is times 12.
std::array<int, Convolution::kInputs> TimesG(int a, int b, int c) {
  return {6 * a, -4 * (a + b + c), -4 * (a - b + c), a + 2 * b + 4 * c, a - 2 * b + 4 * c, 12 * c};
}

// Each weight goes into the low or the high half of its pair.
void TransformKernel(const int8_t* taps, int half, const std::array<int32_t*, Convolution::kPlaces>& groups,
                     int offset) {
  const std::array lines{TimesG(taps[0], taps[1], taps[2]), TimesG(taps[3], taps[4], taps[5]),
                         TimesG(taps[6], taps[7], taps[8])};
  for (int column = 0; column < Convolution::kInputs; ++column) {
    const auto down = TimesG(lines[0][column], lines[1][column], lines[2][column]);
    for (int row = 0; row < Convolution::kInputs; ++row) {
      int32_t* weights = groups[row * Convolution::kInputs + column];
      if (weights != nullptr) weights[offset] += half == 0 ? static_cast<uint16_t>(down[row]) : down[row] * 65536;
    }
  }
}

void TransformPart(const Layer& layer, int pairs_of_first_source, WeightsPart& part) {
  std::array<int, Convolution::kPlaces + 1> starts{};
  for (int place = 0; place < Convolution::kPlaces; ++place)
    starts[place + 1] = starts[place] + part.PairsAt(place) * layer.channels;
  part.weights.resize(starts.back());
  for (int first = 0; first < layer.channels; first += Layer::kChannelGroup) {
    for (int i = 0; i < std::ssize(part.pairs); ++i) {
      std::array<int32_t*, Convolution::kPlaces> groups{};
      for (int place = 0; place < Convolution::kPlaces; ++place) {
        const int pairs = part.PairsAt(place);
        if (i < pairs) groups[place] = &part.weights[starts[place] + first * pairs + i * Layer::kChannelGroup];
      }
      const int input = 2 * (part.pairs[i].source * pairs_of_first_source + part.pairs[i].index);
      for (int k = 0; k < 2 * Layer::kChannelGroup; ++k)
        TransformKernel(&layer.weights[((first + k / 2) * layer.inputs + input + k % 2) * Layer::kTaps], k % 2, groups,
                        k / 2);
    }
  }
}

}  // namespace

int SegmentsPerRow() { return SLIDEMILL_DISPATCH(BatchSize)(); }

std::vector<WeightsPart> TransformWeights(const Network& network, const Layer& layer) {
  std::vector<WeightsPart> parts;
  for (const bool repeated : {false, true}) {
    for (int source = 0; source < std::ssize(layer.sources); ++source) {
      const Layer& from = network.layers[layer.sources[source]];
      for (int index = 0; index < from.channels / 2 && (from.level > layer.level) == repeated; ++index) {
        if (parts.empty() || parts.back().pairs.size() == kMostPairsOfPart) parts.emplace_back();
        parts.back().pairs.push_back({source, index});
        parts.back().fine_pairs += repeated ? 0 : 1;
      }
    }
  }
  for (WeightsPart& part : parts) TransformPart(layer, network.layers[layer.sources[0]].channels / 2, part);
  return parts;
}

Convolution::Convolution(const Layer& convolved, std::span<const WeightsPart> weights, std::vector<Source> inputs)
    : layer(convolved),
      sources(std::move(inputs)),
      parts(weights),
      scratch({SegmentsPerRow() * (kPlaces * (layer.inputs / 2 + 1) + (kPlaces + kOutputs * kOutputs) * layer.channels),
               1}) {}

void Convolution::Run(int columns, const std::array<int32_t*, kOutputs>& out) {
  SLIDEMILL_DISPATCH(ConvolveRows)(*this, columns, out);
}

void LineToCells(const uint8_t* line, int length, int column_stride, int32_t* cells) {
  SLIDEMILL_DISPATCH(FoldLine)(line, length, column_stride, cells);
}

void CellsToLine(const int32_t* cells, int column_stride, int length, uint8_t* line) {
  SLIDEMILL_DISPATCH(UnfoldLine)(cells, column_stride, length, line);
}

void PoolRows(const int32_t* upper, const int32_t* lower, int pairs, int columns, int32_t* out) {
  SLIDEMILL_DISPATCH(PoolBytes)
  (reinterpret_cast<const uint8_t*>(upper), reinterpret_cast<const uint8_t*>(lower),
   static_cast<int>(sizeof(int32_t)) * pairs * SegmentsPerRow(), columns, reinterpret_cast<uint8_t*>(out));
}

}  // namespace slidemill::cpu
#endif
