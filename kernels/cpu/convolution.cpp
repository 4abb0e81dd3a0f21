#include "kernels/cpu/convolution.h"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/convolution.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// A lane holds one patch, and a batch is two vectors of them. The pieces are named as in Lavin and Gray (2016).
using Ints = hn::CappedTag<int32_t, 16>;
using Vector = hn::Vec<Ints>;
using Four = std::array<Vector, 4>;
constexpr int kLanes = hn::MaxLanes(Ints());
constexpr int kBatch = 2 * kLanes;
constexpr int kPlaces = Convolution::kPlaces;

HWY_INLINE Four TimesB(Vector a, Vector b, Vector c, Vector d) { return {a - c, b + c, c - b, b - d}; }

// Both halves are transformed as one number. A negative low half has then borrowed from the high one.
HWY_INLINE Vector Repaid(Vector pair) { return (pair + hn::Set(Ints(), 0x8000)) ^ hn::Set(Ints(), 0x8000); }

HWY_INLINE void TransformInput(const Convolution::Rows& rows, int x, int32_t* out, ptrdiff_t place_stride) {
  const auto along = [x](const int32_t* row) HWY_ATTR {
    Four pixels;
    hn::LoadInterleaved2(Ints(), row + x - 1, pixels[0], pixels[1]);
    hn::LoadInterleaved2(Ints(), row + x + 1, pixels[2], pixels[3]);
    __builtin_prefetch(row + x + 3 * kBatch);
    return TimesB(pixels[0], pixels[1], pixels[2], pixels[3]);
  };
  const std::array<Four, 4> lines{along(rows[0]), along(rows[1]), along(rows[2]), along(rows[3])};
  for (int column = 0; column < 4; ++column) {
    const Four down = TimesB(lines[0][column], lines[1][column], lines[2][column], lines[3][column]);
    for (int row = 0; row < 4; ++row) hn::Store(Repaid(down[row]), Ints(), out + (4 * row + column) * place_stride);
  }
}

// For one place and one group of channels, whose sums fill the registers.
HWY_INLINE void Multiply(const int32_t* values, const int32_t* weights, int pairs, int32_t* sums) {
  Four left{hn::Zero(Ints()), hn::Zero(Ints()), hn::Zero(Ints()), hn::Zero(Ints())};
  Four right = left;
  for (const int32_t* end = values + pairs * kBatch; values < end; values += kBatch, weights += Layer::kChannelGroup) {
    for (int k = 0; k < Layer::kChannelGroup; ++k) {
      left[k] = AddProducts(Ints(), left[k], hn::Load(Ints(), values), hn::Set(Ints(), weights[k]));
      right[k] = AddProducts(Ints(), right[k], hn::Load(Ints(), values + kLanes), hn::Set(Ints(), weights[k]));
    }
  }
  for (int k = 0; k < Layer::kChannelGroup; ++k) {
    hn::Store(left[k], Ints(), sums + k * kPlaces * kBatch);
    hn::Store(right[k], Ints(), sums + k * kPlaces * kBatch + kLanes);
  }
}

// One channel's four outputs, in raster order.
HWY_INLINE Four TransformOutput(const int32_t* sums, int32_t bias, int32_t shift) {
  Four upper;
  Four lower;
  for (int column = 0; column < 4; ++column) {
    const auto at = [=](int row) HWY_ATTR { return hn::Load(Ints(), sums + (4 * row + column) * kBatch); };
    upper[column] = at(0) + at(1) + at(2);
    lower[column] = at(1) - at(2) - at(3);
  }
  const auto byte = [=](Vector fourfold) HWY_ATTR {
    const Vector value = hn::ShiftRightSame(hn::ShiftRight<2>(fourfold) + hn::Set(Ints(), bias), shift);
    return hn::Min(hn::Max(value, hn::Zero(Ints())), hn::Set(Ints(), 255));
  };
  return {byte(upper[0] + upper[1] + upper[2]), byte(upper[1] - upper[2] - upper[3]),
          byte(lower[0] + lower[1] + lower[2]), byte(lower[1] - lower[2] - lower[3])};
}

