#include "slide/tiff_series.h"

#include <cctype>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "slide/calibration.h"
#include "slide/ome_xml.h"

namespace slidemill {
namespace {

using Kind = Series::Kind;

// A scanner's own file has one scan, which is its first page, and ImageJ's has one image.
std::vector<TiffMetadata> ListImages(const std::vector<TiffDirectory>& pages) {
  std::vector<TiffMetadata> images = ReadOmeXml(pages[0].description);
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

// As in "macro image", "a.vsi - label" and "label 387x463". Earlier words are often the file's name.
bool IsNamedAsPhoto(std::string_view name) {
  constexpr std::array<std::string_view, 5> kWords{"label", "macro", "overview", "thumbnail", "preview"};
  std::string letters = Lowercase(name);
  std::ranges::replace_if(
      letters, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
  std::vector<std::string_view> words = Split(letters, ' ');
  std::erase_if(words, [](std::string_view word) { return word.empty() || word == "x" || word == "image"; });
  return !words.empty() && std::ranges::count(kWords, words.back()) > 0;
}

double MppOf(const TiffMetadata& image) { return image.scale && IsBelievable(*image.scale) ? image.scale->mpp_x : 0; }

// Without scales to tell, levels are reduced by whole numbers, and thumbnails by large ones.
Kind KindBeside(const Series& one, double mpp, const Series& largest, double largest_mpp) {
  constexpr double kCoarsestScan = 5;  // in microns per pixel
  const double reduction = 1.0 * largest.size.width / std::max(one.size.width, 1);
  if (reduction > 1.4 && HasShapeOf(one.size, largest.size)) {
    const bool is_coarser = mpp > 0 && largest_mpp > 0
                                ? mpp > 1.4 * largest_mpp
                                : reduction > 4 || std::abs(reduction / std::round(reduction) - 1) < 0.02;
    if (is_coarser) return Kind::kReduction;
  }
  return mpp > kCoarsestScan && largest_mpp > 0 && mpp > 4 * largest_mpp ? Kind::kPhoto : Kind::kScan;
}

int64_t AreaAsScan(const Series& one) { return one.kind == Kind::kScan ? one.size.Area() : -1; }

std::vector<Series> Classify(const std::vector<TiffMetadata>& images, const std::vector<TiffDirectory>& pages) {
  std::vector<Series> series;
  for (const TiffMetadata& image : images) {
    if (image.pages.empty()) {
      series.push_back({image.name, {}, Kind::kElsewhere});
    } else {
      series.push_back(
          {image.name, pages[image.pages[0]].size, IsNamedAsPhoto(image.name) ? Kind::kPhoto : Kind::kScan});
    }
  }
  const size_t largest = std::ranges::max_element(series, {}, AreaAsScan) - series.begin();
  for (size_t i = 0; i < series.size(); ++i) {
    if (series[i].kind != Kind::kScan) continue;
    series[i].kind = KindBeside(series[i], MppOf(images[i]), series[largest], MppOf(images[largest]));
  }
  return series;
}

// The first scan, unless another is over four times as large, which is QuPath's rule.
int DefaultOf(const std::vector<Series>& series) {
  const auto first = std::ranges::find(series, Kind::kScan, &Series::kind);
  if (first == series.end()) {
    throw SlideError("none of the file's {} images is a scan; `slidemill inspect` lists them, and --series takes any",
                     series.size());
  }
  const auto largest = std::ranges::max_element(series, {}, AreaAsScan);
  return static_cast<int>((largest->size.Area() / 4 > first->size.Area() ? largest : first) - series.begin());
}

std::string DescribeLeftOut(const std::vector<Series>& series, int read) {
  const auto scans = std::ranges::count(series, Kind::kScan, &Series::kind);
  if (scans < 2) return {};
  const bool has_twins = std::ranges::count(series, series[read].size, &Series::size) > 1;
  return fmt::format(
      "the file holds several images{}; series {} was read, and {} left out, which `slidemill inspect` lists and "
      "--series chooses",
      has_twins ? " of one size, as a z-stack or fluorescence does" : "", read, scans - 1);
}

}  // namespace

TiffMetadata ChooseSeries(const std::vector<TiffDirectory>& pages, std::optional<int> wanted, SlideInfo& info) {
  std::vector<TiffMetadata> images = ListImages(pages);
  if (images.size() == 1) {
    if (images[0].pages.empty()) images[0].pages = {0};
    return images[0];
  }
  info.series = Classify(images, pages);
  if (wanted && *wanted >= std::ssize(images)) {
    throw SlideError("there is no series {}: the file holds 0 to {}, which `slidemill inspect` lists", *wanted,
                     images.size() - 1);
  }
  info.series_read = wanted ? *wanted : DefaultOf(info.series);
  if (info.series[info.series_read].kind == Kind::kElsewhere) {
    throw SlideError("series {} is not among the {} pages that were read of this file; name the file that holds it",
                     info.series_read, pages.size());
  }
  const std::string left_out = DescribeLeftOut(info.series, info.series_read);
  if (!wanted && !left_out.empty()) info.warnings.push_back(left_out);
  return images[info.series_read];
}

bool HasShapeOf(Size reduced, Size whole) {
  if (reduced.width < 1 || whole.width < 1) return false;
  const double downsample = 1.0 * whole.width / reduced.width;
  return std::abs(whole.height / downsample - reduced.height) <= 2 + 0.005 * reduced.height;
}

}  // namespace slidemill
