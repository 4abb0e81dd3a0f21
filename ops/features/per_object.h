// Fills a table with a row for each of a tile's objects. The row of an object without a ring stays undefined.
#pragma once

#include "core/parallel.h"
#include "objects/batch.h"
#include "ops/value.h"

namespace slidemill {

inline Features UndefinedFeatures(const Objects& objects, size_t columns) {
  return {columns, std::vector(columns * objects.owners.value_or(objects.list.size()), kUndefined)};
}

inline double* RowOf(Features& features, const Objects& objects, size_t index) {
  return features.cells.data() + features.columns * (objects.owners ? objects.list[index].runs[0].label : index);
}

// Calls measure(object, scratch, row) for every object. A Scratch is passed on from one object to the next.
template <class Scratch, class Measure>
Features MeasureEach(const Objects& objects, size_t columns, const Measure& measure) {
  Features features = UndefinedFeatures(objects, columns);
  ParallelFor(static_cast<int>(objects.list.size()), 256, [&](int first, int last) {
    Scratch scratch;
    for (int i = first; i < last; ++i) measure(objects.list[i], scratch, RowOf(features, objects, i));
  });
  return features;
}

// Calls fill(index, row) for every object.
template <class Fill>
Features FillRows(const Objects& objects, size_t columns, const Fill& fill) {
  Features features = UndefinedFeatures(objects, columns);
  for (size_t i = 0; i < objects.list.size(); ++i) fill(i, RowOf(features, objects, i));
  return features;
}

}  // namespace slidemill
