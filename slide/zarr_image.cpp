#include "slide/zarr_image.h"

#include "core/channel_names.h"
#include "core/url.h"
#include "slide/composite.h"
#include "slide/label_formats.h"
#include "slide/metadata.h"
#include "slide/zarr_array.h"

namespace slidemill {
namespace {

// Version 0.5 has them under "ome".
Json AttributesOf(const std::string& folder) {
  const std::optional<Json> group = ReadZarrMetadata(folder, "zarr.json");
  const Json attributes =
      group ? group->value("attributes", Json::object()) : ReadZarrMetadata(folder, ".zattrs").value_or(Json::object());
  return attributes.value("ome", attributes);
}

std::string MemberOf(const std::string& folder, const std::string& name) {
  if (name.starts_with('/') || name.find("..") != std::string::npos)
    throw SlideError("the OME-Zarr names a part outside itself");
  return NameWithin(folder, name);
}

// The levels of one image, and the meaning of their axes.
struct Multiscale {
  Multiscale(std::string folder, std::optional<int> series) try {
    attributes = AttributesOf(folder);
    if (attributes.contains("bioformats2raw.layout")) {
      folder = NameWithin(folder, std::to_string(series.value_or(0)));
      attributes = AttributesOf(folder);
      if (!attributes.contains("multiscales")) throw SlideError("there is no series {}", series.value_or(0));
    }
    if (attributes.contains("plate") || attributes.contains("well"))
      throw SlideError("it is a plate or a well; name one of its images, such as PLATE.zarr/A/1/0");
    if (attributes.contains("multiscales")) {
      ReadLevels(folder, attributes.at("multiscales").at(0));
    } else {
      levels.emplace_back(folder);
    }
    const size_t rank = levels[0].shape().size();
    if (axes.empty())
      axes = std::string(rank == 3 ? "cyx" : "tczyx").substr(rank == 3 ? 0 : 5 - std::min<size_t>(rank, 5));
    if (axes.size() != rank || !axes.ends_with("yx")) throw SlideError("the image's last two axes must be y and x");
  } catch (const Json::exception& error) {
    throw SlideError("the metadata of the OME-Zarr is damaged: {}", error.what());
  }

  void ReadLevels(const std::string& folder, const Json& multiscale) {
    constexpr size_t kMostLevels = 32;
    for (const Json& dataset : multiscale.at("datasets")) {
      ZarrArray level(MemberOf(folder, dataset.at("path")));
      const bool fits = levels.empty() || (level.grid().image.width < levels.back().grid().image.width &&
                                           level.bits() == levels[0].bits() &&
                                           std::ranges::equal(OtherSidesOf(level), OtherSidesOf(levels[0])));
      if (!fits || levels.size() == kMostLevels) break;
      levels.push_back(std::move(level));
    }
    std::vector<double> microns;
    for (const Json& axis : multiscale.value("axes", Json::array())) {
      const Json described = axis.is_string() ? Json{{"name", axis}} : axis;
      axes += described.value("type", "") == "channel" ? 'c'
                                                       : Lowercase(described.at("name").get<std::string>()).c_str()[0];
      microns.push_back(MicronsInZarrUnit(described.value("unit", "")));
    }
    for (const Json* owner : {&multiscale.at("datasets").at(0), &multiscale}) {
      for (const Json& change : owner->value("coordinateTransformations", Json::array())) {
        for (size_t axis = 0; change.contains("scale") && axis < microns.size(); ++axis)
          microns[axis] *= change.at("scale").at(axis).get<double>();
      }
    }
    if (microns.size() >= 2) scale = ScaleOf(microns.back(), microns[microns.size() - 2], "OME-Zarr");
  }

  static std::span<const int64_t> OtherSidesOf(const ZarrArray& array) {
    return std::span(array.shape()).first(array.shape().size() - 2);
  }

  static double MicronsInZarrUnit(const std::string& unit) {
    static const std::map<std::string, const char*> kSymbols{
        {"micrometer", "um"}, {"nanometer", "nm"}, {"millimeter", "mm"}, {"centimeter", "cm"}, {"meter", "m"}};
    return MicronsPer(kSymbols.contains(unit) ? kSymbols.at(unit) : unit);
  }

  int CountAlong(char axis) const {
    return axes.find(axis) != std::string::npos ? static_cast<int>(levels[0].shape()[axes.find(axis)]) : 1;
  }

  ZarrArray::Index PlaneAt(const std::map<char, int>& places) const {
    ZarrArray::Index plane;
    for (const char axis : axes.substr(0, axes.size() - 2))
      plane.push_back(places.contains(axis) ? places.at(axis) : 0);
    return plane;
  }

