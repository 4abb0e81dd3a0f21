// labels.ome.zarr and image.ome.zarr, in version 0.4, which the most programs read.
#include <blosc.h>

#include <cmath>

#include "core/json.h"
#include "core/parallel.h"
#include "input/slide.h"
#include "results/journal/records.h"
#include "results/writers/format.h"
#include "results/writers/label_tiles.h"

namespace slidemill {

extern const Format kImageFormat;  // NOLINT(readability-redundant-declaration): only in a unity build

namespace {

constexpr int kZarrChunkSide = 1024;
constexpr int kZarrLevelStep = 4;

void WriteWholeFile(const Path& path, std::string_view bytes) {
  MakeFolder(path.parent_path());
  AppendToFile(path, {&bytes, 1});
}

// The image's levels are in steps of 4, and each chunk has one channel.
class ZarrWriter {
 public:
  ZarrWriter(Path folder, const Scale& scale, int channels, int item_size)
      : folder_(std::move(folder)), scale_(scale), channels_(channels), item_size_(item_size) {}

  Grid AddLevel(Size size) {
    const std::string name = std::to_string(datasets_.size());
    const double side = scale_.PixelSide() * std::pow(kZarrLevelStep, datasets_.size());
    datasets_.push_back({{"path", name},
                         {"coordinateTransformations",
                          Json::array({{{"type", "scale"}, {"scale", WithChannels(1.0, {side, side})}}})}});
    const Json array{
        {"zarr_format", 2},
        {"shape", WithChannels(channels_, {size.height, size.width})},
        {"chunks", WithChannels(1, {kZarrChunkSide, kZarrChunkSide})},
        {"dtype", item_size_ == 1 ? "|u1" : "<u4"},
        {"compressor", {{"id", "blosc"}, {"cname", "zstd"}, {"clevel", 2}, {"shuffle", 1}, {"blocksize", 0}}},
        {"fill_value", 0},
        {"order", "C"},
        {"filters", nullptr},
        {"dimension_separator", "/"}};
    WriteWholeFile(folder_ / name / ".zarray", Dump(array));
    return {size, {kZarrChunkSide, kZarrChunkSide}};
  }

  // Of the last level. Any threads may call it at once.
  void WriteChunk(int channel, Point cell, const void* numbers) const {
    const size_t size = size_t{1} * kZarrChunkSide * kZarrChunkSide * item_size_;
    std::string bytes(size + BLOSC_MAX_OVERHEAD, '\0');
    const int made =
        blosc_compress_ctx(2, BLOSC_SHUFFLE, item_size_, size, numbers, bytes.data(), bytes.size(), "zstd", 0, 1);
    if (made <= 0) throw OutputError("Blosc cannot compress with zstd");
    const std::string key = fmt::format("{}/{}{}/{}", datasets_.size() - 1,
                                        channels_ > 1 ? fmt::format("{}/", channel) : "", cell.y, cell.x);
    WriteWholeFile(folder_ / key, std::string_view(bytes).substr(0, made));
  }

  void Finish(const char* name, Json attributes) const {
    Json axes = Json::array();
    if (channels_ > 1) axes.push_back({{"name", "c"}, {"type", "channel"}});
    for (const char* axis : {"y", "x"}) {
      axes.push_back({{"name", axis}, {"type", "space"}});
      if (scale_.level0_mpp) axes.back()["unit"] = "micrometer";
    }
    attributes["multiscales"].push_back({{"version", "0.4"}, {"name", name}, {"axes", axes}, {"datasets", datasets_}});
    WriteWholeFile(folder_ / ".zattrs", Dump(attributes));
    WriteWholeFile(folder_ / ".zgroup", Dump({{"zarr_format", 2}}));
  }

 private:
  template <class T>
  std::vector<T> WithChannels(T along_channels, std::vector<T> sides) const {
    if (channels_ > 1) sides.insert(sides.begin(), along_channels);
    return sides;
  }

  Path folder_;
  Scale scale_;
  int channels_;
  int item_size_;
  Json datasets_ = Json::array();
};

// Chunks without an object are left out.
void WriteLabelsAsZarr(const ExportSource& source, DraftFile& file) {
  const Scale& scale = source.objects->schema().scale;
  ZarrWriter zarr(file.AsFolder(), scale, 1, sizeof(uint32_t));
  for (int step = 1;; step *= kZarrLevelStep) {
    const Grid grid = zarr.AddLevel(scale.AnalysisSize().ReducedBy(step));
    ForEachRowOfLabelTiles(*source.objects, step, grid, [&](int row, const std::vector<std::vector<Run>>& tiles) {
      ParallelFor(grid.columns(), 1, [&](int first, int last) {
        for (int column = first; column < last; ++column) {
          if (tiles[column].empty()) continue;
          std::vector<uint32_t> ids(grid.cell.Area());
          for (const Run& run : tiles[column])
            std::fill_n(&ids[run.y * kZarrChunkSide + run.x0], run.length(), run.label);
          zarr.WriteChunk(0, {column, row}, ids.data());
        }
      });
    });
    if (grid.count() == 1) break;
  }
  zarr.Finish("labels", {{"image-label", {{"version", "0.4"}}}});
}

void CopyChunkToZarr(const Slide& image, int level, const Grid& grid, int cell, const ZarrWriter& zarr) {
  const Rect area = grid.Cell(cell);
  const Rgb colors = ReadReduced(image, level, 1, area, nullptr);
  for (int c = 0; c < 3; ++c) {
    std::vector<uint8_t> plane(grid.cell.Area());
    for (int y = 0; y < area.height(); ++y)
      std::copy_n(colors.channels[c].Row(y), area.width(), &plane[size_t{1} * y * kZarrChunkSide]);
    zarr.WriteChunk(c, grid.CellsUnder(area).origin(), plane.data());
  }
}

// The journal holds the tiles of image.tif, so that file is made first, and read.
void WriteImageAsZarr(const ExportSource& source, DraftFile& file) {
  const Path& folder = file.AsFolder();
  const Path tiff_path = folder / "image.tif";
  DraftFile tiff(tiff_path);
  kImageFormat.write(source, tiff);
  tiff.Publish(DraftFile::Safety::kAtomic);
  std::unique_ptr<Slide> image = OpenSlideFile(tiff_path);
  ZarrWriter zarr(folder, source.records->survey().scale, 3, 1);
  for (int level = 0; level < std::ssize(image->info().levels); ++level) {
    const Grid grid = zarr.AddLevel(image->info().levels[level].size);
    ParallelFor(grid.count(), 1, [&](int first, int last) {
      for (int cell = first; cell < last; ++cell) CopyChunkToZarr(*image, level, grid, cell, zarr);
    });
  }
  image.reset();
  Remove(tiff_path);
  Json channels;
  for (const auto& [label, color] : {std::pair("red", "FF0000"), {"green", "00FF00"}, {"blue", "0000FF"}}) {
    channels.push_back({{"label", label},
                        {"color", color},
                        {"active", true},
                        {"window", {{"min", 0}, {"max", 255}, {"start", 0}, {"end", 255}}}});
  }
  zarr.Finish("image", {{"omero", {{"channels", channels}, {"rdefs", {{"model", "color"}}}}}});
}

}  // namespace

extern const Format kLabelsZarrFormat{
    .word = "labels-zarr", .file_name = "labels.ome.zarr", .write = WriteLabelsAsZarr};
extern const Format kImageZarrFormat{
    .word = "image-zarr", .file_name = "image.ome.zarr", .is_of_objects = false, .write = WriteImageAsZarr};

}  // namespace slidemill
