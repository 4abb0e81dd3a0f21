#include "input/series.h"

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "input/calibration.h"

namespace slidemill {
namespace {

using Kind = Series::Kind;

// As in "macro image", "a.vsi - label" and "label 387x463". Earlier words are often the file's name.
bool IsNamedAsPhoto(std::string_view name) {
  constexpr std::array<std::string_view, 5> kWords{"label", "macro", "overview", "thumbnail", "preview"};
  const std::string lower = Lowercase(name);
  std::vector<std::string_view> words = WordsIn(lower);
  std::erase_if(words, [](std::string_view word) { return word == "x" || word == "image"; });
  return !words.empty() && std::ranges::count(kWords, words.back()) > 0;
}

double MppOf(const SeriesCandidate& image) {
  return image.scale && IsBelievable(*image.scale) ? image.scale->mpp_x : 0;
}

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

std::vector<Series> Classify(const std::vector<SeriesCandidate>& images) {
  std::vector<Series> series;
  for (const SeriesCandidate& image : images) {
    const Kind kind = IsNamedAsPhoto(image.name) ? Kind::kPhoto : Kind::kScan;
    series.push_back({image.name, image.size, image.size == Size() ? Kind::kElsewhere : kind});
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

void ChooseAmongSeries(const std::vector<SeriesCandidate>& images, std::optional<int> wanted, SlideInfo& info) {
  info.series = Classify(images);
  if (wanted && *wanted >= std::ssize(images)) {
    throw SlideError("there is no series {}: the file holds 0 to {}, which `slidemill inspect` lists", *wanted,
                     images.size() - 1);
  }
  info.series_read = wanted ? *wanted : DefaultOf(info.series);
  const std::string left_out = DescribeLeftOut(info.series, info.series_read);
  if (!wanted && !left_out.empty()) info.warnings.push_back(left_out);
}

bool HasShapeOf(Size reduced, Size whole) {
  if (reduced.width < 1 || whole.width < 1) return false;
  const double downsample = 1.0 * whole.width / reduced.width;
  return std::abs(whole.height / downsample - reduced.height) <= 2 + 0.005 * reduced.height;
}

}  // namespace slidemill
