#include "kernels/cpu/network.h"

#include <deque>
#include <utility>

#include "core/parallel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/network.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// Each 32-bit lane holds two channels as 16-bit halves. Returns sum + both products.
template <class D>
HWY_INLINE hn::Vec<D> AddProducts([[maybe_unused]] D d, hn::Vec<D> sum, hn::Vec<D> values, hn::Vec<D> weights) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  const hn::Repartition<int16_t, D> halves;
  auto unused = hn::Zero(d);
  return hn::ReorderWidenMulAccumulate(d, hn::BitCast(halves, values), hn::BitCast(halves, weights), sum, unused);
#else
  const auto low = [](auto pairs) HWY_ATTR { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs)); };
  return sum + low(values) * low(weights) + hn::ShiftRight<16>(values) * hn::ShiftRight<16>(weights);
#endif
}

// Makes one row of a layer from `rows`, which holds three for each pair of inputs. Four channels at two vectors fill
// the registers.
void ConvolveRow(const Layer& layer, const int32_t* paired_weights, const std::vector<const int32_t*>& rows, int width,
                 int32_t* out, ptrdiff_t out_stride) {
  const Full<int32_t> d;
  using V = hn::Vec<decltype(d)>;
  const int lanes = LanesOf(d);
  for (int x = 0; x < width; x += 2 * lanes) {
    const int32_t* weights = paired_weights;
    for (int first = 0; first < layer.channels; first += Layer::kChannelGroup) {
      const auto bias = [&](int k) HWY_ATTR { return hn::Set(d, layer.biases[first + k]); };
      V left0 = bias(0), left1 = bias(1), left2 = bias(2), left3 = bias(3);
      V right0 = left0, right1 = left1, right2 = left2, right3 = left3;
      for (const int32_t* row : rows) {
#pragma GCC unroll 1
        for (const int32_t* tap = row + x - 1; tap <= row + x + 1; ++tap) {
          const V left = hn::LoadU(d, tap);
          const V right = hn::LoadU(d, tap + lanes);
          const auto add = [&](V& left_sum, V& right_sum) HWY_ATTR {
            const V weight = hn::Set(d, *weights++);
            left_sum = AddProducts(d, left_sum, left, weight);
            right_sum = AddProducts(d, right_sum, right, weight);
          };
          add(left0, right0);
          add(left1, right1);
          add(left2, right2);
          add(left3, right3);
        }
      }
      const auto store = [&](int k, int at, V even, V odd) HWY_ATTR {
        const auto byte = [&](V sum, int channel) HWY_ATTR {
          return hn::Min(hn::Max(hn::ShiftRightSame(sum, layer.shifts[channel]), hn::Zero(d)), hn::Set(d, 255));
        };
        hn::StoreU(byte(even, first + k) | hn::ShiftLeft<16>(byte(odd, first + k + 1)), d,
                   out + (first + k) / 2 * out_stride + at);
      };
      store(0, x, left0, left1);
      store(0, x + lanes, right0, right1);
      store(2, x, left2, left3);
      store(2, x + lanes, right2, right3);
    }
  }
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {
namespace {

// In the order in which ConvolveRow reads them.
std::vector<int32_t> PairWeights(const Layer& layer) {
  std::vector<int32_t> paired;
  for (int first = 0; first < layer.channels; first += Layer::kChannelGroup) {
    for (int input = 0; input < layer.inputs; input += 2) {
      for (int i = 0; i < Layer::kTaps * Layer::kChannelGroup; ++i) {
        const int output = first + i % Layer::kChannelGroup;
        const int8_t* even = &layer.weights[(output * layer.inputs + input) * Layer::kTaps + i / Layer::kChannelGroup];
        paired.push_back(even[Layer::kTaps] * 65536 + static_cast<uint16_t>(int16_t{*even}));
      }
    }
  }
  return paired;
}

// Rows are made when they are first asked for, and kept in rings. So no layer ever exists as a whole.
class Evaluation {
 public:
  Evaluation(const Network& network, const Rgb& image, const Rect& domain)
      : image_(image), domain_(domain), zeros_({domain.width(), 1}, 0) {
    const int depth = 2 * (network.Reach() + network.Stride());
    std::vector<Maps*> of_layers;
    for (const Layer& layer : network.layers) {
      std::vector<Maps*> sources;
      for (const int index : layer.sources) {
        Maps* source = of_layers[index];
        sources.push_back(source->level == layer.level ? source : &Add(layer.level, source->pairs, depth, {source}));
      }
      of_layers.push_back(&Add(layer.level, layer.channels / 2, depth, sources));
      of_layers.back()->layer = &layer;
      of_layers.back()->weights = PairWeights(layer);
    }
  }

  // Row y of the image's size.
  void Unfold(int y, Rgb& out) {
    Maps& last = maps_.back();
    const int32_t* first_pair = Row(last, (y - domain_.y0) / 2);
    for (int c = 0; c < 3; ++c) {
      const auto* values =
          reinterpret_cast<const char*>(first_pair + (2 * c + (y - domain_.y0) % 2) * last.ring.stride());
      uint8_t* row = out.channels[c].Row(y);
      for (int x = 0, width = out.size().width, left = domain_.x0; x < width; ++x) row[x] = values[2 * (x - left)];
    }
  }

 private:
  // A layer's activations or, without a layer, those of its one source at another level.
  struct Maps {
    int level;
    int pairs;
    Size size;
    std::vector<Maps*> sources;
    std::vector<int> held;  // the row in each place of the ring
    Plane<int32_t> ring;
    const Layer* layer = nullptr;
    std::vector<int32_t> weights;
  };

  Maps& Add(int level, int pairs, int depth, std::vector<Maps*> sources) {
    const Size size = domain_.size().ReducedBy(1 << level);
    const int places = std::min(depth >> level, size.height);
    return maps_.emplace_back(Maps{level, pairs, size, std::move(sources), std::vector(places, -1),
                                   Plane<int32_t>({size.width, places * pairs})});
  }

  // The first pair of channels. The others follow at the ring's stride.
  const int32_t* Row(Maps& maps, int y) {
    const int place = y % static_cast<int>(maps.held.size());
    int32_t* out = maps.ring.Row(place * maps.pairs);
    if (std::exchange(maps.held[place], y) == y) return out;
    if (maps.layer == nullptr) {
      Resample(maps, y, out);
    } else {
      maps.sources.empty() ? Fold(maps, y, out) : Convolve(maps, y, out);
    }
    for (int pair = 0; pair < maps.pairs; ++pair)
      out[pair * maps.ring.stride() - 1] = out[pair * maps.ring.stride() + maps.size.width] = 0;
    return out;
  }

  void Fold(const Maps& maps, int y, int32_t* out) {
    const int width = image_.size().width;
    padded_.resize(domain_.width());
    for (int pair = 0; pair < maps.pairs; ++pair, out += maps.ring.stride()) {
      const uint8_t* row = image_.channels[pair / 2].ClampedRow(domain_.y0 + 2 * y + pair % 2);
      std::fill(std::copy_n(row, width, std::fill_n(padded_.begin(), -domain_.x0, row[0])), padded_.end(),
                row[width - 1]);
      const uint8_t* in = padded_.data();
      for (int x = 0, count = maps.size.width; x < count; ++x) out[x] = (255 - in[2 * x]) | (255 - in[2 * x + 1]) << 16;
    }
  }

  void Resample(const Maps& maps, int y, int32_t* out) {
    Maps& source = *maps.sources[0];
    const bool is_finer = source.level < maps.level;
    const int32_t* upper = Row(source, is_finer ? 2 * y : y / 2);
    const int32_t* lower = is_finer ? Row(source, 2 * y + 1) : upper;
    const int count = std::min(maps.size.width, source.size.width);
    for (int pair = 0; pair < maps.pairs;
         ++pair, out += maps.ring.stride(), upper += source.ring.stride(), lower += source.ring.stride()) {
      if (is_finer) {
        // Only the low byte of each half is ever set.
        const auto* a = reinterpret_cast<const uint8_t*>(upper);
        const auto* b = reinterpret_cast<const uint8_t*>(lower);
        auto* to = reinterpret_cast<uint8_t*>(out);
        for (int x = 0; x < count; ++x) {
          for (int i = 0; i < 4; ++i)
            to[4 * x + i] = std::max({a[8 * x + i], a[8 * x + 4 + i], b[8 * x + i], b[8 * x + 4 + i]});
        }
      } else {
        for (int x = 0; x < count; ++x) out[2 * x] = out[2 * x + 1] = upper[x];
      }
    }
  }

  void Convolve(const Maps& maps, int y, int32_t* out) {
    std::vector<const int32_t*> rows;
    for (Maps* source : maps.sources) {
      const std::array firsts{y > 0 ? Row(*source, y - 1) : nullptr, Row(*source, y),
                              y + 1 < maps.size.height ? Row(*source, y + 1) : nullptr};
      for (int pair = 0; pair < source->pairs; ++pair) {
        for (const int32_t* first : firsts)
          rows.push_back(first != nullptr ? first + pair * source->ring.stride() : zeros_.Row(0));
      }
    }
    SLIDEMILL_DISPATCH(ConvolveRow)(*maps.layer, maps.weights.data(), rows, maps.size.width, out, maps.ring.stride());
  }

  const Rgb& image_;
  Rect domain_;
  Plane<int32_t> zeros_;
  std::vector<uint8_t> padded_;
  std::deque<Maps> maps_;
};

}  // namespace

int Network::Reach() const {
  std::vector<int> beyond_cell;
  for (const Layer& layer : layers) {
    int reach = 0;
    for (const int source : layer.sources)
      reach = std::max(reach, beyond_cell[source] + (1 << std::max(layer.level, layers[source].level)));
    beyond_cell.push_back(reach);
  }
  return std::ranges::max(beyond_cell) + 1;
}

int Network::Stride() const { return 1 << std::ranges::max_element(layers, {}, &Layer::level)->level; }

Rgb RunNetwork(const Network& network, const Rgb& image, const Rect& domain) {
  constexpr int kGrain = 512;  // each range pays again for the rows within reach
  Rgb out(image.size());
  ParallelFor(image.size().height, kGrain, [&](int y0, int y1) {
    Evaluation evaluation(network, image, domain);
    for (int y = y0; y < y1; ++y) evaluation.Unfold(y, out);
  });
  return out;
}

}  // namespace slidemill::cpu
#endif
