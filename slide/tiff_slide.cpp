// TIFF files whose tiles or strips lie on a plain grid: SVS, OME-TIFF, pyramids and ordinary images.
#include <cmath>
#include <deque>

#include "core/error.h"
#include "slide/chunked_slide.h"
#include "slide/formats.h"
#include "slide/handle_pool.h"
#include "slide/jpeg.h"
#include "slide/metadata.h"
#include "slide/tiff_pixels.h"

namespace slidemill {
namespace {

constexpr size_t kMostDirectories = 64;  // that are searched for levels

// Label and macro images, which can identify a patient, have another shape or are stored in strips.
bool IsReductionOf(const TiffDirectory& level, const TiffDirectory& base) {
  if (!level.tiled || level.size.width < 1 || level.samples != base.samples || level.bits != base.bits) return false;
  const double downsample = 1.0 * base.size.width / level.size.width;
  return std::abs(base.size.height / downsample - level.size.height) <= 2 + 0.005 * level.size.height;
}

class TiffSlide final : public ChunkedSlide {
 public:
  // `candidates` are the directories that may be the upper levels of `base`.
  TiffSlide(InputFile file, TiffFile& tiff, const TiffDirectory& base, const std::vector<TiffDirectory>& candidates,
            SlideInfo info)
      : file_(std::move(file)) {
    info_ = std::move(info);
    Add(tiff, base);
    if (info_.truncation.empty()) info_.truncation = DescribeTruncation(levels_[0].extents, file_.size());
    for (const TiffDirectory& tags : candidates) {
      if (!IsReductionOf(tags, base) || tags.size.width >= info_.levels.back().size.width) continue;
      try {
        Add(tiff, tags);
      } catch (const ReadError&) {
        throw;
      } catch (const SlideError&) {
        continue;  // upper levels only save time
      }
    }
  }

  // Chunks that follow each other in the file are asked for together, up to a limit that leaves the cache alone.
  void Expect(int level, const Rect& area) const override {
    constexpr uint64_t kLargestGap = 16;
    uint64_t allowance = 256 << 20;
    Extent wanted;
    const auto ask = [&] {
      if (wanted.bytes > 0 && wanted.bytes <= allowance) file_.Expect(wanted.offset, wanted.bytes);
      allowance -= std::min(allowance, wanted.bytes);
    };
    const Grid grid{levels_[level].tags.size, levels_[level].tags.chunk};
    const Rect cells = grid.CellsUnder(area);
    for (int row = cells.y0; row < cells.y1; ++row) {
      for (const Extent& next :
           std::span(levels_[level].extents).subspan(row * grid.columns() + cells.x0, cells.width())) {
        if (next.offset - wanted.offset - wanted.bytes > kLargestGap) {
          ask();
          wanted.offset = next.offset;
        }
        wanted.bytes = next.offset + next.bytes - wanted.offset;
      }
    }
    ask();
  }

  std::vector<Rect> EmptyChunks() const override {
    return CellsWithoutBytes({levels_[0].tags.size, levels_[0].tags.chunk}, levels_[0].extents);
  }

 private:
  struct Level {
    Level(const Path& path, TiffDirectory directory, std::vector<Extent> chunks)
        : tags(std::move(directory)),
          extents(std::move(chunks)),
          handles([path, offset = tags.offset] { return std::make_unique<TiffFile>(path, offset); }) {}

    TiffDirectory tags;
    std::vector<Extent> extents;
    HandlePool<TiffFile> handles;
  };

  void Add(TiffFile& tiff, const TiffDirectory& tags) {
    CheckLevel(tags.size, tags.chunk);
    CheckPixelFormat(tags);
    tiff.GoTo(tags.offset);
    std::vector<Extent> extents = tiff.Extents();
    if (std::ssize(extents) != int64_t{Grid{tags.size, tags.chunk}.count()} * tags.Planes()) {
      throw SlideError("a volume, or z-stack, is not supported; export one plane");
    }
    levels_.emplace_back(file_.path(), tags, std::move(extents));
    AddLevel(tags.size, tags.chunk);
  }

