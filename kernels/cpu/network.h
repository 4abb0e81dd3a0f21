// A small convolutional network in whole numbers: 8-bit activations and weights, 32-bit sums, and a shift.
#pragma once

#include <vector>

#include "core/image.h"

namespace slidemill::cpu {

// A 3 x 3 convolution at 1 / 2^level of the resolution, over its sources' channels, with zeros beyond the edge. A finer
// source is first reduced to the largest of each 2 x 2, and a coarser one repeated.
// Each output is (bias + sum) >> shift, clamped to a byte.
struct Layer {
  static constexpr int kTaps = 9;
  static constexpr int kChannelGroup = 4;  // divides the number of channels

  int level = 1;
  std::vector<int> sources;
  int channels = 0;
  int inputs = 0;
  std::vector<int32_t> biases;
  std::vector<int32_t> shifts;
  std::vector<int8_t> weights;  // by output, input, row and column
};

// Layer 0 is the image: 255 minus its values, with channel 4c + 2dy + dx for colour c of each 2 x 2 pixels.
// The last layer is unfolded in the same way, into one map for every four channels.
struct Network {
  static constexpr int kImageChannels = 12;

  std::vector<Layer> layers;

  int Outputs() const { return layers.back().channels / 4; }
  // In pixels.
  int Reach() const;
  // The side of the coarsest layer's cells.
  int Stride() const;
  // The area on which the `wanted` pixels depend, in whole cells of the coarsest layer. If the edges of `wanted` lie on
  // that grid, the area is smaller than Reach would make it.
  Rect DomainFor(const Rect& wanted) const;
};

struct WeightsPart;

// A network with its weights in the form that the convolutions read. Making one costs as much as a small image does.
class ReadyNetwork {
 public:
  explicit ReadyNetwork(Network network);
  ~ReadyNetwork();

  const Network& network() const { return network_; }
  // Writes the `wanted` area of the maps, which have the image's size. The layers cover `domain`, whose sides are
  // multiples of the stride. The image lies at (0, 0), and its edge repeats.
  void Run(const Rgb& image, const Rect& domain, const Rect& wanted, Maps& maps) const;

 private:
  Network network_;
  std::vector<std::vector<WeightsPart>> weights_;  // by layer
};

}  // namespace slidemill::cpu
