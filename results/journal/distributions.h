// What the report, the overview and the regions' figures need from a slide's tiles. They add up in any order.
#pragma once

#include "results/journal/tile_objects.h"

namespace slidemill {

// A column whose distribution the report shows. The bins are fixed, so that slides can be compared, and the outermost
// are open-ended.
struct MainFeature {
  static constexpr int kBins = 80;

  std::string_view column;
  double low;
  double high;
  bool is_logarithmic = false;
};

// The features' places are stored in journals.
inline constexpr std::array<MainFeature, 7> kMainFeatures{{
    {"area_um2", 2, 2000, true},
    {"area_px", 4, 40000, true},
    {"eccentricity", 0, 1},
    {"solidity", 0.5, 1},
    {"hematoxylin_mean", -0.2, 2.2},
    {"eosin_mean", -0.4, 1.2},
    {"dab_mean", -0.2, 2.2},
}};

// In level-0 pixels.
Grid DensityGrid(const Scale& scale);
// The cell that holds an object's centroid.
int CellOf(const Grid& grid, const Batch& batch, size_t row);

struct Distributions {
  explicit Distributions(const Survey& survey);
  static Distributions Of(const TileObjects& objects, const Schema& schema, const Survey& survey, const Rect& window);

  // For all but `by_region`. Only the crops that meet `window` are looked at.
  void Add(const Batch& batch, const Schema& schema, const Survey& survey, const Rect& window);

  std::string Encode() const;
  // No bytes add nothing. Throws SlideError.
  void AddEncoded(std::string_view bytes);

  // The vectors count objects.
  std::vector<int64_t> by_cell;
  std::vector<int64_t> by_region;
  std::vector<int64_t> by_bin;  // of one main feature after the other
  // For each of the survey's crops, the runs in it, from its corner. Each object has a label of its own, and none 0.
  std::vector<std::vector<Run>> crops;
};

}  // namespace slidemill
