// TIFF files whose tiles or strips lie on a plain grid: SVS, OME-TIFF, pyramids and ordinary images.
#include "core/error.h"
#include "input/chunked_slide.h"
#include "input/formats.h"
#include "input/level_gaps.h"
#include "input/tiff/tiff_pixels.h"
#include "input/tiff/tiff_series.h"

namespace slidemill {
namespace {

constexpr size_t kMostDirectories = 1024;  // that are searched for images and levels

// Label and macro images, which can identify a patient, have another shape or are stored in strips.
bool IsReductionOf(const TiffDirectory& level, const TiffDirectory& base) {
  return level.tiled && level.samples == base.samples && level.bits == base.bits && HasShapeOf(level.size, base.size);
}

class TiffSlide final : public ChunkedSlide {
 public:
  // `candidates` are the directories that may be the upper levels of `base`.
  TiffSlide(const Path& path, const TiffDirectory& base, const std::vector<TiffDirectory>& candidates,
            const TiffMetadata& metadata, SlideInfo info)
      : file_(path) {
    info_ = std::move(info);
    Add(base, metadata);
    if (info_.truncation.empty()) info_.truncation = levels_[0]->chunks().DescribeTruncation();
    for (const TiffDirectory& tags : candidates) {
      if (!IsReductionOf(tags, base) || tags.size.width >= info_.levels.back().size.width) continue;
      try {
        Add(tags, metadata);
      } catch (const ReadError&) {
        throw;
      } catch (const SlideError&) {
        continue;  // upper levels only save time
      }
    }
  }

  unsigned LargestSample() const { return levels_[0]->LargestSample(); }

  void Expect(int level, const Rect& area) const override { levels_[level]->chunks().Expect(area); }

  std::optional<JpegTiles> JpegTilesUnder(const Rect& area) const override {
    return levels_[0]->JpegTilesUnder(area, info_.background);
  }

  std::vector<Rect> EmptyChunks() const override { return levels_[0]->chunks().EmptyChunks(); }

 private:
  void Add(const TiffDirectory& tags, const TiffMetadata& metadata) {
    CheckLevel(tags.size, tags.chunk);
    auto level = std::make_unique<TiffPixels>(file_, tags, metadata);
    gaps_.AddLevel(level->chunks().grid(), level->chunks().EmptyChunks());
    levels_.push_back(std::move(level));
    AddLevel(tags.size, tags.chunk);
  }

  void Decode(int level, const Rect& area, Rgb& out) const override {
    switch (gaps_.StateOf(level, area.origin())) {
      case LevelGaps::State::kStored:
        return levels_[level]->Decode(area, out);
      case LevelGaps::State::kEmpty:
        return out.Fill(Rect::Of(area.size()), info_.background);
      case LevelGaps::State::kRedrawn:
        return RedrawFromBelow(*this, level, area, out);
    }
  }

