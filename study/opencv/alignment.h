// Aligns two sections of one block by their pictures. It lies in OpenCV's module, and throws std::exception.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/geometry.h"

namespace slidemill {

// A whole section at a coarse scale. Both images go row by row.
struct SectionPicture {
  Size size;
  double microns = 1;           // the side of a pixel
  std::vector<uint8_t> stain;   // how much darker a pixel is than the glass
  std::vector<uint8_t> tissue;  // 255 in the tissue with its lumens, else 0
};

// Positions are in microns from a picture's corner.
struct Alignment {
  using Affine = std::array<double, 6>;  // from the reference to the section, row by row

  // The nodes of a square grid on the reference, and where each lies on the section.
  Size nodes;
  std::array<double, 2> first_node{};
  double spacing = 0;
  std::vector<std::array<double, 2>> places;

  // The check, on patches of tissue that the fit has not seen.
  double error = 0;              // the median distance to their best matches
  double evidence = 0;           // how much better they match in their places than elsewhere, in standard deviations
  double evidence_of_rival = 0;  // of the likeliest other angle, which shows how much chance gives in this tissue

  bool IsProven() const { return evidence >= std::max(7.0, 1.6 * evidence_of_rival); }
};

// Without a start, it tries every angle, also mirrored.
Alignment Align(const SectionPicture& reference, const SectionPicture& section,
                const std::optional<Alignment::Affine>& start);

}  // namespace slidemill
