#include "slide/ome_xml.h"

#include <cctype>
#include <pugixml.hpp>
#include <ranges>

#include "core/text.h"

namespace slidemill {
namespace {

constexpr int kFarthestPage = 1'000'000'000;

// Whatever the prefix of its namespace.
bool IsNamed(pugi::xml_node node, std::string_view wanted) {
  const std::string_view name = node.name();
  return name.substr(name.rfind(':') + 1) == wanted;
}

std::vector<pugi::xml_node> ChildrenNamed(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> children;
  std::ranges::copy_if(parent.children(), std::back_inserter(children),
                       [&](pugi::xml_node child) { return IsNamed(child, name); });
  return children;
}

int CountOf(pugi::xml_node node, const char* attribute, int if_absent) {
  return CountIn(node.attribute(attribute).value(), if_absent);
}

// The lower-case letters of a channel's name, less the word "channel".
std::string StemOfName(pugi::xml_node channel) {
  std::string stem = Lowercase(channel.attribute("Name").value());
  std::erase_if(stem, [](unsigned char letter) { return std::isalpha(letter) == 0; });
  if (const size_t word = stem.find("channel"); word != std::string::npos) stem.erase(word, 7);
  return stem;
}

bool IsUnnamed(pugi::xml_node channel) {
  constexpr std::array<std::string_view, 9> kStems{"",    "c",  "ch",          "chan",         "band",
                                                   "rgb", "bf", "brightfield", "tlbrightfield"};
  return std::ranges::count(kStems, StemOfName(channel)) > 0;
}

bool IsFluorescent(pugi::xml_node channel) {
  const auto text = [&](const char* attribute) { return Lowercase(channel.attribute(attribute).value()); };
  const bool has_dye = !text("Fluor").empty() && text("Fluor").find("brightfield") == std::string::npos;
  return has_dye || !text("ExcitationWavelength").empty() || text("ContrastMethod") == "fluorescence" ||
         text("IlluminationType") == "epifluorescence";
}

// An unnamed channel is known by the colour in which viewers show it, which is red, green, blue and alpha in 32 bits.
std::optional<std::array<int, 3>> PlacesOfColors(const std::vector<pugi::xml_node>& channels) {
  constexpr std::array<std::string_view, 3> kNames{"red", "green", "blue"};
  std::array<int, 3> places{};
  for (int c = 0; c < 3; ++c) {
    const auto found = std::ranges::find_if(channels, [&](pugi::xml_node channel) {
      if (IsUnnamed(channel)) return (channel.attribute("Color").as_llong() >> 8 & 0xffffff) == 0xff0000 >> 8 * c;
      return StemOfName(channel) == kNames[c] || StemOfName(channel) == kNames[c].substr(0, 1);
    });
    if (found == channels.end()) return std::nullopt;
    places[c] = static_cast<int>(found - channels.begin());
  }
  return places;
}

void ReadChannels(const std::vector<pugi::xml_node>& channels, TiffMetadata& image) {
  constexpr size_t kLongestName = 40;
  if (channels.size() != 3) return;
  if (std::ranges::none_of(channels, IsFluorescent)) {
    image.rgb_places = PlacesOfColors(channels);
    if (image.rgb_places || std::ranges::all_of(channels, IsUnnamed)) return;
  }
  std::vector<std::string> names;
  for (const pugi::xml_node channel : channels) {
    const std::string_view name = channel.attribute("Name").as_string(channel.attribute("Fluor").as_string("unnamed"));
    names.emplace_back(name.substr(0, kLongestName));
  }
  image.dyes = Join(names, ", ");
}

// Without any TiffData, the planes follow those of the image before, from `next_page` on.
std::vector<int> PagesOf(pugi::xml_node pixels, std::string_view own_uuid, int next_page) {
  const std::vector<pugi::xml_node> blocks = ChildrenNamed(pixels, "TiffData");
  if (blocks.empty()) return {next_page, next_page + 1, next_page + 2};
  std::array<int, 3> pages{-1, -1, -1};
  for (const pugi::xml_node block : blocks) {
    const std::vector<pugi::xml_node> file = ChildrenNamed(block, "UUID");
    if (!file.empty() && !own_uuid.empty() && Trim(file[0].child_value()) != own_uuid) continue;
    const int first = CountOf(block, "FirstC", 0);
    const int count = CountOf(block, "PlaneCount", block.attribute("IFD").empty() ? 3 : 1);
    for (int c = first; c < std::min(first + count, 3); ++c) {
      if (pages[c] < 0) pages[c] = CountOf(block, "IFD", 0) + c - first;
    }
  }
  return {pages.begin(), std::ranges::find(pages, -1)};
}

int CountPlanes(const TiffMetadata& image, const std::vector<pugi::xml_node>& channels) {
  const int samples = channels.empty() ? 1 : std::max(CountOf(channels[0], "SamplesPerPixel", 1), 1);
  const double planes = 1.0 * image.z_planes * image.time_points * std::max(image.channels / samples, 1);
  return static_cast<int>(std::min<double>(planes, kFarthestPage));
}

// The planes of one image, numbered in its DimensionOrder.
struct PlaneOrder {
  PlaneOrder(pugi::xml_node pixels, int samples)
      : order(pixels.attribute("DimensionOrder").as_string("XYCZT")),
        counts{{'C', std::max(CountOf(pixels, "SizeC", 1) / samples, 1)},
               {'Z', CountOf(pixels, "SizeZ", 1)},
               {'T', CountOf(pixels, "SizeT", 1)}} {}

