// The figures that regions.csv and `slidemill summarize` give for a group of objects.
#pragma once

#include "objects/classes.h"

namespace slidemill {

struct GroupCounts {
  int64_t objects = 0;
  double tissue_mm2 = 0;                        // It is NaN if that of any part is unknown.
  std::map<std::string, ClassCounts> by_class;  // by column
};

class GroupFigures {
 public:
  // Takes note of the slide's columns of classes, and of their classes, but for the columns that are left out.
  void AddClassesOf(const Schema& schema, const std::vector<std::string>& left_out = {});

  std::vector<std::string> Names() const;
  // They are numbers, or empty.
  std::vector<std::string> CellsOf(const GroupCounts& group) const;

 private:
  // Of several columns of grades, the first has the figures.
  const Field* FindGrades() const;

  std::vector<Field> fields_;
};

// A line of a table of ours. The keys are text, and the figures numbers.
std::string CsvLine(const std::vector<std::string>& keys, const std::vector<std::string>& figures = {});

}  // namespace slidemill