void ConvolveRows(Convolution& convolution, std::span<const Convolution::Rows> inputs, int width,
                  std::array<int32_t*, 2> out, ptrdiff_t stride) {
  const Layer& layer = convolution.layer;
  const int place_stride = static_cast<int>(inputs.size()) * kBatch;
  int32_t* const values = convolution.scratch.Row(0);
  int32_t* const sums = values + kPlaces * place_stride;
  for (int x = 0; x < width; x += 2 * kBatch) {
    for (int i = 0; i < std::ssize(inputs); ++i) {
      for (const int half : {0, kLanes})
        TransformInput(inputs[convolution.order[i]], x + 2 * half, values + i * kBatch + half, place_stride);
    }
    const int32_t* weights = convolution.weights.data();
    for (int place = 0; place < kPlaces; ++place) {
      const int pairs = convolution.PairsAt(place);
      for (int first = 0; first < layer.channels;
           first += Layer::kChannelGroup, weights += pairs * Layer::kChannelGroup) {
        Multiply(values + place * place_stride, weights, pairs, sums + (first * kPlaces + place) * kBatch);
      }
    }
    for (int channel = 0; channel < layer.channels; channel += 2) {
      for (const int half : {0, kLanes}) {
        const auto outputs = [&](int of) HWY_ATTR {
          return TransformOutput(sums + of * kPlaces * kBatch + half, layer.biases[of], layer.shifts[of]);
        };
        const Four low = outputs(channel);
        const Four high = outputs(channel + 1);
        for (const int i : {0, 2}) {
          hn::StoreInterleaved2(low[i] | hn::ShiftLeft<16>(high[i]), low[i + 1] | hn::ShiftLeft<16>(high[i + 1]),
                                Ints(), out[i / 2] + channel / 2 * stride + x + 2 * half);
        }
      }
    }
  }
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {
namespace {

constexpr int kLargestBatch = 32;

int TransformedWeight(const int8_t* taps, int place) {
  constexpr std::array<std::array<int, 3>, 4> kTwiceG{{{2, 0, 0}, {1, 1, 1}, {1, -1, 1}, {0, 0, 2}}};
  int sum = 0;
  for (int tap = 0; tap < Layer::kTaps; ++tap)
    sum += kTwiceG[place / 4][tap / 3] * kTwiceG[place % 4][tap % 3] * taps[tap];
  return sum;
}

}  // namespace

Convolution::Convolution(const Layer& source, const std::vector<bool>& is_repeated)
    : layer(source),
      order(is_repeated.size()),
      scratch({kPlaces * kLargestBatch * (layer.inputs / 2 + layer.channels), 1}) {
  std::iota(order.begin(), order.end(), 0);
  fine_pairs = static_cast<int>(
      std::ranges::stable_partition(order, [&](int pair) { return !is_repeated[pair]; }).begin() - order.begin());
  for (int place = 0; place < kPlaces; ++place) {
    for (int first = 0; first < layer.channels; first += Layer::kChannelGroup) {
      for (int i = 0; i < PairsAt(place) * Layer::kChannelGroup; ++i) {
        const int output = first + i % Layer::kChannelGroup;
        const int8_t* taps =
            &layer.weights[(output * layer.inputs + 2 * order[i / Layer::kChannelGroup]) * Layer::kTaps];
        weights.push_back(TransformedWeight(taps + Layer::kTaps, place) * 65536 +
                          static_cast<uint16_t>(TransformedWeight(taps, place)));
      }
    }
  }
}

void Convolution::Run(std::span<const Rows> inputs, int width, std::array<int32_t*, 2> out, ptrdiff_t stride) {
  SLIDEMILL_DISPATCH(ConvolveRows)(*this, inputs, width, out, stride);
}

}  // namespace slidemill::cpu
#endif
