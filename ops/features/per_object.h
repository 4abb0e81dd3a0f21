#pragma once

#include "core/parallel.h"
#include "ops/value.h"

namespace slidemill {

// Calls measure(object, scratch, row) for every object. A Scratch is passed on from one object to the next.
template <class Scratch, class Measure>
Features MeasureEach(const Objects& objects, size_t columns, const Measure& measure) {
  Features features{columns, std::vector<double>(columns * objects.list.size())};
  ParallelFor(static_cast<int>(objects.list.size()), 256, [&](int first, int last) {
    Scratch scratch;
    for (int i = first; i < last; ++i) measure(objects.list[i], scratch, features.cells.data() + i * columns);
  });
  return features;
}

// Calls fill(index, row) for every row.
template <class Fill>
Features FillRows(size_t rows, size_t columns, const Fill& fill) {
  Features features{columns, std::vector<double>(columns * rows)};
  for (size_t i = 0; i < rows; ++i) fill(i, features.cells.data() + i * columns);
  return features;
}

}  // namespace slidemill