  double NumberOf(const std::map<char, int>& places) const {
    double number = 0;
    for (const char axis : order | std::views::reverse) {
      if (counts.contains(axis)) number = number * counts.at(axis) + places.at(axis);
    }
    return number;
  }
  double Count() const { return 1.0 * counts.at('C') * counts.at('Z') * counts.at('T'); }

  std::string order;
  std::map<char, int> counts;
};

// Planes that follow each other in this file.
struct PlaneBlock {
  double first_plane;
  double count;
  double first_page;
};

std::vector<PlaneBlock> BlocksOf(pugi::xml_node pixels, const PlaneOrder& order, std::string_view own_uuid,
                                 double next_page) {
  const std::vector<pugi::xml_node> nodes = ChildrenNamed(pixels, "TiffData");
  if (nodes.empty()) return {{0, order.Count(), next_page}};
  std::vector<PlaneBlock> blocks;
  for (const pugi::xml_node node : nodes) {
    const std::vector<pugi::xml_node> file = ChildrenNamed(node, "UUID");
    if (!file.empty() && !own_uuid.empty() && Trim(file[0].child_value()) != own_uuid) continue;
    blocks.push_back(
        {order.NumberOf(
             {{'C', CountOf(node, "FirstC", 0)}, {'Z', CountOf(node, "FirstZ", 0)}, {'T', CountOf(node, "FirstT", 0)}}),
         1.0 * CountOf(node, "PlaneCount", node.attribute("IFD").empty() ? kFarthestPage : 1),
         1.0 * CountOf(node, "IFD", 0)});
  }
  return blocks;
}

std::vector<Channel> ChannelsOf(pugi::xml_node pixels, size_t count) {
  std::vector<Channel> channels(count);
  const std::vector<pugi::xml_node> nodes = ChildrenNamed(pixels, "Channel");
  for (size_t i = 0; i < count && nodes.size() == count; ++i) {
    channels[i].name = nodes[i].attribute("Name").as_string(nodes[i].attribute("Fluor").value());
    const auto bits = static_cast<uint32_t>(nodes[i].attribute("Color").as_llong());
    channels[i].color = {static_cast<uint8_t>(bits >> 24), static_cast<uint8_t>(bits >> 16),
                         static_cast<uint8_t>(bits >> 8)};
  }
  return channels;
}

pugi::xml_node PixelsOf(pugi::xml_node image) {
  return image.find_child([](pugi::xml_node child) { return IsNamed(child, "Pixels"); });
}

}  // namespace

ChannelLayout ReadOmeChannels(std::string_view description, int image, int samples) {
  pugi::xml_document document;
  document.load_buffer(description.data(), description.size());
  const pugi::xml_node root = document.find_node([](pugi::xml_node node) { return IsNamed(node, "OME"); });
  const std::vector<pugi::xml_node> images = ChildrenNamed(root, "Image");
  if (image >= std::ssize(images)) throw SlideError("the file's OME-XML is damaged");
  double next_page = 0;
  for (int earlier = 0; earlier < image; ++earlier) next_page += PlaneOrder(PixelsOf(images[earlier]), samples).Count();
  const pugi::xml_node pixels = PixelsOf(images[image]);
  const PlaneOrder order(pixels, samples);
  const size_t count = size_t{1} * order.counts.at('C') * samples;
  if (count > ChannelSource::kMostChannels)
    throw SlideError("the file has more channels than the limit of {}", ChannelSource::kMostChannels);
  const auto page_of = [order, blocks = BlocksOf(pixels, order, root.attribute("UUID").value(), next_page)](
                           int page, int z_plane, int time_point) {
    const double plane = order.NumberOf({{'C', page}, {'Z', z_plane}, {'T', time_point}});
    for (const auto& [first_plane, planes, first_page] : blocks) {
      if (plane >= first_plane && plane < first_plane + planes)
        return static_cast<int>(std::min<double>(first_page + plane - first_plane, kFarthestPage));
    }
    throw SlideError("some of the channels are in other files of an OME-TIFF set; save them as one file");
  };
  return {ChannelsOf(pixels, count), order.counts.at('Z'), order.counts.at('T'), page_of};
}

std::vector<TiffMetadata> ReadOmeXml(std::string_view description) {
  if (description.find("<OME") == std::string::npos && description.find(":OME") == std::string::npos) return {};
  pugi::xml_document document;
  document.load_buffer(description.data(), description.size());
  const pugi::xml_node root = document.find_node([](pugi::xml_node node) { return IsNamed(node, "OME"); });
  std::vector<TiffMetadata> images;
  int next_page = 0;
  for (const pugi::xml_node node : ChildrenNamed(root, "Image")) {
    const pugi::xml_node pixels = PixelsOf(node);
    const auto mpp = [&](const std::string& attribute) {
      return ParseLocalNumber(pixels.attribute(attribute.c_str()).value()).value_or(0) *
             MicronsPer(pixels.attribute((attribute + "Unit").c_str()).as_string("um"));
    };
    TiffMetadata image{.format = "ome-tiff",
                       .scale = ScaleOf(mpp("PhysicalSizeX"), mpp("PhysicalSizeY"), "OME-XML"),
                       .channels = CountOf(pixels, "SizeC", 0),
                       .z_planes = CountOf(pixels, "SizeZ", 1),
                       .time_points = CountOf(pixels, "SizeT", 1),
                       .name = node.attribute("Name").value(),
                       .significant_bits = CountOf(pixels, "SignificantBits", 0),
                       .pages = PagesOf(pixels, root.attribute("UUID").value(), next_page)};
    const std::vector<pugi::xml_node> channels = ChildrenNamed(pixels, "Channel");
    ReadChannels(channels, image);
    next_page = std::min(next_page + CountPlanes(image, channels), kFarthestPage);
    images.push_back(std::move(image));
  }
  // The file's own first page is then all that is certain. It may be one channel of a set of files.
  const auto is_elsewhere = [](const TiffMetadata& image) { return image.pages.empty(); };
  if (images.empty()) images.push_back({.format = "ome-tiff"});
  if (std::ranges::all_of(images, is_elsewhere)) images[0].pages = {0, 1, 2};
  return images;
}

}  // namespace slidemill
