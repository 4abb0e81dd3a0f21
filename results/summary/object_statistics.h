// What a slide's summary and pictures need from its objects as they are reported. The tiles cannot tell that, once a
// later step has chosen among them or classed them.
#pragma once

#include "objects/classes.h"
#include "results/journal/distributions.h"
#include "results/journal/totals.h"

namespace slidemill {

struct ObjectStatistics {
  struct Counts {
    int64_t objects = 0;
    std::map<size_t, ClassCounts> by_class;  // by field
    EpithelialIndex epithelial;
  };

  // Reads the objects once, and throws SlideError. Without `redraws`, the distributions stay empty.
  ObjectStatistics(const ObjectSource& objects, const Survey& survey, const std::vector<size_t>& fields_to_total,
                   bool redraws);

  Counts all;
  std::map<std::pair<std::string, std::string>, Counts> by_region;  // by its name and its class
  std::map<size_t, ColumnTotals> totals;                            // by field
  std::vector<std::vector<int64_t>> cells_by_class;  // on the density grid, for the class that QuPath shows
  Distributions distributions;
};

}  // namespace slidemill
