#include "input/tiff/ome_xml.h"

#include <pugixml.hpp>
#include <ranges>

#include "core/text.h"
#include "core/url.h"
#include "input/formats.h"
#include "input/xml_names.h"

namespace slidemill {
namespace {

constexpr int kFarthestPage = 1'000'000'000;

int CountOf(pugi::xml_node node, const char* attribute, int if_absent) {
  return CountIn(node.attribute(attribute).value(), if_absent);
}

pugi::xml_node PixelsOf(pugi::xml_node image) { return ChildNamed(image, "Pixels"); }

class OmeDocument {
 public:
  OmeDocument(std::string_view description, Path file) : file_(std::move(file)) {
    constexpr size_t kLargestCompanion = 64 << 20;
    own_uuid_ = Load(description).attribute("UUID").value();
    for (const pugi::xml_node pointer : ChildrenNamed(root_, "BinaryOnly"))
      companion_ = Beside(pointer.attribute("MetadataFile").value());
    if (!companion_.empty()) {
      if (!IsOccupied(companion_))
        throw SlideError("its metadata is in the companion file {}, which is not beside it",
                         companion_.filename().string());
      const InputFile companion(companion_);
      Load(IsTiff(companion.ReadAt(0, 4)) ? TiffFile(companion_).Describe().description
                                          : companion.ReadAt(0, kLargestCompanion));
    }
    std::set<std::string_view> names;
    for (const pugi::xml_node image : Images()) {
      for (const pugi::xml_node block : ChildrenNamed(PixelsOf(image), "TiffData"))
        names.insert(UuidOf(block).attribute("FileName").value());
    }
    names.erase("");
    is_alone_ = names.size() < 2;
  }

  std::vector<pugi::xml_node> Images() const { return ChildrenNamed(root_, "Image"); }
  const Path& companion() const { return companion_; }

  // The name of the file with a TiffData's planes, or nothing for this one. It may have been renamed since.
  std::optional<std::string> OtherFileOf(pugi::xml_node block) const {
    const pugi::xml_node uuid = UuidOf(block);
    const std::string name = uuid.attribute("FileName").value();
    const bool is_own =
        own_uuid_.empty() ? is_alone_ || name == file_.filename() : Trim(uuid.child_value()) == own_uuid_;
    return uuid.empty() || is_own ? std::nullopt : std::optional(name);
  }

  Path Beside(const std::string& name) const {
    if (IsUrl(file_.native()))
      throw SlideError(
          "it needs other files of an OME-TIFF set, which cannot be read from a server; download them all");
    if (name.empty() || Path(name).is_absolute() || name.find("..") != std::string::npos)
      throw SlideError("it needs other files of an OME-TIFF set, but does not name them within its folder");
    return file_.parent_path() / name;
  }

 private:
  static pugi::xml_node UuidOf(pugi::xml_node block) { return ChildNamed(block, "UUID"); }

  pugi::xml_node Load(std::string_view text) {
    document_.load_buffer(text.data(), text.size());
    return root_ = document_.find_node([](pugi::xml_node node) { return IsNamed(node, "OME"); });
  }

