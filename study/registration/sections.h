// Aligns a section to the reference of its block. All of it throws SlideError.
#pragma once

#include "core/image.h"
#include "core/mask.h"
#include "objects/marks.h"
#include "results/transform_file.h"
#include "study/opencv/alignment.h"

namespace slidemill {

struct TissueSection {
  // `unused` has pen marks and a black canvas, and `tissue` is in the overview's pixels too.
  TissueSection(const Rgb& overview, const Mask& tissue, const Mask& unused, bool is_fluorescence, double microns,
                Level0Position cell);

  SectionPicture picture;
  Level0Position microns_per_pixel;  // of level 0, across and down
  std::vector<Mark> landmarks;       // Landmarks of one class, on two sections, are one place.
};

// The result has the map, the error and a message.
StoredTransform AlignSection(const TissueSection& reference, const TissueSection& section);

// The regions as they lie on the section. Their edges bend with the map, and end at the section's edge.
std::vector<Region> CarryRegions(const std::vector<Region>& regions, const Transform& map, Size section);

// The reference in green over the aligned section in magenta. Where they agree it is grey.
Rgb BlendSections(const TissueSection& reference, const TissueSection& section, const Transform& map);

}  // namespace slidemill
