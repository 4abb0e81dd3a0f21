// The channels of OME-TIFF, QPTIFF, ImageJ's TIFF and plain stacks of pages.
#include "slide/channels.h"
#include "slide/chunked_slide.h"
#include "slide/formats.h"
#include "slide/handle_pool.h"
#include "slide/jpeg2000.h"
#include "slide/tiff_channel_layout.h"
#include "slide/tiff_series.h"

namespace slidemill {
namespace {

constexpr size_t kMostPagesOfStack = 65535;

void CheckSamples(const TiffDirectory& tags) {
  const bool is_unsigned = tags.sample_format == SAMPLEFORMAT_UINT || tags.sample_format == SAMPLEFORMAT_VOID;
  if (!is_unsigned || (tags.bits != 8 && tags.bits != 16)) {
    throw SlideError("channels must be unsigned whole numbers of 8 or 16 bits; convert the image");
  }
  if ((TIFFIsCODECConfigured(tags.compression) == 0 && !tags.IsJpeg2000()) || tags.photometric > PHOTOMETRIC_PALETTE) {
    throw SlideError(
        "channels in this compression ({}) or colour space are not supported; save them with LZW or Deflate",
        tags.CodecName());
  }
  ChunkedSlide::CheckLevel(tags.size, tags.chunk);
  if (tags.chunk.Area() * tags.samples / tags.Planes() > 2 * Slide::kLargestChunk)
    throw SlideError("one tile or strip is too large; save the image as a tiled TIFF");
}

bool AreStoredAlike(const TiffDirectory& a, const TiffDirectory& b) {
  return std::tie(a.size, a.chunk, a.bits, a.samples, a.planar_config) ==
         std::tie(b.size, b.chunk, b.bits, b.samples, b.planar_config);
}

// A page's levels are its SubIFDs. In QPTIFF they are later pages instead, of which each level has one for each
// channel.
std::vector<TiffDirectory> LevelsOfPage(TiffFile& tiff, const std::vector<TiffDirectory>& pages, int page,
                                        SlideInfo& info) {
  std::vector<TiffDirectory> levels{pages[page]};
  std::vector<TiffDirectory> candidates = ReadSubDirectories(tiff, pages[page], info.truncation);
  std::map<int, int> seen_by_width;
  for (const TiffDirectory& other : pages) {
    if (info.format != "ome-tiff" && other.reduced && other.samples == levels[0].samples &&
        seen_by_width[other.size.width]++ == page)
      candidates.push_back(other);
  }
  for (const TiffDirectory& level : candidates) {
    const bool fits =
        level.bits == levels[0].bits && level.samples == levels[0].samples && HasShapeOf(level.size, levels[0].size);
    if (fits && level.size.width < levels.back().size.width) levels.push_back(level);
  }
  for (TiffDirectory& level : levels) level.description = {};
  return levels;
}

template <class Sample>
void CopySamples(const std::string& bytes, int per_pixel, int sample, int chunk_width, const Rect& part, Gray16& out,
                 Point at) {
  for (int y = 0; y < part.height(); ++y) {
    const Sample* from = reinterpret_cast<const Sample*>(bytes.data()) +
                         (ptrdiff_t{part.y0 + y} * chunk_width + part.x0) * per_pixel + sample;
    uint16_t* to = out.Row(at.y + y) + at.x;
    if (per_pixel == 1) std::copy_n(from, part.width(), to);
    for (int x = 0; per_pixel > 1 && x < part.width(); ++x) to[x] = from[ptrdiff_t{x} * per_pixel];
  }
}

// A few handles go from page to page, since one for each page and thread would be thousands.
class TiffChannels final : public ChannelSource {
 public:
  TiffChannels(const Path& path, TiffFile& tiff, const std::vector<TiffDirectory>& pages, const ChannelLayout& layout,
               SlideInfo info, const PlaneChoice& choice)
      : file_(path), handles_([path] { return std::make_unique<TiffFile>(path); }) {
    info_ = std::move(info);
    channels_ = layout.channels;
    const auto [z_plane, time_point] = ChoosePlane(choice, layout.z_planes, layout.time_points);
    do {
      const int page = layout.page_of(static_cast<int>(pages_.size()), z_plane, time_point);
      if (page >= std::ssize(pages))
        throw SlideError(
            "the file is truncated, or is one of ImageJ's over 4 GB: it lacks page {}; save it as OME-TIFF", page);
      AddPage(LevelsOfPage(tiff, pages, page, info_));
    } while (pages_.size() * pages_[0][0].samples < channels_.size());
    bits_ = pages_[0][0].bits;
    tiff.GoTo(pages_.back()[0].offset);
    if (info_.truncation.empty()) info_.truncation = DescribeTruncation(tiff.Extents(), file_.size());
  }