  Path file_;
  Path companion_;
  pugi::xml_document document_;
  pugi::xml_node root_;
  std::string own_uuid_;
  bool is_alone_ = true;
};

Channel ChannelOf(pugi::xml_node node) {
  const auto bits = static_cast<uint32_t>(node.attribute("Color").as_llong());
  return {node.attribute("Name").as_string(node.attribute("Fluor").value()),
          Color{static_cast<uint8_t>(bits >> 24), static_cast<uint8_t>(bits >> 16), static_cast<uint8_t>(bits >> 8)}};
}

bool IsFluorescent(pugi::xml_node channel) {
  const auto text = [&](const char* attribute) { return Lowercase(channel.attribute(attribute).value()); };
  const bool has_dye = !text("Fluor").empty() && text("Fluor").find("brightfield") == std::string::npos;
  return has_dye || !text("ExcitationWavelength").empty() || text("ContrastMethod") == "fluorescence" ||
         text("IlluminationType") == "epifluorescence";
}

void ReadChannels(const std::vector<pugi::xml_node>& channels, TiffMetadata& image) {
  constexpr size_t kLongestName = 40;
  if (channels.size() != 3) return;
  if (std::ranges::none_of(channels, IsFluorescent)) {
    image.rgb_places = PlacesOfColors({ChannelOf(channels[0]), ChannelOf(channels[1]), ChannelOf(channels[2])});
    if (image.rgb_places) return;
  }
  std::vector<std::string> names;
  for (const pugi::xml_node channel : channels) {
    const std::string_view name = channel.attribute("Name").as_string(channel.attribute("Fluor").as_string("unnamed"));
    names.emplace_back(name.substr(0, kLongestName));
  }
  image.dyes = Join(names, ", ");
}

// Without any TiffData, the planes follow those of the image before, from `next_page` on.
std::vector<int> PagesOf(pugi::xml_node pixels, const OmeDocument& document, int next_page) {
  const std::vector<pugi::xml_node> blocks = ChildrenNamed(pixels, "TiffData");
  if (blocks.empty()) return {next_page, next_page + 1, next_page + 2};
  std::array<int, 3> pages{-1, -1, -1};
  for (const pugi::xml_node block : blocks) {
    if (document.OtherFileOf(block)) continue;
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

// Planes that follow each other in one file.
struct PlaneBlock {
  double first_plane;
  double count;
  double first_page;
  Path file;  // if it is another
};

std::vector<PlaneBlock> BlocksOf(pugi::xml_node pixels, const PlaneOrder& order, const OmeDocument& document,
                                 double next_page) {
  const std::vector<pugi::xml_node> nodes = ChildrenNamed(pixels, "TiffData");
  if (nodes.empty()) return {{0, order.Count(), next_page}};
  std::vector<PlaneBlock> blocks;
  for (const pugi::xml_node node : nodes) {
    const std::optional<std::string> other = document.OtherFileOf(node);
    blocks.push_back(
        {order.NumberOf(
             {{'C', CountOf(node, "FirstC", 0)}, {'Z', CountOf(node, "FirstZ", 0)}, {'T', CountOf(node, "FirstT", 0)}}),
         1.0 * CountOf(node, "PlaneCount", node.attribute("IFD").empty() ? kFarthestPage : 1),
         1.0 * CountOf(node, "IFD", 0), other ? document.Beside(*other) : Path()});
  }
  return blocks;
}

}  // namespace

ChannelLayout ReadOmeChannels(std::string_view description, const Path& file, int image, int samples) {
  const OmeDocument document(description, file);
  const std::vector<pugi::xml_node> images = document.Images();
  if (image >= std::ssize(images)) throw SlideError("the file's OME-XML is damaged");
  double next_page = 0;
  for (int earlier = 0; earlier < image; ++earlier) next_page += PlaneOrder(PixelsOf(images[earlier]), samples).Count();
  const pugi::xml_node pixels = PixelsOf(images[image]);
  const PlaneOrder order(pixels, samples);
  const size_t count = size_t{1} * order.counts.at('C') * samples;
  ChannelSource::CheckCountOfChannels(static_cast<double>(count));
  std::vector<Channel> channels(count);
  if (const auto nodes = ChildrenNamed(pixels, "Channel"); nodes.size() == count)
    std::ranges::transform(nodes, channels.begin(), ChannelOf);
  const auto page_of = [order, blocks = BlocksOf(pixels, order, document, next_page)](int page, int z_plane,
                                                                                      int time_point) {
    const double plane = order.NumberOf({{'C', page}, {'Z', z_plane}, {'T', time_point}});
    for (const auto& [first_plane, planes, first_page, other] : blocks) {
      if (plane >= first_plane && plane < first_plane + planes)
        return PageInFile{static_cast<int>(std::min<double>(first_page + plane - first_plane, kFarthestPage)), other};
    }
    throw SlideError("the OME-XML does not say where channel {} is; export the image again", page);
  };
  return {[=](int /*time_point*/) { return channels; }, order.counts.at('Z'), order.counts.at('T'), page_of};
}

std::set<Path> OtherFilesOfOmeSet(const Path& file) {
  if (IsUrl(file.native()) || Lowercase(file.stem().extension().string()) != ".ome" ||
      !IsTiff(InputFile(file).ReadAt(0, 4)))
    return {};
  const OmeDocument document(TiffFile(file).Describe().description, file);
  std::set<Path> files;
  if (!document.companion().empty()) files.insert(document.companion());
  for (const pugi::xml_node image : document.Images()) {
    std::set<std::optional<std::string>> names;
    for (const pugi::xml_node block : ChildrenNamed(PixelsOf(image), "TiffData"))
      names.insert(document.OtherFileOf(block));
    if (names.erase(std::nullopt) == 0) continue;
    for (const std::optional<std::string>& name : names) files.insert(document.Beside(name.value_or("")));
  }
  return files;
}

std::vector<TiffMetadata> ReadOmeXml(std::string_view description, const Path& file) {
  if (description.find("<OME") == std::string::npos && description.find(":OME") == std::string::npos) return {};
  const OmeDocument document(description, file);
  std::vector<TiffMetadata> images;
  int next_page = 0;
  for (const pugi::xml_node node : document.Images()) {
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
                       .pages = PagesOf(pixels, document, next_page)};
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
