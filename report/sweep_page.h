// sweep.html, which plots each figure of a sweep against the parameter's value.
#pragma once

#include <string>
#include <vector>

namespace slidemill {

struct SweepTable {
  struct Column {
    std::string name;
    std::vector<double> figures;  // by value; NaN where there is none
  };

  std::string parameter;
  std::vector<std::string> values;  // as the user wrote them
  std::vector<Column> columns;

  // A new name adds a column.
  void Put(const std::string& name, size_t value, double figure);
};

std::string DrawSweepPage(const SweepTable& table);

}  // namespace slidemill
