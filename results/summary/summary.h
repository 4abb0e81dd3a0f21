// All that is said of a slide as a whole. Areas and other real numbers are rounded to the six digits that are stored,
// so a summary that was read back gives the same figures as a new one. NaN is undefined.
#pragma once

#include "objects/classes.h"
#include "ops/figure.h"
#include "pipeline/survey/survey.h"

namespace slidemill {

// In mm2, by the column that names the places, and then by place.
using PlaceAreas = Named<StepFigures>;

struct RegionSummary {
  std::string name;
  std::string class_name;
  int64_t objects = 0;
  double area_px = NAN;
  double area_mm2 = NAN;
  double objects_per_mm2 = NAN;
  double tissue_mm2 = NAN;
  double objects_per_tissue_mm2 = NAN;
  std::optional<Named<ClassCounts>> classes;  // by column
  StepFigures figures;
  PlaceAreas areas;
};

struct Summary {
  std::string id;
  std::string path;  // as the user wrote it
  SlideRow row;
  std::vector<std::string> warnings;

  // A slide that has failed has none of the rest.
  Origin origin;
  std::optional<std::string> mpp_source;
  std::vector<std::string> channels;
  Named<std::string> composite;  // how each of those is shown
  Named<double> surveyed;        // by STEP.parameter, and not rounded
  std::vector<Point> damage;     // where some or all of the damaged tiles are

  std::optional<Schema> schema;  // of the objects, which release aad4e45 left out
  Named<StepFigures> features;   // the count, mean, std, min and max of each column
  Named<StepFigures> steps;
  StepFigures image;  // which compare the image output with the slide
  std::vector<RegionSummary> regions;
  PlaceAreas areas;
  std::string set_name;       // if it is the summary of a further set
  std::vector<Summary> sets;  // The further sets of objects share the slide's origin and files.

  std::optional<std::map<std::string, std::string>> files;  // their checksums by name, which release aad4e45 left out
  std::vector<std::string> measurements;                    // that an export has added to the GeoJSON

  double TissueMm2() const { return row.Figure("tissue_area_mm2").value_or(NAN); }
  void AddWarning(const std::string& warning);
};

// To six digits.
StepFigures Rounded(StepFigures figures);

}  // namespace slidemill
