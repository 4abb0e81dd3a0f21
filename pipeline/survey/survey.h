// All that belongs to a slide as a whole. It is fixed before the first tile and kept in the journal.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/image.h"
#include "core/slide_row.h"
#include "core/tissue_mask.h"
#include "core/units.h"

namespace slidemill {

// What decides a slide's results. Results of different origins are never mixed.
struct Origin {
  std::string pipeline;  // a hash of its description
  std::string input;     // the file's fingerprint
  std::optional<double> given_mpp;
  int jpeg_quality = 0;  // of image.tif, which without one is in Deflate
  std::string regions;   // the fingerprints of those files, if there are any
  std::string labels;
  std::optional<int> series;          // that the user chose, of a file with several
  std::string objects;                // the fingerprint of imported objects, or a hash of an earlier run's origin
  std::optional<PlaneChoice> planes;  // if the slide was read as channels

  std::string adjustments;  // the fingerprints of its corrections and its transform, if it has any

  bool operator==(const Origin&) const = default;
};

// The areas are in analysis pixels, of the part that lies on the slide and in no earlier region.
struct SurveyedRegion {
  std::string name;
  std::string class_name;
  double pixels = 0;
  double tissue_pixels = 0;
};

// What is done to a label image before it is used.
struct LabelChanges {
  bool is_split = false;  // into the pieces of a binary mask
  Point offset;           // in analysis pixels
};

inline constexpr int kThumbnailSide = 768;

struct Survey {
  Origin origin;
  std::vector<std::string> outputs;  // the words of --write, which the records serve
  bool skip_damaged = false;
  bool joins = false;     // The tiles' records hold pieces, which are joined into objects later.
  bool is_brief = false;  // as for a preview, which needs only a rough idea of the quality

  Scale scale;
  std::string mpp_source;
  Point bounds_origin;
  int tile_size = 0;
  TissueMask tissue;
  double tissue_pixels = 0;  // of the analysis image, without the mask's margin, and within the regions
  double mark_pixels = 0;
  std::optional<TissueMask> canvas;  // where black is read as glass; its cells are sized in level-0 pixels
  std::map<int, std::map<std::string, double>> estimates;  // by the plan's step, then by parameter
  std::vector<std::string> warnings;
  bool truncated = false;

  std::vector<SurveyedRegion> regions;
  std::optional<std::map<int, Rect>> cores;  // if set, the only tiles that are wanted, and which part of each
  std::vector<LargeLabel> large_labels;      // by id
  LabelChanges label_changes;
  std::vector<Rect> crops;  // where the records keep outlines for the report
  Rgb thumbnail;            // if one came at no cost; LoadSurvey leaves it out
  std::optional<TissueMask>
      solid_tissue;  // The solid tissue has no margin. LoadSurvey leaves it out too, and the next two.
  std::optional<TissueMask> marks;
  std::optional<TissueMask> blurred;
  std::string stain;  // The stain and the blur are as in slides.csv.
  std::optional<double> blurred_share;
  std::vector<std::string> channels;  // if the pipeline reads any

  Grid Tiling() const { return {scale.AnalysisSize(), {tile_size, tile_size}}; }
  Rect CoreOf(int tile) const { return cores ? cores->at(tile) : Tiling().Cell(tile); }
  std::vector<int> TilesWithTissue() const;
  std::vector<int> RowsWithTissue() const;  // of tiles
  bool WritesImage() const {
    return std::ranges::count(outputs, "image") + std::ranges::count(outputs, "image-zarr") > 0;
  }
};

}  // namespace slidemill