  TiffSource file_;
  std::vector<std::unique_ptr<TiffPixels>> levels_;
  LevelGaps gaps_;
};

// An OME-TIFF's later pages are other images. A scanner's are levels, and those of any other file must say that they
// are. A later image has only the levels that follow it directly, unless they may be those of a twin before it.
std::vector<TiffDirectory> PagesThatMayBeLevels(const std::vector<TiffDirectory>& pages, const TiffMetadata& metadata) {
  const int base = metadata.pages[0];
  std::vector<TiffDirectory> levels;
  if (metadata.format == "ome-tiff" || (base > 0 && pages[base - 1].size == pages[base].size)) return levels;
  for (const TiffDirectory& page : std::span(pages).subspan(base + 1)) {
    if (base > 0 && !page.reduced) break;
    if (metadata.format != "tiff" || page.reduced) levels.push_back(page);
  }
  return levels;
}

// Bio-Formats writes red, green and blue as three grey pages.
bool HasPageForEachChannel(const std::vector<TiffDirectory>& pages, const TiffMetadata& metadata) {
  const auto is_channel = [&](int page) {
    return pages[page].samples == 1 && pages[page].size == pages[metadata.pages[0]].size;
  };
  return metadata.channels == 3 && std::ranges::count_if(metadata.pages, is_channel) == 3;
}

void RefuseStacks(const TiffMetadata& metadata, const TiffDirectory& base, bool channels_are_pages) {
  if (metadata.z_planes > 1) {
    throw SlideError("a z-stack ({} planes) is not supported; export one plane", metadata.z_planes);
  }
  if (metadata.time_points > 1) {
    throw SlideError("a time series ({} frames) is not supported; export one frame", metadata.time_points);
  }
  if (metadata.channels > base.samples && !channels_are_pages && base.palette.empty()) {
    throw SlideError(
        "an image of {} channels, as in fluorescence, is not supported by a pipeline for colours; use "
        "cells-fluorescence or measure-channels",
        metadata.channels);
  }
  if (!metadata.dyes.empty()) {
    throw SlideError(
        "the three channels ({}) are those of fluorescence, not red, green and blue, and are not supported by a "
        "pipeline for colours; use cells-fluorescence or measure-channels",
        metadata.dyes);
  }
}

// Some writers declare fewer bits than they use, so the samples have the last word.
int SignificantBits(int declared, unsigned largest) {
  return declared > 0 && declared < 16 && largest >> declared == 0 ? declared : BitsInUse(largest);
}

// OpenSlide shifts the tiles of a level by parts of a pixel, unless its size divides that of level 0. The results for
// Aperio's JPEG 2000 have always rested on such an overview, so they keep it.
bool TakesOverviewFromOpenSlide(const Path& path, const TiffDirectory& base, const SlideInfo& info) {
  const auto divides = [whole = info.size()](const SlideInfo::Level& level) {
    return whole.width % level.size.width == 0 && whole.height % level.size.height == 0;
  };
  return (base.compression == 33003 || base.compression == 33005) && base.bits == 8 && base.samples == 3 &&
         info.series_read == 0 && info.truncation.empty() && !std::ranges::all_of(info.levels, divides) &&
         DetectVendor(path) == "aperio";
}

}  // namespace

std::unique_ptr<Slide> OpenTiff(const Path& path, std::optional<int> series) {
  TiffFile tiff(path);
  SlideInfo info;
  const std::vector<TiffDirectory> pages = ReadPages(tiff, kMostDirectories, info.truncation);
  TiffMetadata metadata = ChooseSeries(pages, series, info);
  const TiffDirectory& base = pages[metadata.pages[0]];
  const bool channels_are_pages = HasPageForEachChannel(pages, metadata);
  RefuseStacks(metadata, base, channels_are_pages);
  std::vector<int> planes{metadata.pages[0]};
  if (channels_are_pages) planes = metadata.pages;
  if (channels_are_pages && metadata.rgb_places) {
    for (int c = 0; c < 3; ++c) planes[c] = metadata.pages[(*metadata.rgb_places)[c]];
  }

  tiff.GoTo(base.offset);
  info.color_profile = tiff.ColorProfile();
  info.format = metadata.format;
  info.codec = base.CodecName();
  info.scale = metadata.scale;
  const auto open_page = [&](int page) {
    std::vector<TiffDirectory> candidates = ReadSubDirectories(tiff, pages[page], info.truncation);
    std::ranges::copy(PagesThatMayBeLevels(pages, metadata), std::back_inserter(candidates));
    return std::make_unique<TiffSlide>(path, pages[page], candidates, metadata, info);
  };

  if (base.bits == 16 && base.sample_format != SAMPLEFORMAT_INT && base.palette.empty()) {
    unsigned largest = 0;
    for (const int page : planes) largest = std::max(largest, open_page(page)->LargestSample());
    metadata.significant_bits = SignificantBits(metadata.significant_bits, largest);
  } else {
    metadata.significant_bits = 0;
  }
  std::unique_ptr<Slide> slide = open_page(planes[0]);
  if (channels_are_pages) {
    slide = StackChannels({std::move(slide), open_page(planes[1]), open_page(planes[2])});
  } else if (TakesOverviewFromOpenSlide(path, base, slide->info())) {
    slide = TakeUpperLevels(std::move(slide), OpenWithOpenSlide(path));
  }
  return TurnUpright(std::move(slide), base.orientation);
}

}  // namespace slidemill