  Gray16 Read(int level, int channel, const Rect& area, Damage* damage) const override {
    return ReadByChunks(level, channel, area, damage, [&](const Rect& chunk, const Rect& part, Gray16& out) {
      handles_.With([&](TiffFile& tiff) {
        Decode(tiff, PlaceOf(level, channel), chunk, part.Moved(-chunk.origin()), out, part.origin() + -area.origin());
      });
    });
  }

  void Expect(int level, int channel, const Rect& area) const override {
    const Place place = PlaceOf(level, channel);
    const Rect cells = place.grid().CellsUnder(area);
    handles_.With([&](TiffFile& tiff) {
      tiff.GoTo(place.tags.offset);
      for (int row = cells.y0; row < cells.y1; ++row) {
        const uint32_t first = place.NumberOf({cells.x0, row});
        const uint32_t last = place.NumberOf({cells.x1 - 1, row});
        const uint64_t begin = TIFFGetStrileOffset(tiff.get(), first);
        const uint64_t end = TIFFGetStrileOffset(tiff.get(), last) + TIFFGetStrileByteCount(tiff.get(), last);
        const auto most = static_cast<uint64_t>(4 * place.tags.chunk.Area() * cells.width());
        if (begin < end && end - begin <= most) file_.Expect(begin, end - begin);
      }
    });
  }

 private:
  struct Place {
    const TiffDirectory& tags;
    int plane;
    int sample;  // within that plane

    Grid grid() const { return {tags.size, tags.chunk}; }
    uint32_t NumberOf(Point cell) const {
      return static_cast<uint32_t>(plane) * grid().count() + cell.y * grid().columns() + cell.x;
    }
  };

  // Only the levels that all channels have are kept.
  void AddPage(std::vector<TiffDirectory> levels) {
    for (const TiffDirectory& tags : levels) {
      CheckSamples(tags);
      if (pages_.empty()) info_.levels.push_back({tags.size, tags.chunk});
    }
    const std::vector<TiffDirectory>& first = pages_.empty() ? levels : pages_[0];
    const size_t shared = std::ranges::mismatch(first, levels, AreStoredAlike).in1 - first.begin();
    if (shared == 0) throw SlideError("the channels differ in their size, their bits or their tiles");
    info_.levels.resize(std::min(info_.levels.size(), shared));
    pages_.push_back(std::move(levels));
  }

  Place PlaceOf(int level, int channel) const {
    const int samples = pages_[0][0].samples;
    const TiffDirectory& tags = pages_[channel / samples][level];
    return tags.Planes() > 1 ? Place{tags, channel % samples, 0} : Place{tags, 0, channel % samples};
  }

  // `part` is within the chunk.
  void Decode(TiffFile& tiff, const Place& place, const Rect& chunk, const Rect& part, Gray16& out, Point at) const {
    const TiffDirectory& tags = place.tags;
    const uint32_t number = place.NumberOf(place.grid().CellsUnder(chunk).origin());
    const int per_pixel = tags.samples / tags.Planes();
    tiff.GoTo(tags.offset);
    int is_unreadable = 0;
    const uint64_t stored = TIFFGetStrileByteCountWithErr(tiff.get(), number, &is_unreadable);
    tiff.Check(is_unreadable == 0);
    if (stored == 0) return FillPixels<uint16_t>(out, Rect::At(at, part.size()), 0);
    if (tags.IsJpeg2000()) {
      const std::string bytes = file_.ReadAt(TIFFGetStrileOffset(tiff.get(), number), stored);
      return CopyPixels(DecodeJpeg2000({bytes, tags.chunk, per_pixel, tags.bits}, chunk.size())[place.sample], part,
                        out, at);
    }
    std::string bytes(
        size_t{1} * tags.chunk.width * (tags.tiled ? tags.chunk.height : chunk.height()) * per_pixel * (tags.bits / 8),
        '\0');
    const auto read = tags.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    tiff.Check(read(tiff.get(), number, bytes.data(), std::ssize(bytes)) == std::ssize(bytes));
    (tags.bits == 8 ? CopySamples<uint8_t> : CopySamples<uint16_t>)(bytes, per_pixel, place.sample, tags.chunk.width,
                                                                    part, out, at);
  }

  InputFile file_;
  HandlePool<TiffFile> handles_;
  std::vector<std::vector<TiffDirectory>> pages_;  // by the page of channels, and then by level
};

}  // namespace

std::unique_ptr<ChannelSource> OpenTiffChannels(const Path& path, std::optional<int> series,
                                                const PlaneChoice& choice) {
  TiffFile tiff(path);
  SlideInfo info;
  const std::vector<TiffDirectory> pages = ReadPages(tiff, kMostPagesOfStack, info.truncation);
  const ChannelLayout layout = FindChannelLayout(pages, series, info);
  if (layout.channels.empty()) return nullptr;
  return std::make_unique<TiffChannels>(path, tiff, pages, layout, std::move(info), choice);
}

}  // namespace slidemill
