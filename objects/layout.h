// Where a slide's tissue and regions are. With this, steps on objects know areas without a pixel. Everything is in
// level-0 pixels.
#pragma once

#include "core/region_map.h"
#include "core/tissue_mask.h"
#include "objects/marks.h"
#include "objects/transform.h"

namespace slidemill {

struct SlideLayout {
  // The regions of one file.
  struct Drawing {
    std::vector<Region> regions;  // The ignored ones come last.
    bool confines = true;         // Objects outside them were left out.
  };

  std::optional<TissueMask> tissue;  // The tissue has no margin. Release aad4e45 did not store it.
  std::vector<Drawing> drawings;     // The last has the slide's regions, and any others are from earlier runs.
  std::optional<TissueMask> marks;   // Pen marks and blur are only for display.
  std::optional<TissueMask> blurred;
  std::vector<Rect> damage;  // tiles of the file that could not be read, and so were not studied

  std::optional<TissueMask> epithelium;  // if a step has parted the tissue into compartments
  std::optional<Transform> transform;    // if the slide is a section that `register` has aligned

  // What the user has corrected. The areas add up over runs, but the marks are those of the last.
  struct Corrections {
    std::vector<Region> left_out;
    std::vector<Region> painted;  // Each has a compartment as its class, and the latest comes first.
    std::vector<Mark> marks;      // kIgnoreClass deletes a cell, and any other class becomes its own.
  } corrections;

  std::span<const Region> regions() const {
    return drawings.empty() ? std::span<const Region>() : drawings.back().regions;
  }
};

// The part of a slide in which objects were looked for and kept: its undamaged tissue, within all drawings that
// confine, and outside what the user has left out.
class StudiedArea {
 public:
  // The layout must outlive it.
  StudiedArea(const SlideLayout& layout, Size slide);

  // The stretches go from left to right. Each lies in one of the slide's regions, or else has the region -1.
  std::vector<RegionMap::Stretch> StretchesAt(double y) const;
  // The studied part of some rectangles that do not overlap, by region. What lies in none comes first.
  std::vector<double> AreasWithin(std::span<const Rect> areas) const;

  struct Areas {
    double all = 0;  // of a region, with its glass
    double studied = 0;
    double epithelium = 0;  // within that
  };
  // By region. What lies in none comes first.
  std::vector<Areas> AreasOfRegions() const;
  // With the user's corrections, and whether or not it is studied.
  std::vector<RegionMap::Stretch> EpitheliumAt(double y) const;

 private:
  const SlideLayout& layout_;
  Size slide_;
  std::vector<Run> tissue_;
  std::vector<Run> epithelium_;
  RegionMap left_out_;
  RegionMap painted_;
  std::vector<RegionMap> maps_;  // by drawing
};

// What to tell the user of an area that was measured without the tissue's mask.
inline constexpr const char* kNoTissueWarning =
    "the earlier run did not store where the tissue is, so the areas of new regions and of bands include any glass";

}  // namespace slidemill
