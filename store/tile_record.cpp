#include "store/tile_record.h"

#include "core/parallel.h"
#include "ops/fidelity.h"
#include "pipeline/clumps.h"
#include "store/batch_encoding.h"
#include "store/distributions.h"

namespace slidemill {
namespace {

Totals TotalsOf(const Batch& batch, size_t first_feature, size_t features) {
  Totals totals{.objects = std::ssize(batch.shapes), .columns = std::vector<ColumnTotals>(features)};
  for (const Shape& shape : batch.shapes) totals.object_pixels += shape.area;
  ParallelFor(static_cast<int>(features), 1, [&](int first, int last) {
    for (int i = first; i < last; ++i) totals.columns[i] = ColumnTotals::Of(batch.columns[first_feature + i]);
  });
  return totals;
}

std::vector<std::string> EncodeChunks(const Schema& schema, const Batch& batch) {
  std::vector<std::string> chunks(CeilDiv(batch.size(), kRowsPerChunk));
  ForEachPiece(batch.size(), kRowsPerChunk, [&](size_t chunk, size_t first, size_t rows) {
    chunks[chunk] = EncodeChunk(schema, batch, first, rows);
  });
  return chunks;
}

}  // namespace

// The totals and the distributions are taken before the values are rounded.
TileRecord MakeRecord(int tile, const Plan& plan, const Survey& survey, const BatchMaker& batches, const Frame& frame,
                      const std::vector<Value>& values, const Totals& so_far) {
  TileRecord record{tile};
  Totals totals;
  totals.Add(so_far);
  if (plan.image != kNoStep) {
    totals.Add({.counts = {CompareImages(std::get<Rgb>(values[0]), values[plan.image], frame.CoreInWindow())}});
  }
  if (plan.objects != kNoStep) {
    TileObjects objects = batches.Make(frame, values);
    totals.Add(TotalsOf(objects.batch, batches.first_feature(), plan.columns.size()));
    totals.oversize_pixels += std::get<Objects>(values[plan.objects]).oversize_area;
    record.sections[kDistributionsSection] = {Distributions::Of(objects, batches.schema(), survey, frame).Encode()};
    batches.Round(objects.batch);
    record.sections[kObjectsSection] = EncodeChunks(batches.schema(), objects.batch);
  }
  if (const int64_t pixels = PixelsOfCutClumps(plan, frame, values); pixels > 0) {
    totals.counts.resize(plan.steps.size());
    totals.counts[plan.clumps[0]] = {pixels};
  }
  record.sections[kTotalsSection] = {totals.Encode()};
  return record;
}

}  // namespace slidemill
