#include "ops/network/model_file.h"

#include <libdeflate.h>

#include <cstring>

#include "core/error.h"

namespace slidemill {
namespace {

constexpr std::string_view kMagic = "SMILLNET";
constexpr int kVersion = 1;

// With these, no sum can overflow.
constexpr int kMostLayers = 64;
constexpr int kMostChannels = 256;
constexpr int kDeepestLevel = 5;
constexpr int kLargestBias = 1 << 30;

template <class T>
std::vector<T> Take(std::string_view& bytes, size_t count) {
  if (bytes.size() < count * sizeof(T)) throw UsageError("it ends before its last layer does");
  std::vector<T> items(count);
  std::memcpy(items.data(), bytes.data(), count * sizeof(T));
  bytes.remove_prefix(count * sizeof(T));
  return items;
}

cpu::Layer TakeLayer(std::string_view& bytes, const std::vector<cpu::Layer>& earlier) {
  const auto require = [&](bool holds, const char* otherwise) {
    if (!holds) throw UsageError("its layer {} {}", earlier.size(), otherwise);
  };
  const std::vector<int32_t> head = Take<int32_t>(bytes, 4);
  cpu::Layer layer{.level = head[0], .sources = {head[1]}, .channels = head[3]};
  if (head[2] != -1) layer.sources.push_back(head[2]);
  require(layer.level >= 1 && layer.level <= kDeepestLevel, "has a level outside 1 to 5");
  require(layer.channels > 0 && layer.channels <= kMostChannels && layer.channels % cpu::Layer::kChannelGroup == 0,
          "needs a multiple of 4 channels, up to 256");
  for (const int source : layer.sources) {
    require(source >= 0 && source < std::ssize(earlier), "reads a layer that does not come before it");
    require(std::abs(earlier[source].level - layer.level) <= 1, "reads a layer that is more than one level away");
    layer.inputs += earlier[source].channels;
  }
  layer.biases = Take<int32_t>(bytes, layer.channels);
  layer.shifts = Take<int32_t>(bytes, layer.channels);
  layer.weights = Take<int8_t>(bytes, layer.channels * layer.inputs * cpu::Layer::kTaps);
  require(std::ranges::min(layer.biases) >= -kLargestBias && std::ranges::max(layer.biases) <= kLargestBias,
          "has a bias beyond 2^30");
  require(std::ranges::min(layer.shifts) >= 0 && std::ranges::max(layer.shifts) <= 30, "has a shift outside 0 to 30");
  return layer;
}

}  // namespace

cpu::Network ParseModel(std::string_view bytes) {
  if (!bytes.starts_with(kMagic))
    throw UsageError("it is not a model file of slidemill; training/train.py makes those");
  std::string_view rest = bytes.substr(kMagic.size());
  const std::vector<uint32_t> head = Take<uint32_t>(rest, 2);
  if (head[0] != kVersion)
    throw UsageError("it has format version {}, and this program reads version {}", head[0], kVersion);
  std::string_view tail = bytes.substr(bytes.size() - sizeof(uint32_t));
  if (Take<uint32_t>(tail, 1)[0] != libdeflate_crc32(0, bytes.data(), bytes.size() - sizeof(uint32_t))) {
    throw UsageError("it is damaged or cut short, since its checksum is wrong");
  }
  if (head[1] < 1 || head[1] > kMostLayers) throw UsageError("it has {} layers, not 1 to {}", head[1], kMostLayers);

  cpu::Network network{{{.channels = cpu::Network::kImageChannels}}};
  while (network.layers.size() <= head[1]) network.layers.push_back(TakeLayer(rest, network.layers));
  if (rest.size() != sizeof(uint32_t)) throw UsageError("its size does not fit its layers");
  if (network.layers.back().level != 1 || network.layers.back().channels != cpu::Network::kImageChannels) {
    throw UsageError("its last layer must give three maps: 12 channels at level 1");
  }
  return network;
}

std::string_view BuiltInModel() {
  static constexpr char kBytes[] = ""
#include "built_in_model.inc"
      ;
  return {kBytes, sizeof kBytes - 1};
}

}  // namespace slidemill
