#include "kernels/cpu/network.h"

#include <deque>
#include <optional>
#include <utility>

#include "core/parallel.h"
#include "kernels/cpu/convolution.h"

namespace slidemill::cpu {
namespace {

// Rows are made when they are first asked for, two at a time, and kept in rings. So no layer ever exists as a whole.
class Evaluation {
 public:
  Evaluation(const Network& network, const Rgb& image, const Rect& domain)
      : image_(image), domain_(domain), zeros_({domain.width(), 1}, 0) {
    const int depth = 2 * (network.Reach() + network.Stride());
    std::vector<Activations*> of_layers;
    for (const Layer& layer : network.layers) {
      std::vector<Activations*> sources;
      std::vector<bool> is_repeated;
      for (const int index : layer.sources) {
        Activations* source = of_layers[index];
        sources.push_back(source->level == layer.level ? source : &Add(layer.level, source->pairs, {source}));
        is_repeated.insert(is_repeated.end(), source->pairs, source->level > layer.level);
      }
      of_layers.push_back(&Add(layer.level, layer.channels / 2, sources));
      if (!sources.empty()) of_layers.back()->convolution.emplace(layer, is_repeated);
    }
    for (Activations& maps : maps_) {
      const auto readers = std::ranges::count_if(
          maps_, [&](const Activations& other) { return std::ranges::count(other.sources, &maps) > 0; });
      maps.held.assign(readers > 1 ? RoundUp(depth >> maps.level, 2) + kRowsInUse : kRowsInUse, -1);
      maps.ring = Plane<int32_t>({maps.size.width, static_cast<int>(maps.held.size()) * maps.pairs});
    }
  }

  // Row y of the image's size.
  void Unfold(int y, Maps& out) {
    Activations& last = maps_.back();
    const int32_t* first_pair = Row(last, (y - domain_.y0) / 2);
    for (int c = 0; c < std::ssize(out.planes); ++c) {
      const auto* values =
          reinterpret_cast<const char*>(first_pair + (2 * c + (y - domain_.y0) % 2) * last.ring.stride());
      uint8_t* row = out.planes[c].Row(y);
      for (int x = 0, width = image_.size().width, left = domain_.x0; x < width; ++x) row[x] = values[2 * (x - left)];
    }
  }

 private:
  // A convolution reads four rows, of three pairs. Where there are several readers, they are further apart.
  static constexpr int kRowsInUse = 6;

  // The image's, a convolution's, or those of its one source at another level.
  struct Activations {
    int level;
    int pairs;
    Size size;
    std::vector<Activations*> sources;
    std::vector<int> held;  // the row in each place of the ring
    Plane<int32_t> ring;
    std::optional<Convolution> convolution;
  };

  Activations& Add(int level, int pairs, std::vector<Activations*> sources) {
    return maps_.emplace_back(Activations{level, pairs, domain_.size().ReducedBy(1 << level), std::move(sources)});
  }

  // The first pair of channels. The others follow at the ring's stride.
  const int32_t* Row(Activations& maps, int y) {
    const int place = y % static_cast<int>(maps.held.size());
    if (std::exchange(maps.held[place & -2], y & -2) != (y & -2)) {
      Make(maps, y & -2, {maps.ring.Row((place & -2) * maps.pairs), maps.ring.Row((place | 1) * maps.pairs)});
    }
    return maps.ring.Row(place * maps.pairs);
  }

  void Make(Activations& maps, int y, std::array<int32_t*, 2> out) {
    if (maps.convolution) Convolve(maps, y, out);
    for (int i = 0; i < std::min(2, maps.size.height - y); ++i) {
      if (!maps.convolution && maps.sources.empty()) Fold(maps, y + i, out[i]);
      if (!maps.convolution && !maps.sources.empty()) Resample(maps, y + i, out[i]);
      for (int pair = 0; pair < maps.pairs; ++pair) {
        int32_t* row = out[i] + pair * maps.ring.stride();
        row[-1] = row[maps.size.width] = 0;
      }
    }
  }

  void Fold(const Activations& maps, int y, int32_t* out) {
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

  void Resample(const Activations& maps, int y, int32_t* out) {
    Activations& source = *maps.sources[0];
    const bool is_finer = source.level < maps.level;
    const int32_t* upper = Row(source, is_finer ? 2 * y : y / 2);
    const int32_t* lower = is_finer ? Row(source, 2 * y + 1) : upper;
    const int count = std::min(maps.size.width, source.size.width);
    for (int pair = 0; pair < maps.pairs;
         ++pair, out += maps.ring.stride(), upper += source.ring.stride(), lower += source.ring.stride()) {
      if (is_finer) {
        for (int x = 0; x < count; ++x) {
          const auto largest = [=](int half) {
            return std::max(std::max(upper[2 * x] & half, upper[2 * x + 1] & half),
                            std::max(lower[2 * x] & half, lower[2 * x + 1] & half));
          };
          out[x] = largest(0xff) | largest(0xff0000);
        }
      } else {
        for (int x = 0; x < count; ++x) out[2 * x] = out[2 * x + 1] = upper[x];
      }
    }
  }

  void Convolve(Activations& maps, int y, std::array<int32_t*, 2> out) {
    std::vector<Convolution::Rows> inputs;
    for (Activations* source : maps.sources) {
      Convolution::Rows firsts{};
      for (int i = 0; i < 4; ++i)
        firsts[i] = y + i >= 1 && y + i <= maps.size.height ? Row(*source, y + i - 1) : nullptr;
      for (int pair = 0; pair < source->pairs; ++pair) {
        std::ranges::transform(firsts, inputs.emplace_back().begin(), [&](const int32_t* first) {
          return first != nullptr ? first + pair * source->ring.stride() : std::as_const(zeros_).Row(0);
        });
      }
    }
    maps.convolution->Run(inputs, maps.size.width, out, maps.ring.stride());
  }

  const Rgb& image_;
  Rect domain_;
  Plane<int32_t> zeros_;
  std::vector<uint8_t> padded_;
  std::deque<Activations> maps_;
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

Maps RunNetwork(const Network& network, const Rgb& image, const Rect& domain) {
  constexpr int kGrain = 512;  // each range pays again for the rows within reach
  Maps out;
  for (int map = 0; map < network.Outputs(); ++map) out.planes.emplace_back(image.size());
  ParallelFor(image.size().height, kGrain, [&](int y0, int y1) {
    Evaluation evaluation(network, image, domain);
    for (int y = y0; y < y1; ++y) evaluation.Unfold(y, out);
  });
  return out;
}

}  // namespace slidemill::cpu
