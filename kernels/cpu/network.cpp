#include "kernels/cpu/network.h"

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "core/parallel.h"
#include "kernels/cpu/convolution.h"

namespace slidemill::cpu {
namespace {

constexpr int kGroup = Convolution::kOutputs;

// How far, in pixels, the rows that one layer has made can be ahead of those that another still needs.
int LongestLead(const Network& network) {
  int lead = 2 * kGroup * network.Stride();
  for (const Layer& layer : network.layers) lead += kGroup << layer.level;
  return lead;
}

// Rows are made when they are first asked for, four at a time, and kept in rings. So no layer ever exists as a whole.
// kernels/cpu/convolution.h tells how a row is held.
class Evaluation {
 public:
  Evaluation(const Network& network, std::span<const std::vector<WeightsPart>> weights, const Rgb& image,
             const Rect& domain)
      : image_(image),
        domain_(domain),
        segments_(SegmentsPerRow()),
        segment_(RoundUp(CeilDiv(domain.width(), segments_), network.Stride())),
        line_(static_cast<size_t>(segments_) * segment_ + kSparePixelsOfLine) {
    std::vector<Activations*> of_layers;
    for (const Layer& layer : network.layers) {
      std::vector<Activations*> sources;
      std::vector<Convolution::Source> inputs;
      for (const int index : layer.sources) {
        Activations* source = of_layers[index];
        sources.push_back(source->level < layer.level ? &Add(layer.level, source->pairs, {source}) : source);
        inputs.push_back({source->pairs, source->level > layer.level});
      }
      of_layers.push_back(&Add(layer.level, layer.channels / 2, sources));
      if (!sources.empty())
        of_layers.back()->convolution.emplace(layer, weights[of_layers.size() - 1], std::move(inputs));
    }
    for (Activations& maps : maps_) {
      int64_t readers = 0;
      for (const Activations& other : maps_) readers += std::ranges::count(other.sources, &maps);
      maps.held.assign(kGroupsInUse + (readers > 1 ? CeilDiv(LongestLead(network) >> maps.level, kGroup) : 0), -1);
      maps.ring = Plane<int32_t>(
          {(maps.columns + kSpareColumns) * maps.column_stride, kGroup * static_cast<int>(maps.held.size()) + 1});
      std::fill_n(maps.ring.Row(maps.ring.height() - 1), maps.ring.width(), 0);
    }
  }

  // A pair of the last layer's channels is two pixels side by side.
  void Unfold(int y, int x0, int x1, Maps& out) {
    Activations& last = maps_.back();
    const int32_t* row = Row(last, (y - domain_.y0) / 2);
    for (int c = 0; c < std::ssize(out.planes); ++c) {
      CellsToLine(row + (2 * c + (y - domain_.y0) % 2) * segments_, last.column_stride, segment_, line_.data());
      std::copy_n(&line_[x0 - domain_.x0], x1 - x0, out.planes[c].Row(y) + x0);
    }
  }

 private:
  // A convolution reads six rows, of three groups. Where there are several readers, they are further apart.
  static constexpr int kGroupsInUse = 3;
  static constexpr int kSpareColumns = 1 + kGroup;

  // The image's, a convolution's, or those of its one source at the next coarser level.
  struct Activations {
    int level;
    int pairs;
    Size size;
    int columns;  // of a segment
    int column_stride;
    std::vector<Activations*> sources;
    std::vector<int> held;  // the group of rows in each place of the ring
    Plane<int32_t> ring;    // The ring's last row is of zeros.
    std::optional<Convolution> convolution;

    int32_t* RowOfRing(int row) { return ring.Row(row) + column_stride; }
  };

  Activations& Add(int level, int pairs, std::vector<Activations*> sources) {
    return maps_.emplace_back(Activations{level, pairs, domain_.size().ReducedBy(1 << level), segment_ >> level,
                                          pairs * segments_, std::move(sources)});
  }

  // Points to column 0. Above and below the layer are zeros.
  const int32_t* Row(Activations& maps, int y) {
    if (y < 0 || y >= maps.size.height) return maps.RowOfRing(maps.ring.height() - 1);
    const int place = y / kGroup % static_cast<int>(maps.held.size());
    if (std::exchange(maps.held[place], y / kGroup) != y / kGroup) {
      std::array<int32_t*, kGroup> out{};
      for (int i = 0; i < kGroup; ++i) out[i] = maps.RowOfRing(kGroup * place + i);
      Make(maps, y - y % kGroup, out);
    }
    return maps.RowOfRing(kGroup * place + y % kGroup);
  }

