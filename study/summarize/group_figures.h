// The figures that regions.csv and `slidemill summarize` give for a group of objects.
#pragma once

#include "core/slide_row.h"
#include "objects/classes.h"
#include "results/summary/mask_area.h"

namespace slidemill {

// An area is NaN if that of any part is unknown.
struct GroupAreas {
  static GroupAreas Of(const RegionSummary& region) { return {region.tissue_mm2, {region.figures, region.tissue_mm2}}; }
  static GroupAreas Of(const Summary& slide);
  static GroupAreas WithoutMask(double tissue_mm2) { return {tissue_mm2, {{}, tissue_mm2}}; }

  void Add(const GroupAreas& other);

  double tissue_mm2 = 0;
  MaskArea mask;
};

struct GroupCounts {
  int64_t objects = 0;
  GroupAreas areas;
  std::map<std::string, ClassCounts> by_class;  // by column
  EpithelialIndex epithelial;
};

class GroupFigures {
 public:
  // Takes note of the slide's columns of classes, and of their classes, but for the columns that are left out.
  void AddClassesOf(const Schema& schema, const std::vector<std::string>& left_out = {});
  // Takes note of whether the slide has objects, an index of epithelial cells, and a mask's area.
  void AddSlide(const SlideRow& row);

  std::vector<std::string> Names() const;
  // The cells are numbers, or empty.
  std::vector<std::string> CellsOf(const GroupCounts& group) const;

 private:
  // Of several columns of grades, the first has the figures.
  const Field* FindGrades() const;
  std::vector<std::pair<std::string, double>> EpithelialFigures(const EpithelialIndex& index) const;

  std::vector<Field> fields_;
  bool has_objects_ = false;
  bool has_mask_ = false;
  bool has_epithelial_index_ = false;
  bool has_membranes_ = false;
};

// A line of a table of ours. The keys are text, and the figures numbers.
std::string CsvLine(const std::vector<std::string>& keys, const std::vector<std::string>& figures = {});

}  // namespace slidemill