  Json attributes;
  std::vector<ZarrArray> levels;
  std::string axes;  // a letter for each
  std::optional<RecordedScale> scale;
};

class ZarrChannels final : public ChannelSource {
 public:
  ZarrChannels(Multiscale image, const PlaneChoice& choice) : image_(std::move(image)) {
    const ZarrArray& base = image_.levels[0];
    bits_ = base.bits();
    if (base.kind() != 'u' || bits_ > 16)
      throw SlideError("channels must be unsigned whole numbers of 8 or 16 bits; convert the image");
    if (image_.CountAlong('c') > int{kMostChannels})
      throw SlideError("the image has more channels than the limit of {}", kMostChannels);
    info_ = {.format = "ome-zarr", .codec = base.CodecName(), .scale = image_.scale};
    for (const ZarrArray& level : image_.levels) info_.levels.push_back({level.grid().image, level.grid().cell});
    std::tie(z_plane_, time_point_) = ChoosePlane(choice, image_.CountAlong('z'), image_.CountAlong('t'));
    channels_.resize(image_.CountAlong('c'));
    for (size_t i = 0; i < channels_.size(); ++i)
      channels_[i] = {TextOfChannel(i, "label"), ParseHexColor(TextOfChannel(i, "color"))};
    if (bits_ == 8 && AreUnnamedColors()) channels_ = {{"red"}, {"green"}, {"blue"}};
  }

  Gray16 Read(int level, int channel, const Rect& area, Damage* damage) const override {
    return ReadByChunks(level, channel, area, damage, [&](const Rect& /*chunk*/, const Rect& part, Gray16& out) {
      image_.levels[level].ReadRows(PlaneOf(channel), part, [&](int y, const char* numbers) {
        uint16_t* to = out.Row(y - area.y0) + part.x0 - area.x0;
        if (bits_ == 8) std::copy_n(reinterpret_cast<const uint8_t*>(numbers), part.width(), to);
        if (bits_ == 16) std::copy_n(reinterpret_cast<const uint16_t*>(numbers), part.width(), to);
      });
    });
  }

  void Expect(int level, int channel, const Rect& area) const override {
    image_.levels[level].Expect(PlaneOf(channel), area);
  }

  std::vector<Rect> EmptyChunks(int channel) const override { return image_.levels[0].MissingChunks(PlaneOf(channel)); }

 private:
  ZarrArray::Index PlaneOf(int channel) const {
    return image_.PlaneAt({{'c', channel}, {'z', z_plane_}, {'t', time_point_}});
  }

  std::string TextOfChannel(size_t channel, const char* key) const {
    const Json::json_pointer place(fmt::format("/omero/channels/{}/{}", channel, key));
    return image_.attributes.contains(place) && image_.attributes.at(place).is_string() ? image_.attributes.at(place)
                                                                                        : "";
  }

  // Converters call the colours of a scan "R", "Channel 0", or nothing.
  bool AreUnnamedColors() const {
    const auto is_like = [](const Channel& channel, const char* initial) {
      const std::string name = Lowercase(channel.name);
      return name.empty() || name == initial || name.starts_with("channel");
    };
    return std::ranges::equal(channels_, std::array{"r", "g", "b"}, is_like);
  }

  Multiscale image_;
  int z_plane_ = 0;
  int time_point_ = 0;
};

class ZarrLabels final : public LabelFile {
 public:
  explicit ZarrLabels(const Multiscale& image)
      : array_(image.levels[0]), plane_(image.PlaneAt({})), read_row_(RowReaderFor(array_.kind(), array_.bits())) {
    if (read_row_ == nullptr) throw SlideError("its numbers are of a type that is not supported");
    if (std::ranges::any_of(Multiscale::OtherSidesOf(array_), [](int64_t side) { return side > 1; }))
      throw SlideError("it has several planes; save the one that you want");
    size_ = array_.grid().image;
    band_height_ = array_.grid().cell.height;
    if (image.scale) mpp_ = image.scale->mpp_x;
  }

  std::vector<Run> Read(const Rect& wanted) const override {
    const Rect area = wanted.Intersection(Rect::Of(size_));
    if (area.empty()) return {};
    array_.Expect(plane_, area);
    const Rect cells = array_.grid().CellsUnder(area);
    std::vector<Run> pieces;
    for (int i = 0; i < cells.size().Area(); ++i) {
      const Rect part =
          array_.grid().Cell(cells.x0 + i % cells.width(), cells.y0 + i / cells.width()).Intersection(area);
      array_.ReadRows(plane_, part, [&](int y, const char* numbers) {
        read_row_(numbers, part.x0, {part.x0, y, part.x1, y + 1}, pieces);
      });
    }
    return JoinRunsOfChunks(std::move(pieces));
  }

  int64_t BytesKept(int64_t /*runs*/) const override { return 0; }

 private:
  // The chunks have come in raster order.
  static std::vector<Run> JoinRunsOfChunks(std::vector<Run> pieces) {
    std::ranges::stable_sort(pieces, {}, &Run::y);
    std::vector<Run> runs;
    for (const Run& piece : pieces) {
      const bool goes_on = !runs.empty() && runs.back() == Run{piece.y, runs.back().x0, piece.x0, piece.label};
      if (!goes_on) runs.push_back(piece);
      runs.back().x1 = piece.x1;
    }
    return runs;
  }