  void Decode(int level, const Rect& area, Rgb& out) const override {
    const TiffDirectory& tags = levels_[level].tags;
    const int index = area.y0 / tags.chunk.height * Grid{tags.size, tags.chunk}.columns() + area.x0 / tags.chunk.width;
    const Extent extent = levels_[level].extents[index];
    if (extent.bytes == 0) return out.Fill(Rect::Of(area.size()), info_.background);
    if (!IsPlainJpeg(tags)) {
      return levels_[level].handles.With([&](TiffFile& tiff) { DecodeTiffChunk(tiff, tags, index, area, out); });
    }

    const uint64_t most = 16 * tags.chunk.Area() + (1 << 20);  // more than any JPEG encoder makes of it
    const std::string bytes = file_.ReadAt(extent.offset, std::min(extent.bytes, most));
    if (bytes.size() < std::min(extent.bytes, most)) throw SlideError("the file is truncated");
    DecodeJpeg({bytes, tags.jpeg_tables, tags.photometric == PHOTOMETRIC_RGB}, area.size(), out);
  }

  InputFile file_;
  std::deque<Level> levels_;
};

// The file's chain of images, as far as it can be read.
std::vector<TiffDirectory> ReadPages(TiffFile& tiff, std::string& truncation) {
  std::vector<TiffDirectory> pages{tiff.Describe()};
  try {
    while (!tiff.IsLastDirectory() && pages.size() < kMostDirectories) {
      tiff.NextDirectory();
      pages.push_back(tiff.Describe());
    }
  } catch (const ReadError&) {
    throw;
  } catch (const SlideError&) {
    truncation = fmt::format("the file is truncated or damaged after its image number {}", pages.size());
  }
  return pages;
}

std::vector<TiffDirectory> ReadSubDirectories(TiffFile& tiff, const TiffDirectory& page, std::string& truncation) {
  std::vector<TiffDirectory> directories;
  try {
    for (size_t i = 0; i < std::min(page.sub_directories.size(), kMostDirectories); ++i) {
      tiff.GoTo(page.sub_directories[i]);
      directories.push_back(tiff.Describe());
    }
  } catch (const ReadError&) {
    throw;
  } catch (const SlideError&) {
    truncation = "the file is truncated or damaged in its reduced images";
  }
  return directories;
}

void RefuseStacks(const TiffMetadata& metadata, const TiffDirectory& base, bool channels_are_pages) {
  if (metadata.z_planes > 1) {
    throw SlideError("a z-stack ({} planes) is not supported; export one plane", metadata.z_planes);
  }
  if (metadata.time_points > 1) {
    throw SlideError("a time series ({} frames) is not supported; export one frame", metadata.time_points);
  }
  if (metadata.channels > base.samples && !channels_are_pages && base.palette.empty()) {
    throw SlideError("an image of {} channels, as in fluorescence, is not supported; export one channel, or RGB",
                     metadata.channels);
  }
}

}  // namespace

bool HasTiffCodec(const Path& path) { return TIFFIsCODECConfigured(TiffFile(path).Describe().compression) != 0; }

std::unique_ptr<Slide> OpenTiff(InputFile file) {
  const Path path = file.path();
  TiffFile tiff(path);
  SlideInfo info{.color_profile = tiff.ColorProfile()};
  const std::vector<TiffDirectory> pages = ReadPages(tiff, info.truncation);
  const TiffDirectory& base = pages[0];
  const TiffMetadata metadata = ReadTiffMetadata(base);
  const auto twins = std::ranges::count(pages, base.size, &TiffDirectory::size);
  // Bio-Formats writes red, green and blue as three grey pages.
  const bool channels_are_pages = metadata.channels == 3 && base.samples == 1 && pages.size() >= 3 &&
                                  pages[1].size == base.size && pages[2].size == base.size;
  RefuseStacks(metadata, base, channels_are_pages);
  info.format = metadata.format;
  info.codec = base.CodecName();
  info.scale = metadata.scale;
  if (twins > (channels_are_pages ? 3 : 1)) {
    info.warnings.emplace_back("the file holds several images of one size, as a z-stack does; only the first was read");
  }

  const auto open_page = [&](int page, InputFile source) -> std::unique_ptr<Slide> {
    std::vector<TiffDirectory> candidates = ReadSubDirectories(tiff, pages[page], info.truncation);
    // An OME-TIFF's later pages are other images, and a level of another file must say that it is one.
    for (const TiffDirectory& other : pages) {
      if (metadata.format == "aperio" || (other.reduced && metadata.format != "ome-tiff")) candidates.push_back(other);
    }
    return std::make_unique<TiffSlide>(std::move(source), tiff, pages[page], candidates, info);
  };
  std::unique_ptr<Slide> slide = open_page(0, std::move(file));
  if (channels_are_pages) {
    slide = StackChannels({std::move(slide), open_page(1, InputFile(path)), open_page(2, InputFile(path))});
  }
  return TurnUpright(std::move(slide), base.orientation);
}

}  // namespace slidemill
