#include "kernels/gpu/network.h"

#include "core/hash.h"
#include "kernels/cpu/mask_logic.h"

namespace slidemill::gpu {
namespace {

constexpr int kTaps = cpu::Layer::kTaps;

struct Activations {
  LayerShape shape{};
  Buffer cells;
};

int PlanesOf(const cpu::Layer& layer) { return CeilDiv<int>(layer.channels, kChannelsPerCell); }
int GroupsOf(const cpu::Layer& layer) { return CeilDiv<int>(layer.channels, kConvolvedChannels); }

// Where a channel's filter stands among a group's, so that a work-item's sums are four channels in a row.
int FilterPlace(int channel) {
  return channel % kConvolvedChannels / kChannelsPerCell * kChannelsPerCell + channel % 4 / 2 * 8 +
         channel % kChannelsPerCell / 4 * 2 + channel % 2;
}

// The weights as Convolve reads them, with the taps by column and then by row. Channels that fill up a cell get zeros.
std::vector<int8_t> PackWeights(const cpu::Network& network, const cpu::Layer& layer) {
  std::vector<int> places;  // of the inputs, among the channels of their cells
  int planes = 0;
  for (const int source : layer.sources) {
    for (int i = 0; i < network.layers[source].channels; ++i) places.push_back(planes * kChannelsPerCell + i);
    planes += PlanesOf(network.layers[source]);
  }
  std::vector<int8_t> packed(sizeof(Cell) * GroupsOf(layer) * planes * kTaps * kConvolvedChannels);
  auto weight = layer.weights.begin();
  for (int channel = 0; channel < layer.channels; ++channel) {
    for (const int place : places) {
      for (int tap = 0; tap < kTaps; ++tap) {
        const int filters =
            (channel / kConvolvedChannels * planes + place / kChannelsPerCell) * kTaps + tap % 3 * 3 + tap / 3;
        packed[(filters * kConvolvedChannels + FilterPlace(channel)) * sizeof(Cell) + place % kChannelsPerCell] =
            *weight++;
      }
    }
  }
  return packed;
}

Buffer ResidentWeights(Stream& stream, const cpu::Network& network, const cpu::Layer& layer) {
  Hasher hasher;
  hasher.Add(fmt::format("weights from {} to {}:", network.layers[layer.sources[0]].channels, layer.channels));
  hasher.Add({reinterpret_cast<const char*>(layer.weights.data()), layer.weights.size()});
  return stream.Resident(hasher.Value(), [&] { return stream.Upload(PackWeights(network, layer)); });
}

Buffer UploadActivations(Stream& stream, const cpu::Layer& layer) {
  std::vector<Activation> activations(RoundUp<int>(layer.channels, kChannelsPerCell));
  for (int i = 0; i < layer.channels; ++i) activations[i] = {layer.biases[i], layer.shifts[i]};
  return stream.Upload(activations);
}

// The blocks of one level that can change a wanted pixel. What the others hold is never seen.
class Blocks {
 public:
  Blocks(Stream& stream, const Rect& domain, int level, const Mask& wanted, int reach) {
    const Grid grid{domain.size().ReducedBy(1 << level), {kConvolvedColumns, kConvolvedRows}};
    std::vector<Rect> blocks;
    for (int i = 0; i < grid.count(); ++i) {
      if (wanted.AnyIn(grid.Cell(i).Scaled(1 << level).Moved(domain.origin()).Grown(reach)))
        blocks.push_back(grid.Cell(i));
    }
    count = static_cast<int>(blocks.size());
    boxes = stream.Upload(blocks);
  }

  int count;
  Buffer boxes;
};

Mask AllBut(std::span<const Rect> unwanted, Size size) {
  Mask mask(size);
  for (const Rect& area : unwanted) mask.SetArea(area);
  return cpu::Invert(mask);
}

}  // namespace

Image RunNetwork(Stream& stream, const cpu::Network& network, const Image& rgb, const Rect& domain,
                 std::span<const Rect> unwanted) {
  const Mask wanted = AllBut(unwanted, rgb.size);
  std::vector<int> readers(network.layers.size());
  for (const cpu::Layer& layer : network.layers) {
    for (const int source : layer.sources) ++readers[source];
  }

  std::map<int, Blocks> blocks_by_level;
  std::vector<Activations> layers;
  for (const cpu::Layer& layer : network.layers) {
    const Size size = domain.size().ReducedBy(1 << layer.level);
    Activations out{{size.width, size.height, PlanesOf(layer)},
                    stream.Allocate(sizeof(Cell) * size.Area() * PlanesOf(layer))};
    if (layer.sources.empty()) {
      stream.Launch("FoldImage", ItemPerPixel(size), rgb.data, rgb.width(), rgb.height(), domain, out.cells);
    } else {
      const Blocks& blocks =
          blocks_by_level.try_emplace(layer.level, stream, domain, layer.level, wanted, network.Reach()).first->second;
      const Activations& first = layers[layer.sources.front()];
      const Activations& second = layers[layer.sources.back()];
      stream.Launch("Convolve", {{blocks.count, GroupsOf(layer), 1}, kGroupSize}, first.cells, first.shape,
                    second.cells, layer.sources.size() > 1 ? second.shape : LayerShape{},
                    ResidentWeights(stream, network, layer), UploadActivations(stream, layer), blocks.boxes, out.cells,
                    out.shape);
    }
    layers.push_back(std::move(out));
    for (const int source : layer.sources) {
      if (--readers[source] == 0) layers[source] = {};
    }
  }

  Image maps = NewImage(stream, rgb.size, 1, network.Outputs());
  stream.Launch("UnfoldImage", ItemPerPixel(maps.size), layers.back().cells, layers.back().shape, domain, maps.data,
                maps.width(), maps.planes);
  for (const Rect& area : unwanted)
    stream.Launch("ClearArea", ItemPerPixel(area.size(), maps.planes), area, maps.data, maps.width(), maps.height());
  return maps;
}

}  // namespace slidemill::gpu
