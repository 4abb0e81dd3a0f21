// What the names of classes mean, and the colours that they get.
#pragma once

#include <map>
#include <numeric>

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

// The shares and scores are NaN where there are no objects.
double ShareOf(const ClassCounts& counts, const std::string& name);
double PositiveShare(const ClassCounts& counts);
double HScore(const ClassCounts& counts);

// The epithelial cells that have a grade, by that grade from negative up.
struct EpithelialIndex {
  static constexpr int kFewestToScore = 30;

  std::array<int64_t, 4> by_grade{};

  int64_t Cells() const { return AtLeast(0); }
  int64_t AtLeast(int grade) const { return std::accumulate(by_grade.begin() + grade, by_grade.end(), int64_t{0}); }
  double PositiveShare() const { return static_cast<double>(AtLeast(1)) / static_cast<double>(Cells()); }
  // The highest grade that more than a tenth of the cells reach. It is NaN if they are too few.
  double Score() const;
};

inline constexpr const char* kEpithelialPositiveShare = "epithelial_positive_share";
inline constexpr const char* kEpithelialCellsByGrade = "epithelial_cells_by_grade";
inline constexpr const char* kMembraneGradeField = "membrane_class";
inline constexpr const char* kMembraneScore = "membrane_score";

// The figures that the cells' grades give, by name. Those of membranes have the score, and the share of each grade.
std::vector<std::pair<std::string, double>> FiguresOf(const EpithelialIndex& index, bool is_of_membranes);

// A figure as a table shows it. That is a number, but for a score such as 2+.
std::string FigureCell(std::string_view name, std::optional<double> value);

// Finds the epithelial cells of a table, and their grades.
class EpithelialGrades {
 public:
  // There are none unless the table has grades, and `cell_type` with the class `epithelial`.
  static std::optional<EpithelialGrades> Of(const Schema& schema);

  // The batch must have the schema's columns of classes.
  void Count(const Batch& batch, size_t row, EpithelialIndex& index) const;
  bool is_of_membranes() const { return is_of_membranes_; }

 private:
  size_t types_ = 0;
  size_t grades_ = 0;
  double epithelial_ = 0;
  std::vector<int> ranks_;  // by the class of the grades
  bool is_of_membranes_ = false;
};

}  // namespace slidemill
