#include "kernels/gpu/network.h"

namespace slidemill::gpu {
namespace {

Groups WithPlanes(Groups groups, int planes) {
  groups.count[2] = planes;
  return groups;
}

Image InputsOf(Stream& stream, const cpu::Layer& layer, const std::vector<Image>& layers, Size size) {
  if (layer.sources.size() == 1 && layers[layer.sources[0]].size == size) return layers[layer.sources[0]];
  Image inputs = NewImage(stream, size, 1, layer.inputs);
  int first = 0;
  for (const int index : layer.sources) {
    const Image& source = layers[index];
    stream.Launch("GatherInputs", WithPlanes(ItemPerPixel(size), source.planes), source.data, source.width(),
                  source.height(), inputs.data, size.width, first);
    first += source.planes;
  }
  return inputs;
}

}  // namespace

Image RunNetwork(Stream& stream, const cpu::Network& network, const Image& rgb, const Rect& domain,
                 std::span<const Rect> glass) {
  std::vector<Image> layers;
  for (const cpu::Layer& layer : network.layers) {
    const Image out = NewImage(stream, domain.size().ReducedBy(1 << layer.level), 1, layer.channels);
    if (layer.sources.empty()) {
      stream.Launch("FoldImage", WithPlanes(ItemPerPixel(out.size), out.planes), rgb.data, rgb.width(), rgb.height(),
                    domain, out.data);
    } else {
      stream.Launch(
          "Convolve",
          WithPlanes(GroupPerBlock(out.size, kConvolutionSide, kGroupSize), out.planes / cpu::Layer::kChannelGroup),
          InputsOf(stream, layer, layers, out.size).data, layer.inputs, out.width(), out.height(),
          stream.Upload(layer.weights), stream.Upload(layer.biases), stream.Upload(layer.shifts), out.data);
    }
    layers.push_back(out);
  }
  Image maps = NewImage(stream, rgb.size, 1, network.Outputs());
  stream.Launch("UnfoldImage", WithPlanes(ItemPerPixel(maps.size), maps.planes), layers.back().data, domain, maps.data,
                maps.width());
  for (const Rect& area : glass)
    stream.Launch("ClearArea", WithPlanes(ItemPerPixel(area.size()), maps.planes), area, maps.data, maps.width(),
                  maps.height());
  return maps;
}

}  // namespace slidemill::gpu
