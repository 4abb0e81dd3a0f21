#include "input/tiff/tiff_series.h"

#include "core/error.h"
#include "input/tiff/ome_xml.h"

namespace slidemill {
namespace {

// A scanner's own file has one scan, which is its first page, and ImageJ's has one image.
std::vector<TiffMetadata> ListImages(const std::vector<TiffDirectory>& pages) {
  std::vector<TiffMetadata> images = ReadOmeXml(pages[0].description, pages[0].file);
  for (TiffMetadata& image : images) {
    std::erase_if(image.pages, [&](int page) { return page >= std::ssize(pages); });
    if (!image.scale && !image.pages.empty()) image.scale = ScaleFromTags(pages[image.pages[0]]);
  }
  if (!images.empty()) return images;

  images = {ReadTiffMetadata(pages[0])};
  images[0].pages.resize(std::min<size_t>(pages.size(), 3));
  if (images[0].channels > 1 || images[0].z_planes > 1 || images[0].time_points > 1) return images;
  for (int page = 1; page < std::ssize(pages); ++page) {
    const bool is_twin = pages[page].size == pages[0].size;
    if (!is_twin && (pages[page].reduced || images[0].format != "tiff")) continue;
    images.push_back(ReadTiffMetadata(pages[page]));
    images.back().pages = {page};
    if (is_twin && !images.back().scale) images.back().scale = images[0].scale;
  }
  return images;
}

}  // namespace

TiffMetadata ChooseSeries(const std::vector<TiffDirectory>& pages, std::optional<int> wanted, SlideInfo& info) {
  std::vector<TiffMetadata> images = ListImages(pages);
  if (images.size() == 1) {
    if (images[0].pages.empty()) images[0].pages = {0};
    return images[0];
  }
  std::vector<SeriesCandidate> candidates;
  for (const TiffMetadata& image : images)
    candidates.push_back({image.name, image.pages.empty() ? Size() : pages[image.pages[0]].size, image.scale});
  ChooseAmongSeries(candidates, wanted, info);
  if (info.series[info.series_read].kind == Series::Kind::kElsewhere) {
    throw SlideError("series {} is not among the {} pages that were read of this file; name the file that holds it",
                     info.series_read, pages.size());
  }
  return images[info.series_read];
}

}  // namespace slidemill
