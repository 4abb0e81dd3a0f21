// A condition on an object's columns, such as `area_um2 > 12 and cell_type != 'stromal'`. docs/reference/studies.md has
// the syntax.
#pragma once

#include "objects/batch.h"

namespace slidemill {

class Condition {
 public:
  // Throws UsageError, with the place in the text. A class that its column lacks is a mistake only if `checks_classes`,
  // since some columns have other classes on other slides.
  Condition(std::string_view text, const Schema& schema, bool checks_classes);

  // The columns that it reads.
  const std::vector<size_t>& fields() const { return fields_; }
  // Tells of a class, or of a column, that only some slides have, and this one lacks. Such a column's values count
  // as undefined.
  const std::string& warning() const { return warning_; }

  // Gives 1 or 0, or NaN where an undefined value leaves that open.
  double At(const Batch& batch, size_t row) const { return evaluate_(batch, row); }

 private:
  class Parser;
  using Evaluate = std::function<double(const Batch& batch, size_t row)>;

  Evaluate evaluate_;
  std::vector<size_t> fields_;
  std::string warning_;
};

}  // namespace slidemill
