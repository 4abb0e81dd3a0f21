// A column's numbers, as all text files show them.
#pragma once

#include <charconv>
#include <cmath>

#include "core/numbers.h"
#include "objects/schema.h"

namespace slidemill {

// Needs kNumberRoom, and writes nothing for an undefined value. The type is not one with names.
inline char* WriteValue(char* out, Field::Type type, double value) {
  if (type == Field::Type::kNumber) return WriteSignificant(out, value);
  if (std::isnan(value)) return out;
  if (type == Field::Type::kCoordinate) return WriteHundredths(out, value);
  return std::to_chars(out, out + kNumberRoom, static_cast<int64_t>(value)).ptr;
}

}  // namespace slidemill
