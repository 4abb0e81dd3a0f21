#include "results/journal/tile_record.h"

#include <cmath>

#include "core/parallel.h"
#include "kernels/cpu/components.h"
#include "kernels/cpu/mask_logic.h"
#include "ops/catalog.h"
#include "ops/fidelity.h"
#include "results/journal/batch_encoding.h"
#include "results/journal/epithelium_cells.h"
#include "results/journal/piece_records.h"
#include "results/summary/mask_area.h"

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

std::vector<StepCounts> CountClasses(const Plan& plan, const Batch& batch, size_t first_feature) {
  std::vector<StepCounts> counts(plan.steps.size());
  for (const int index : plan.features) {
    const Plan::Step& step = plan.steps[index];
    if (!step.Declared().summarize) continue;
    counts[index].resize(plan.columns[step.first_column].classes.size());
    for (const double value : batch.columns[first_feature + step.first_column]) {
      if (!std::isnan(value)) ++counts[index].at(static_cast<size_t>(value));
    }
  }
  return counts;
}

// The totals and the distributions are taken before the values are rounded. The objects lie in `window`.
Totals PutObjects(TileObjects objects, const Rect& window, const Plan& plan, const Survey& survey,
                  const BatchMaker& batches, TileRecord& record) {
  Totals totals = TotalsOf(objects.batch, batches.first_feature(), plan.columns.size());
  totals.counts = CountClasses(plan, objects.batch, batches.first_feature());
  record.sections[kDistributionsSection] = {Distributions::Of(objects, batches.schema(), survey, window).Encode()};
  batches.Round(objects.batch);
  record.sections[kObjectsSection] = EncodeChunks(batches.schema(), objects.batch);
  return totals;
}

int64_t OversizePixelsOf(const TilePart& part, const Plan& plan) {
  if (part.served == nullptr) return std::get<Objects>(part.values[plan.objects]).oversize_area;
  const Labels* imported = plan.labels != kNoStep ? &std::get<Labels>(part.values[plan.labels]) : nullptr;
  return OversizePixels(std::get<Labels>(part.values[plan.objects - 1]), imported, part.frame, part.served);
}

StepCounts CompareImagesOf(const TilePart& part, const Plan& plan, const Rect& core) {
  const auto compare = [&](const Rect& area) {
    const Rect inside = area.Moved(-part.frame.window.origin());
    return CompareImages(std::get<Rgb>(part.values[0]), part.values[plan.image], inside);
  };
  if (part.served == nullptr) return compare(core);
  Totals sum{.counts = {{}}};
  const Grid grid{core.size(), {kImageTileSide, kImageTileSide}};
  for (int i = 0; i < grid.count(); ++i) {
    const Rect area = grid.Cell(i).Moved(core.origin());
    if (part.Serves(area.origin())) sum.Add({.counts = {compare(area)}});
  }
  return sum.counts[0];
}

// An object is held whole while it is written, and for some files its outline too.
void RequireRoomToWrite(const std::vector<Piece>& objects, const Survey& survey, MemoryLimit memory) {
  constexpr int64_t kBytesPerRun = 48;
  constexpr int64_t kBytesPerRunOfOutline = 256;
  const bool has_outlines =
      std::ranges::count(survey.outputs, "geojson") + std::ranges::count(survey.outputs, "parquet") > 0;
  for (const Piece& object : objects) {
    memory.Require(std::ssize(object.runs) * (has_outlines ? kBytesPerRunOfOutline : kBytesPerRun),
                   "writing the outline of its largest object");
  }
}

}  // namespace

TileRecorder::TileRecorder(int tile, const Plan& plan, const Survey& survey, const BatchMaker& batches,
                           const Frame& frame, const Totals& so_far)
    : plan_(plan), survey_(survey), batches_(batches), frame_(frame), record_{tile} {
  totals_.Add(so_far);
}

void TileRecorder::AddRuns(int step, const TilePart& part, std::vector<Run>& runs) const {
  const auto& mask = std::get<Mask>(part.values[step]);
  for (const Run& run : cpu::FindRuns(part.served != nullptr ? cpu::And(mask, *part.served) : mask.Share())) {
    const Rect inside = run.box().Moved(part.frame.window.origin()).Intersection(frame_.core);
    if (!inside.empty()) runs.push_back({inside.y0, inside.x0, inside.x1});
  }
}

// A plan that joins has no step that minds clumps, so its tiles have one part.
void TileRecorder::Add(const TilePart& part) {
  if (plan_.image != kNoStep) totals_.Add({.counts = {CompareImagesOf(part, plan_, frame_.core)}});
  if (plan_.area_mask != kNoStep) AddRuns(plan_.area_mask, part, area_runs_);
  if (plan_.compartments != kNoStep) AddRuns(plan_.compartments, part, epithelium_);
  if (plan_.joins) {
    record_.sections[kObjectsSection] = {EncodePieces(plan_, part.frame, part.values)};
  } else if (plan_.objects != kNoStep) {
    objects_.push_back(batches_.Make(part));
    totals_.oversize_pixels += OversizePixelsOf(part, plan_);
  }
}

TileRecord TileRecorder::Finish(const StudiedArea* studied) && {
  if (!objects_.empty())
    totals_.Add(PutObjects(MergeParts(std::move(objects_)), frame_.window, plan_, survey_, batches_, record_));
  if (plan_.area_mask != kNoStep) {
    totals_.counts.resize(plan_.steps.size());
    totals_.counts[plan_.area_mask] = CountMaskPixels(std::move(area_runs_), frame_, *studied);
  }
  record_.sections[kEpitheliumSection] = {EncodeEpitheliumCells(epithelium_, plan_.scale)};
  record_.sections[kTotalsSection] = {totals_.Encode()};
  return std::move(record_);
}

void RecordJoinedObjects(const Records& records, const Plan& plan, const BatchMaker& batches, const RegionMap* regions,
                         MemoryLimit memory, const std::function<void(const TileRecord&)>& visit) {
  PieceJoiner joiner;
  for (const int row : records.Rows()) {
    std::vector<TilePieces> tiles;
    for (const OpenRecord& tile : records.OpenRow(row))
      tiles.push_back(DecodePieces(plan, tile.Read(kObjectsSection).TakeRest()));
    std::vector<Piece> joined = joiner.JoinRow(std::move(tiles));
    RequireRoomToWrite(joined, records.survey(), memory);
    TileRecord record{RecordOfJoined(row)};
    const Totals totals = PutObjects(batches.Make(std::move(joined), regions), Rect::Of(plan.scale.AnalysisSize()),
                                     plan, records.survey(), batches, record);
    record.sections[kTotalsSection] = {totals.Encode()};
    visit(record);
  }
}

}  // namespace slidemill
