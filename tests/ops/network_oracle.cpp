#include "ops/network/model_file.h"
#include "tests/ops/oracles.h"

namespace slidemill::test {
namespace {

Picture AtSize(const Picture& map, Size size) {
  if (map.size == size) return map;
  return Draw(size, [&](Point p) {
    if (map.size.width < size.width) return map[{p.x / 2, p.y / 2}];
    const Point q = p + p;
    return std::max({map[q], map[q + Point{1, 0}], map[q + Point{0, 1}], map[q + Point{1, 1}]});
  });
}

Picture Convolve(const cpu::Layer& layer, int channel, const Pictures& inputs) {
  return Draw(inputs[0].size, [&](Point p) {
    double sum = layer.biases[channel];
    for (int i = 0; i < 9 * layer.inputs; ++i) {
      const Point q = p + Point{i % 3 - 1, i % 9 / 3 - 1};
      if (inputs[i / 9].Contains(q)) sum += inputs[i / 9][q] * layer.weights[9 * layer.inputs * channel + i];
    }
    return std::clamp(std::floor(sum / (1 << layer.shifts[channel])), 0.0, 255.0);
  });
}

}  // namespace

Picture NetworkOracle(const Pictures& in, const Signature& step) {
  const cpu::Network network = ParseModel(*step.args.File("model")->bytes).network;
  const auto [width, height] = in[0].size;
  const Size padded{RoundUp(width, network.Stride()), RoundUp(height, network.Stride())};
  std::vector<Pictures> layers(1);
  for (int k = 0; k < 12; ++k) {
    layers[0].push_back(Draw(padded.ReducedBy(2), [&](Point p) {
      return 255 - ChannelOf(in[0].Clamped(p + p + Point{k % 2, k / 2 % 2}), k / 4);
    }));
  }
  for (const cpu::Layer& layer : std::span(network.layers).subspan(1)) {
    Pictures inputs;
    for (const int source : layer.sources) {
      for (const Picture& map : layers[source]) inputs.push_back(AtSize(map, padded.ReducedBy(1 << layer.level)));
    }
    layers.emplace_back();
    for (int channel = 0; channel < layer.channels; ++channel)
      layers.back().push_back(Convolve(layer, channel, inputs));
  }
  return Draw({width, network.Outputs() * height}, [&](Point p) {
    const int y = p.y % height;
    return layers.back()[4 * (p.y / height) + 2 * (y % 2) + p.x % 2][{p.x / 2, y / 2}];
  });
}

}  // namespace slidemill::test
