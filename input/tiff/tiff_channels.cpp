// The channels of OME-TIFF, QPTIFF, ImageJ's TIFF and plain stacks of pages.
#include <deque>

#include "input/channels/chunked_channels.h"
#include "input/chunked_slide.h"
#include "input/formats.h"
#include "input/tiff/tiff_channel_layout.h"
#include "input/tiff/tiff_chunks.h"
#include "input/tiff/tiff_series.h"

namespace slidemill {
namespace {

constexpr size_t kMostPagesOfStack = 65535;

SampleType TypeOf(const TiffDirectory& tags) {
  const std::map<int, char> kinds{
      {SAMPLEFORMAT_UINT, 'u'}, {SAMPLEFORMAT_VOID, 'u'}, {SAMPLEFORMAT_INT, 'i'}, {SAMPLEFORMAT_IEEEFP, 'f'}};
  return {kinds.contains(tags.sample_format) ? kinds.at(tags.sample_format) : '?', tags.bits};
}

void CheckSamples(const TiffDirectory& tags) {
  if ((tags.IsJpeg2000() ? !TypeOf(tags).IsPlain() : TIFFIsCODECConfigured(tags.compression) == 0) ||
      tags.photometric > PHOTOMETRIC_PALETTE) {
    throw SlideError(
        "channels in this compression ({}) or colour space are not supported; save them with LZW or Deflate",
        tags.CodecName());
  }
  ChunkedSlide::CheckLevel(tags.size, tags.chunk);
  if (tags.chunk.Area() * tags.samples / tags.Planes() * std::max<int>(tags.bits, 16) > 32 * Slide::kLargestChunk)
    throw SlideError("one tile or strip is too large; save the image as a tiled TIFF");
}

bool AreStoredAlike(const TiffDirectory& a, const TiffDirectory& b) {
  return std::tie(a.size, a.chunk, a.bits, a.sample_format, a.samples, a.planar_config) ==
         std::tie(b.size, b.chunk, b.bits, b.sample_format, b.samples, b.planar_config);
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

class TiffChannels final : public ChunkedChannels {
 public:
  TiffChannels(const Path& path, std::vector<TiffDirectory> own_pages, const ChannelLayout& layout, SlideInfo info,
               const PlaneChoice& choice) {
    info_ = std::move(info);
    const int samples = own_pages[0].samples;
    std::map<Path, std::vector<TiffDirectory>> pages;
    pages[path] = std::move(own_pages);
    const auto [z_plane, time_points] = ChoosePlanes(choice, layout.z_planes, layout.time_points);
    for (const int time_point : time_points) {
      std::ranges::copy(layout.channels(time_point), std::back_inserter(channels_));
      CheckCountOfChannels(static_cast<double>(channels_.size()));
      for (int i = 0; pages_.size() * (pages_.empty() ? samples : pages_[0][0].tags().samples) < channels_.size();
           ++i) {
        const auto [page, other] = layout.page_of(i, z_plane, time_point);
        const Path& file = other.empty() ? path : other;
        if (!other.empty() && !IsOccupied(other))
          throw SlideError("some channels are in other files of an OME-TIFF set, and {} is not beside it",
                           other.filename().string());
        files_.try_emplace(file, file).first->second.handles.With([&, number = page](TiffFile& tiff) {
          if (!pages.contains(file)) pages[file] = ReadPages(tiff, kMostPagesOfStack, info_.truncation);
          AddPage(tiff, pages[file], number);
        });
      }
    }
    SetType(TypeOf(pages_[0][0].tags()));
    const TiffChunks& last = pages_.back()[0];
    if (info_.truncation.empty() && last.HasSoundList()) info_.truncation = last.DescribeTruncation();
  }

  // A damaged list of chunks is left to Decode, which makes it that channel's damage.
  void Expect(int level, int channel, const Rect& area) const override {
    const auto [chunks, plane, sample] = PlaceOf(level, channel);
    if (chunks.HasSoundList()) chunks.Expect(area, plane);
  }

  std::vector<Rect> EmptyChunks(int channel) const override {
    const auto [chunks, plane, sample] = PlaceOf(0, channel);
    return chunks.HasSoundList() ? chunks.EmptyChunks(plane) : std::vector<Rect>();
  }

 private:
  struct Place {
    const TiffChunks& chunks;
    int plane;
    int sample;  // within that plane
  };

  // Only the levels that all channels have are kept.
  void AddPage(TiffFile& tiff, const std::vector<TiffDirectory>& pages, int page) {
    if (page >= std::ssize(pages))
      throw SlideError("the file is truncated, or is one of ImageJ's over 4 GB: it lacks page {}; save it as OME-TIFF",
                       page);
    std::vector<TiffDirectory> levels = LevelsOfPage(tiff, pages, page, info_);
    for (const TiffDirectory& tags : levels) {
      CheckSamples(tags);
      if (pages_.empty()) info_.levels.push_back({tags.size, tags.chunk});
    }
    std::deque<TiffChunks>& added = pages_.emplace_back();
    for (const TiffDirectory& tags : levels) added.emplace_back(files_.at(tags.file), tags);
    const size_t shared =
        std::ranges::mismatch(pages_[0], levels, AreStoredAlike, &TiffChunks::tags).in2 - levels.begin();
    if (shared == 0) throw SlideError("the channels differ in their size, their bits or their tiles");
    info_.levels.resize(std::min(info_.levels.size(), shared));
  }

  Place PlaceOf(int level, int channel) const {
    const int samples = pages_[0][0].tags().samples;
    const TiffChunks& chunks = pages_[channel / samples][level];
    return chunks.tags().Planes() > 1 ? Place{chunks, channel % samples, 0} : Place{chunks, 0, channel % samples};
  }

  void Decode(int level, int channel, const Rect& chunk, const Rect& part, const VisitRow& visit) const override {
    const auto [chunks, plane, sample] = PlaceOf(level, channel);
    if (chunks.ExtentOf(chunk, plane).bytes == 0) return;
    const TiffSamples samples = chunks.Decode(chunk, plane);
    for (int y = part.y0; y < part.y1; ++y) {
      const auto [row, index] = samples.Find(part.x0 - chunk.x0, y - chunk.y0, sample);
      visit(y, row + index * (samples.bits / 8), samples.per_pixel);
    }
  }

  std::map<std::string, TiffSource> files_;
  std::deque<std::deque<TiffChunks>> pages_;  // by the page of channels, and then by level
};

}  // namespace

std::unique_ptr<ChannelSource> OpenTiffChannels(const Path& path, std::optional<int> series,
                                                const PlaneChoice& choice) {
  TiffFile tiff(path);
  SlideInfo info;
  std::vector<TiffDirectory> pages = ReadPages(tiff, kMostPagesOfStack, info.truncation);
  const ChannelLayout layout = FindChannelLayout(pages, series, info);
  if (!layout.channels) return nullptr;
  return std::make_unique<TiffChannels>(path, std::move(pages), layout, std::move(info), choice);
}

}  // namespace slidemill