  void Make(Activations& maps, int y, const std::array<int32_t*, kGroup>& out) {
    if (maps.convolution) Convolve(maps, y, out);
    for (int i = 0; i < std::min(kGroup, maps.size.height - y); ++i) {
      if (!maps.convolution && maps.sources.empty()) Fold(maps, y + i, out[i]);
      if (!maps.convolution && !maps.sources.empty()) {
        const int32_t* upper = Row(*maps.sources[0], 2 * (y + i));
        PoolRows(upper, Row(*maps.sources[0], 2 * (y + i) + 1), maps.pairs, maps.columns, out[i]);
      }
      JoinSegments(maps, out[i]);
    }
  }

  // Each segment gets the nearest columns of its neighbours, and the layer gets its zeros on both sides.
  void JoinSegments(const Activations& maps, int32_t* row) const {
    const int stride = maps.column_stride;
    int32_t* const after = row + maps.columns * stride;
    std::fill_n(after, (kSpareColumns - 1) * stride, 0);
    const int width = maps.size.width;
    for (int first = 0; first < stride; first += segments_) {
      if (width < segments_ * maps.columns) row[width % maps.columns * stride + first + width / maps.columns] = 0;
      row[first - stride] = 0;
      std::copy_n(after - stride + first, segments_ - 1, row - stride + first + 1);
      std::copy_n(row + first + 1, segments_ - 1, after + first);
    }
  }

  void Fold(const Activations& maps, int y, int32_t* out) {
    const Rect inside = domain_.Intersection(Rect::Of(image_.size()));
    for (int pair = 0; pair < maps.pairs; ++pair, out += segments_) {
      const uint8_t* row = image_.channels[pair / 2].ClampedRow(domain_.y0 + 2 * y + pair % 2);
      const auto first = std::fill_n(line_.begin(), inside.x0 - domain_.x0, row[0]);
      std::fill(std::copy(row + inside.x0, row + inside.x1, first), line_.end(), row[inside.x1 - 1]);
      LineToCells(line_.data(), segment_, maps.column_stride, out);
    }
  }

  void Convolve(Activations& maps, int y, const std::array<int32_t*, kGroup>& out) {
    for (size_t i = 0; i < maps.sources.size(); ++i) {
      Convolution::Source& input = maps.convolution->sources[i];
      for (int k = 0; k < Convolution::kInputs; ++k)
        input.rows[k] = Row(*maps.sources[i], (y + k - 1) >> (input.is_repeated ? 1 : 0));
    }
    maps.convolution->Run(maps.columns, out);
  }

  const Rgb& image_;
  Rect domain_;
  int segments_;
  int segment_;  // its length in pixels
  std::vector<uint8_t> line_;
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

Rect Network::DomainFor(const Rect& wanted) const {
  std::vector<Rect> needed(layers.size(), wanted);
  for (size_t index = layers.size() - 1; index > 0; --index) {
    const int cell = 1 << layers[index].level;
    for (const int source : layers[index].sources)
      needed[source] = needed[source].Union(needed[index].OutToGrid(cell).Grown(cell));
  }
  return needed[0].OutToGrid(Stride());
}

ReadyNetwork::ReadyNetwork(Network network) : network_(std::move(network)) {
  for (const Layer& layer : network_.layers) weights_.push_back(TransformWeights(network_, layer));
}

ReadyNetwork::~ReadyNetwork() = default;

void ReadyNetwork::Run(const Rgb& image, const Rect& domain, const Rect& wanted, Maps& maps) const {
  constexpr int kGrain = 512;  // A new evaluation pays again for the rows within reach.
  std::mutex mutex;
  std::unique_ptr<Evaluation> paused;  // Serves the range that begins at `next_row`.
  int next_row = -1;
  ParallelFor(wanted.height(), kGrain, [&](int y0, int y1) {
    std::unique_ptr<Evaluation> evaluation;
    if (const std::lock_guard lock(mutex); y0 == next_row) evaluation = std::move(paused);
    if (evaluation == nullptr) evaluation = std::make_unique<Evaluation>(network_, weights_, image, domain);
    for (int y = y0; y < y1; ++y) evaluation->Unfold(wanted.y0 + y, wanted.x0, wanted.x1, maps);
    const std::lock_guard lock(mutex);
    paused = std::move(evaluation);
    next_row = y1;
  });
}

}  // namespace slidemill::cpu
