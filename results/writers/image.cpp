#include "results/writers/image.h"

#include <bit>
#include "core/bytes.h"
#include "core/parallel.h"
#include "input/overview.h"
#include "results/journal/raw_image.h"
#include "results/journal/records.h"
#include "results/writers/format.h"
#include "results/writers/tiff_writer.h"

namespace slidemill {
namespace {

constexpr int kSide = TiffWriter::kTileSide;
static_assert(kSide == kImageTileSide);
constexpr int kLevelStep = 4;

Grid TiffTiles(Size image) { return {image, {kSide, kSide}}; }

Rgb CutOut(const Value& image, const Rect& area) {
  Rgb part(area.size());
  if (const auto* rgb = std::get_if<Rgb>(&image)) {
    CopyPixels(*rgb, area, part, {});
  } else if (const auto* gray = std::get_if<Gray8>(&image)) {
    for (Gray8& channel : part.channels) CopyPixels(*gray, area, channel, {});
  } else {
    const auto& mask = std::get<Mask>(image);
    for (int y = 0; y < area.height(); ++y) {
      for (int x = 0; x < area.width(); ++x) part.Set(x, y, mask(area.x0 + x, area.y0 + y) ? kWhite : Color{});
    }
  }
  return part;
}

std::string Entry(Point anchor, const std::string& bytes) {
  std::string entry;
  AppendBytes(entry, EntryHeader{anchor.y, anchor.x, static_cast<uint32_t>(bytes.size())});
  return entry.append(bytes);
}

// With some versions of libtiff, OpenSlide garbles a Deflate level that is narrower or lower than its tiles.
int TileSideOfUpperLevel(Size size) {
  constexpr int kSmallestSide = 16;  // that TIFF allows
  return static_cast<int>(
      std::bit_floor<unsigned>(std::clamp(std::min(size.width, size.height), kSmallestSide, kSide)));
}

// One pass over the stored reductions, into a band that holds whole rows of this level's tiles.
void WriteUpperLevel(const Records& records, int downsample, int side, TiffWriter& tiff) {
  const Grid base = TiffTiles(records.survey().scale.AnalysisSize());
  const Grid level{base.image.ReducedBy(downsample), {side, side}};
  const Grid bands{level.image, {level.image.width, kSide}};
  Rgb band(bands.cell);
  records.ForEachEntry(kReductionSection, [&](int64_t index, Point anchor, std::string_view bytes) {
    const Rect source = base.Cell(static_cast<int>(index));
    const Size size = source.size().ReducedBy(kLevelStep);
    if (source.empty() || anchor != source.origin() || std::ssize(bytes) != 3 * size.Area()) FailOnCorruptRecord();
    const Rect target = Grid{base.image, {downsample, downsample}}.CellsUnder(source);
    CopyPixels(Reduced(RawImageFrom(bytes, size), downsample / kLevelStep), Rect::Of(target.size()), band,
               {target.x0, target.y0 % kSide});

    const Rect held = bands.Cell(target.y0 / kSide);
    if (source.x1 < base.image.width || target.y1 < held.y1) return;
    const int before = level.CellsUnder(held).y0 * level.columns();
    std::vector<std::string> tiles(level.CellsUnder(held).size().Area());
    ParallelFor(static_cast<int>(tiles.size()), 1, [&](int first, int last) {
      for (int i = first; i < last; ++i) {
        tiles[i] = CompressColorTile(band, level.Cell(before + i).Moved(-held.origin()),
                                     records.survey().origin.jpeg_quality, side);
      }
    });
    for (int i = 0; i < std::ssize(tiles); ++i) tiff.WriteTile(before + i, tiles[i]);
  });
}

// Levels go on until one fits a tile, or until a tile of level 0 has become one pixel.
void WritePyramid(const ExportSource& source, DraftFile& file) {
  const Records& records = *source.records;
  const Scale& scale = records.survey().scale;
  std::vector<int> downsamples{1};
  while (downsamples.back() < kSide && TiffTiles(scale.AnalysisSize().ReducedBy(downsamples.back())).count() > 1) {
    downsamples.push_back(downsamples.back() * kLevelStep);
  }
  TiffWriter tiff(file);
  for (const int downsample : downsamples) {
    const Size size = scale.AnalysisSize().ReducedBy(downsample);
    const int side = downsample == 1 ? kSide : TileSideOfUpperLevel(size);
    tiff.BeginImage({size, TiffWriter::Pixels::kRgb8,
                     scale.level0_mpp ? std::optional(scale.PixelSide() * downsample) : std::nullopt,
                     records.survey().origin.jpeg_quality, downsample == 1 ? source.color_profile : "", side,
                     static_cast<int>(downsamples.size()) - 1});
    if (downsample > 1) {
      WriteUpperLevel(records, downsample, side, tiff);
    } else {
      records.ForEachEntry(kImageSection, [&](int64_t index, Point /*anchor*/, std::string_view tile) {
        if (index >= TiffTiles(size).count()) FailOnCorruptRecord();
        tiff.WriteTile(static_cast<int>(index), tile);
      });
    }
    tiff.EndImage();
  }
  tiff.ChainReductions();
}

}  // namespace

void AddImageToRecord(const TilePart& part, int step, const Rect& core, int jpeg_quality, TileRecord& record) {
  const Grid grid = TiffTiles(core.size());
  std::vector<std::string>& tiles = record.sections[kImageSection];
  std::vector<std::string>& reductions = record.sections[kReductionSection];
  tiles.resize(grid.count());
  reductions.resize(grid.count());
  ParallelFor(grid.count(), 1, [&](int first, int last) {
    for (int i = first; i < last; ++i) {
      const Rect area = grid.Cell(i).Moved(core.origin());
      if (!part.Serves(area.origin())) continue;
      const Rgb pixels = CutOut(part.values[step], area.Moved(-part.frame.window.origin()));
      tiles[i] = Entry(area.origin(), CompressColorTile(pixels, Rect::Of(area.size()), jpeg_quality));
      std::string reduced;
      AppendRawImage(Reduced(pixels, kLevelStep), reduced);
      reductions[i] = Entry(area.origin(), reduced);
    }
  });
}

extern const Format kImageFormat{
    .word = "image", .file_name = std::string(kImageName), .is_of_objects = false, .write = WritePyramid};

}  // namespace slidemill
