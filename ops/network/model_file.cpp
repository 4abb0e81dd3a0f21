#include "ops/network/model_file.h"

#include <libdeflate.h>

#include <cstring>

#include "core/encoding.h"
#include "core/error.h"

namespace slidemill {
namespace {

constexpr std::string_view kMagic = "SMILLNET";
constexpr int kFirstVersionWithClasses = 2;
constexpr int kFirstVersionWithOffsets = 3;
constexpr int kLatestVersion = 3;

constexpr int kMostClasses = 16;
constexpr int kLongestName = 100;  // in bytes

// With these, no sum can overflow.
constexpr int kMostLayers = 64;
constexpr int kMostChannels = 256;
constexpr int kDeepestLevel = 5;
constexpr int kLargestBias = 1 << 30;

template <class T>
std::vector<T> Take(std::string_view& bytes, size_t count) {
  if (bytes.size() < count * sizeof(T)) throw UsageError("it ends before its last layer or class does");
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

std::vector<ObjectClass> TakeClasses(std::string_view& bytes) {
  const uint32_t count = Take<uint32_t>(bytes, 1)[0];
  if (count > kMostClasses) throw UsageError("it has {} classes, over the limit of {}", count, kMostClasses);
  std::vector<ObjectClass> classes;
  while (classes.size() < count) {
    const std::vector<uint8_t> head = Take<uint8_t>(bytes, 4);
    const std::vector<char> letters = Take<char>(bytes, head[3]);
    const std::string name(letters.begin(), letters.end());
    if (name.empty() || name.size() > kLongestName || !IsUtf8(name) ||
        std::ranges::count(classes, name, &ObjectClass::name) > 0) {
      throw UsageError("its class {} needs a name of its own, of 1 to {} bytes of UTF-8", classes.size() + 1,
                       kLongestName);
    }
    classes.push_back({name, {head[0], head[1], head[2]}});
  }
  return classes;
}

}  // namespace

Model ParseModel(std::string_view bytes) {
  if (!bytes.starts_with(kMagic))
    throw UsageError("it is not a model file of slidemill; training/train.py makes those");
  std::string_view rest = bytes.substr(kMagic.size());
  const std::vector<uint32_t> head = Take<uint32_t>(rest, 2);
  if (head[0] < 1 || head[0] > kLatestVersion)
    throw UsageError("it has format version {}, and this program reads versions 1 to {}", head[0], kLatestVersion);
  std::string_view tail = bytes.substr(bytes.size() - sizeof(uint32_t));
  if (Take<uint32_t>(tail, 1)[0] != libdeflate_crc32(0, bytes.data(), bytes.size() - sizeof(uint32_t))) {
    throw UsageError("it is damaged or cut short, since its checksum is wrong");
  }
  if (head[1] < 1 || head[1] > kMostLayers) throw UsageError("it has {} layers, not 1 to {}", head[1], kMostLayers);

  Model model{{{{.channels = cpu::Network::kImageChannels}}}};
  std::vector<cpu::Layer>& layers = model.network.layers;
  while (layers.size() <= head[1]) layers.push_back(TakeLayer(rest, layers));
  if (head[0] >= kFirstVersionWithClasses) model.classes = TakeClasses(rest);
  if (head[0] >= kFirstVersionWithOffsets) {
    const std::vector<uint32_t> flags = Take<uint32_t>(rest, 2);
    if (std::ranges::max(flags) > 1) throw UsageError("its kind of image and its flag of epithelium must be 0 or 1");
    model.imaging = Imaging{flags[0]};
    model.layout = {.has_offsets = true, .has_epithelium = flags[1] == 1};
  }
  if (rest.size() != sizeof(uint32_t)) throw UsageError("its size does not fit its layers");
  const int maps = model.layout.FirstClass() + static_cast<int>(model.classes.size());
  if (layers.back().level != 1 || model.network.Outputs() != maps) {
    throw UsageError("its last layer must give {} maps: {} channels at level 1", maps, 4 * maps);
  }
  return model;
}

}  // namespace slidemill
