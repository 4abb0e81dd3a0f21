// What the names of classes mean, and the colours that they get.
#pragma once

#include <map>

#include "objects/batch.h"

namespace slidemill {

// Grades have their usual colours, and other classes those of a palette, by their place.
std::vector<ObjectClass> WithColors(const std::vector<std::string>& names);

// Whether the classes are among negative, positive, 1+, 2+ and 3+, with the first and at least one other. Of imported
// classes, any one will do.
bool HoldsGrades(const Field& field);
// Whether they are graded in steps, and so have an H-score.
bool HasHScore(const Field& field);

// Objects by the name of their class. Those without one are not counted.
using ClassCounts = std::map<std::string, int64_t>;

// These are NaN where there are no objects.
double ShareOf(const ClassCounts& counts, const std::string& name);
double PositiveShare(const ClassCounts& counts);
double HScore(const ClassCounts& counts);

// The epithelial cells that have a grade, and those of them that are not negative.
struct EpithelialIndex {
  int64_t cells = 0;
  int64_t positive = 0;

  double Share() const { return static_cast<double>(positive) / static_cast<double>(cells); }
};

inline constexpr const char* kEpithelialPositiveShare = "epithelial_positive_share";

// Finds the epithelial cells of a table, and their grades.
class EpithelialGrades {
 public:
  // There are none unless the table has grades, and `cell_type` with the class `epithelial`.
  static std::optional<EpithelialGrades> Of(const Schema& schema);

  // The batch must have the schema's columns of classes.
  void Count(const Batch& batch, size_t row, EpithelialIndex& index) const;

 private:
  size_t types_ = 0;
  size_t grades_ = 0;
  double epithelial_ = 0;
  double negative_ = 0;
};

}  // namespace slidemill