  ZarrArray array_;
  ZarrArray::Index plane_;
  RowReader read_row_;
};

// It is the folder itself, unless that is an image with labels.
std::string FolderOfLabels(const std::string& folder) try {
  const std::string group = NameWithin(folder, "labels");
  const Json names = AttributesOf(group).value("labels", Json::array());
  if (names.size() > 1)
    throw SlideError("it has the labels {}; name one, as in IMAGE.zarr/labels/NAME", Trim(Dump(names, -1)));
  return names.empty() ? folder : MemberOf(group, names.at(0));
} catch (const Json::exception& error) {
  throw SlideError("the metadata of the OME-Zarr is damaged: {}", error.what());
}

using ChunkPlaces = std::vector<std::pair<ZarrArray::Index, Rect>>;

// Of the metadata, and of up to so many bytes from the middle of each chunk. A chunk that cannot be found in its shard
// is left for the tiles to report.
uint64_t HashOfChunks(const Multiscale& image, const ChunkPlaces& places, size_t bytes) {
  const ZarrArray& array = image.levels[0];
  for (const auto& [plane, chunk] : places) array.Expect(plane, chunk);
  Hasher hasher;
  hasher.Add(Dump({array.shape(), image.attributes}));
  for (const auto& [plane, chunk] : places) {
    try {
      hasher.Add(array.StoredBytes(plane, chunk.origin(), bytes).value_or(""));
    } catch (const ReadError&) {
      throw;
    } catch (const SlideError&) {
      continue;
    }
  }
  return hasher.Value();
}

}  // namespace

bool IsZarr(const Path& path) {
  if (IsUrl(path.native())) {
    const std::string name = Lowercase(WithoutSecrets(path.native())) + "/";
    return name.find(".zarr/") != std::string::npos;
  }
  std::error_code absent;
  const auto holds = [&](const char* name) { return std::filesystem::exists(path / name, absent); };
  return std::filesystem::is_directory(path, absent) &&
         std::ranges::any_of(std::array{"zarr.json", ".zgroup", ".zarray"}, holds);
}

std::unique_ptr<ChannelSource> OpenZarrChannels(const Path& path, std::optional<int> series,
                                                const PlaneChoice& choice) {
  return std::make_unique<ZarrChannels>(Multiscale(path, series), choice);
}

std::unique_ptr<Slide> OpenZarrAsColors(const Path& path, std::optional<int> series) {
  const std::shared_ptr<const ChannelSource> source = OpenChannels(path, series, {.z_plane = 0, .time_point = 0});
  if (source->z_planes() > 1 || source->time_points() > 1 || source->bits() > 8 ||
      !(source->IsColorImage() || source->channels().size() == 1)) {
    throw SlideError(
        "it is not one plane of 8-bit grey, or of red, green and blue, as a pipeline for colours needs; use "
        "cells-fluorescence or measure-channels");
  }
  std::vector<ChannelDisplay> displays = UsualDisplays(*source);
  for (ChannelDisplay& display : displays) display.range = {0, 255};
  return Compose(source, displays);
}

std::unique_ptr<LabelFile> OpenZarrLabels(const Path& path) {
  return std::make_unique<ZarrLabels>(Multiscale(FolderOfLabels(path), std::nullopt));
}

std::string FingerprintOfZarr(const Path& path, uint64_t samples, bool is_of_labels) {
  constexpr int kChunksOfPlane = 3;
  constexpr int kMostPlanes = 1024;
  const Multiscale image(is_of_labels ? FolderOfLabels(path) : path.string(), std::nullopt);
  const ZarrArray& array = image.levels[0];
  const int64_t chunks = array.grid().count();
  const int channels = image.CountAlong('c');
  const int64_t count = std::min(static_cast<int64_t>(samples / 4), chunks * channels);
  ChunkPlaces places;
  for (int64_t i = 0; i < count; ++i) {
    places.emplace_back(image.PlaneAt({{'c', static_cast<int>(i % channels)}}),
                        array.grid().Cell(static_cast<int>(i * chunks / count)));
  }
  std::string whole = fmt::format("zarr:{:016x}", HashOfChunks(image, places, SIZE_MAX));

  // Any one plane may have been written again, and so each gives a few chunks from across the image's middle.
  const int depth = image.CountAlong('z');
  const double planes = 1.0 * channels * depth * image.CountAlong('t');
  if (planes == 1) return whole;
  places.clear();
  for (int plane = 0; plane < std::min<double>(planes, kMostPlanes); ++plane) {
    for (int i = 1; i <= std::min<int64_t>(kChunksOfPlane, chunks); ++i) {
      const auto along = [i](int cells) { return cells * i / (kChunksOfPlane + 1); };
      places.emplace_back(
          image.PlaneAt({{'c', plane % channels}, {'z', plane / channels % depth}, {'t', plane / channels / depth}}),
          array.grid().Cell(along(array.grid().columns()), along(array.grid().rows())));
    }
  }
  return fmt::format("{}+{:016x}", whole, HashOfChunks(image, places, 64 << 10));
}

}  // namespace slidemill
