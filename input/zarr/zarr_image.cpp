#include "input/zarr/zarr_image.h"

#include "core/url.h"
#include "input/channels/chunked_channels.h"
#include "input/channels/composite.h"
#include "input/labels/label_formats.h"
#include "input/zarr/zarr_multiscale.h"

namespace slidemill {
namespace {

class ZarrChannels final : public ChunkedChannels {
 public:
  ZarrChannels(Multiscale image, SlideInfo info, const PlaneChoice& choice) : image_(std::move(image)) {
    SetType(image_.levels[0].type());
    info_ = std::move(info);
    info_.format = "ome-zarr";
    info_.codec = image_.levels[0].CodecName();
    info_.scale = image_.scale;
    info_.corner_um = image_.corner_um;
    for (const ZarrArray& level : image_.levels) info_.levels.push_back({level.grid().image, level.grid().cell});
    const auto [z_plane, time_points] = ChoosePlanes(choice, image_.CountAlong('z'), image_.CountAlong('t'));
    CheckCountOfChannels(static_cast<double>(time_points.size()) * image_.CountAlong('c'));
    for (const int time_point : time_points) {
      for (int channel = 0; channel < image_.CountAlong('c'); ++channel) {
        channels_.push_back({TextOfChannel(channel, "label"), ParseHexColor(TextOfChannel(channel, "color"))});
        planes_.push_back(image_.PlaneAt({{'c', channel}, {'z', z_plane}, {'t', time_point}}));
      }
    }
    const auto initial_of = [](const Channel& channel) { return Lowercase(channel.name); };
    if (std::ranges::equal(channels_, std::array{"r", "g", "b"}, {}, initial_of))
      channels_ = {{"red"}, {"green"}, {"blue"}};
  }

  void Expect(int level, int channel, const Rect& area) const override {
    image_.levels[level].Expect(planes_[channel], area);
  }

  std::vector<Rect> EmptyChunks(int channel) const override { return image_.levels[0].MissingChunks(planes_[channel]); }

 private:
  void Decode(int level, int channel, const Rect& /*chunk*/, const Rect& part, const VisitRow& visit) const override {
    image_.levels[level].ReadRows(planes_[channel], part, [&](int y, const char* numbers) { visit(y, numbers, 1); });
  }

  std::string TextOfChannel(int channel, const char* key) const {
    const Json::json_pointer place(fmt::format("/omero/channels/{}/{}", channel, key));
    return image_.attributes.contains(place) && image_.attributes.at(place).is_string() ? image_.attributes.at(place)
                                                                                        : "";
  }

  Multiscale image_;
  std::vector<ZarrArray::Index> planes_;  // by channel
};

class ZarrLabels final : public LabelFile {
 public:
  explicit ZarrLabels(const Multiscale& image)
      : array_(image.levels[0]),
        plane_(image.PlaneAt({})),
        read_row_(RowReaderFor(array_.type().kind, array_.type().bits)) {
    if (read_row_ == nullptr) throw SlideError("its numbers are of a type that is not supported");
    if (std::ranges::any_of(Multiscale::OtherSidesOf(array_), [](int64_t side) { return side > 1; }))
      throw SlideError("it has several planes; save the one that you want");
    size_ = array_.grid().image;
    band_height_ = array_.grid().cell.height;
    if (!image.scale) return;
    mpp_ = image.scale->mpp_x;
    corner_um_ = image.corner_um;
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

// The result is the folder itself, unless that is an image with labels.
std::string FolderOfLabels(const std::string& folder) try {
  const std::string group = NameWithin(folder, "labels");
  const Json names = AttributesOfZarr(group).value("labels", Json::array());
  if (names.size() > 1)
    throw SlideError("it has the labels {}; name one, as in IMAGE.zarr/labels/NAME", Trim(Dump(names, -1)));
  return names.empty() ? folder : MemberOfZarr(group, names.at(0));
} catch (const Json::exception&) {
  throw SlideError("the list of the OME-Zarr's labels is damaged");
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
  SlideInfo info;
  Multiscale image = Multiscale::Choose(path, series, info);
  return std::make_unique<ZarrChannels>(std::move(image), std::move(info), choice);
}

std::unique_ptr<Slide> OpenZarrAsColors(const Path& path, std::optional<int> series) {
  const std::shared_ptr<const ChannelSource> source = OpenChannels(path, series, {.z_plane = 0, .time_point = 0});
  const std::optional<std::array<int, 3>> places = PlacesOfColors(source->channels());
  if (source->z_planes() > 1 || source->time_points() > 1 || source->type() != SampleType() ||
      !(places || source->channels().size() == 1)) {
    throw SlideError(
        "it is not one plane of 8-bit grey, or of red, green and blue, as a pipeline for colours needs; use "
        "cells-fluorescence or measure-channels");
  }
  std::vector<ChannelDisplay> displays;
  for (int c = 0; c < 3; ++c) {
    displays.push_back({source->channels()[places ? (*places)[c] : 0].name, {}, {{0, 255}}});
    displays.back().color[c] = 255;
  }
  return Compose(source, displays, places ? kWhite : Color());
}

std::unique_ptr<LabelFile> OpenZarrLabels(const Path& path) {
  return std::make_unique<ZarrLabels>(Multiscale(FolderOfLabels(path)));
}

std::string FingerprintOfZarr(const Path& path, uint64_t samples, bool is_of_labels) {
  constexpr int kChunksOfPlane = 3;
  constexpr int kMostPlanes = 1024;
  const Multiscale image(is_of_labels ? FolderOfLabels(path) : path.string());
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
