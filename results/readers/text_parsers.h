// Reads the rows of objects.csv and the features of objects.geojson, exactly as slidemill writes them.
#pragma once

#include <map>

#include "objects/outline.h"

namespace slidemill {

// Parts a row at the commas that are not in quotes. The cells keep their quotes, and the last loses the line's end.
void SplitCells(std::string_view row, std::vector<std::string_view>& cells);
// The text that TextCell has made the cell from.
std::string TextOfCell(std::string_view cell);

class RowParser {
 public:
  // The schema must outlive it.
  explicit RowParser(const Schema& schema);

  // Adds a value to each selected column, but no shape. Returns false if the row does not fit the schema.
  bool AddRow(std::string_view row, const Selection& selection, Batch& batch);

 private:
  std::optional<double> ValueOf(std::string_view cell, size_t field) const;

  const Schema& schema_;
  std::vector<std::map<std::string, double, std::less<>>> values_of_names_;  // by field, and then by cell
  std::vector<std::string_view> cells_;
};

// A feature's geometry, in the file's own coordinates. A ring ends with its first corner.
struct WrittenOutline {
  std::vector<Level0Position> corners;
  std::vector<Outline::Ring> rings;
};

// `text` begins with the geometry's type, and loses all up to the end of the coordinates.
bool TakeOutline(std::string_view& text, WrittenOutline& outline);

class FeatureParser {
 public:
  // The schema must outlive it.
  explicit FeatureParser(const Schema& schema) : schema_(schema) {}

  // `text` begins with the geometry's type, and goes at least to the area. Returns false if that is not as we write it.
  bool AddShape(std::string_view text, Batch& batch);

 private:
  const Schema& schema_;
  WrittenOutline written_;
  Outline outline_;
};

}  // namespace slidemill
