// A tile's rows of objects.csv, as numbers.
#pragma once

#include "pipeline/plan.h"
#include "results/survey.h"

namespace slidemill {

// With its unit, such as "area_um2".
std::string ColumnName(const Column& column, const Scale& scale);
// From analysis pixels to that unit.
double UnitFactor(Column::Dimension dimension, const Scale& scale);

// Its arguments must outlive it. `values` holds the plan's results.
class TileTable {
 public:
  struct Row {
    const Object* object;     // in the window; or none, for
    const LargeLabel* large;  // this
    Point anchor;             // in the analysis image
    int64_t area;
    Level0Position centroid;
    uint32_t source_id;
    int region;  // 0 if there are none
  };

  TileTable(const Plan& plan, const Survey& survey, const Frame& frame, const std::vector<Value>& values);

  // By anchor.
  const std::vector<Row>& rows() const { return rows_; }

  // In the column's unit. NaN is undefined.
  double Cell(const Row& row, size_t column) const {
    const Source& source = sources_[column];
    if (row.object != nullptr)
      return source.features->Row(row.object - objects_.list.data())[source.column] * source.factor;
    return source.is_area ? static_cast<double>(row.area) * source.factor : std::numeric_limits<double>::quiet_NaN();
  }

 private:
  struct Source {
    const Features* features;
    size_t column;
    double factor;
    bool is_area;
  };

  const Objects& objects_;
  std::vector<Source> sources_;
  std::vector<Row> rows_;
};

}  // namespace slidemill
