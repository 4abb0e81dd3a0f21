#include "pipeline/survey/slide_memory.h"

#include "input/chunked_slide.h"

namespace slidemill {
namespace {

constexpr int kSmallestFittedTile = 256;
constexpr int64_t kBytesInProgramsShare = 24 << 20;  // what open slides and assembly may take without being counted

// A large chunk is there compressed, as samples and as pixels. An overview is made from a band of whole strips.
int64_t BytesForDecoding(const SlideInfo& info) {
  constexpr int kRowsOfBand = 384;
  const auto [size, chunk] = info.levels[0];
  if (chunk.Longest() <= ChunkedSlide::kLargestUncachedSide) return 0;
  const int64_t kept = std::max(chunk.Area(), std::min(size.Area(), ChunkedSlide::kCachedPixels));
  return 3 * (kept + chunk.Area() + int64_t{chunk.width} * std::min(size.height, kRowsOfBand));
}

// The merge has a buffer for each tile of a row, and a pyramid's second level a band of 256 rows. Parquet has
// buffers for each of the table's columns.
int64_t BytesForAssembly(const Plan& plan, const Survey& survey) {
  const Grid tiling = survey.Tiling();
  const int64_t of_parquet = std::ranges::count(survey.outputs, "parquet") * std::ssize(plan.columns) * (80 << 10);
  if (!survey.WritesImage()) return of_parquet + tiling.columns() * (int64_t{160} << 10);
  return of_parquet + tiling.columns() * (int64_t{256} << 10) + int64_t{3} * 256 * tiling.image.width / 4;
}

// What the rows of the fullest tile take, as numbers and as their record, beyond what Plan::BytesPerTile allows for.
int64_t BytesForCrowding(const LabelCensus& census, const Plan& plan, const Survey& survey) {
  const int64_t bytes_per_label = 400 + 18 * std::ssize(plan.columns);
  constexpr int64_t kBytesPerRun = 160;
  const Grid tiling = survey.Tiling();
  int64_t most = 0;
  for (int tile = 0; tile < tiling.count(); ++tile) {
    const int64_t labels = census.CountIn(tiling.Cell(tile)).labels;
    const int64_t runs = census.CountIn(tiling.Cell(tile).Grown(plan.halo)).runs;
    most = std::max(most, labels * bytes_per_label + runs * kBytesPerRun);
  }
  const auto allowed = static_cast<int64_t>(Operation().scratch_per_pixel) * tiling.Cell(0).size().Area();
  return std::max<int64_t>(0, most - allowed);
}

int64_t BytesForLargeLabel(const LabelCensus& census, const Plan& plan) {
  int side = 0;
  for (const LargeLabel& label : census.large) {
    if (label.IsMeasured() && plan.ReportsImportedLabels()) side = std::max(side, label.box.size().Longest());
  }
  return side > 0 ? plan.BytesPerTile(side) : 0;
}

int64_t BytesNeeded(const SlideFiles& files, const Plan& plan, const std::optional<LabelCensus>& labels,
                    const Survey& survey) {
  constexpr int64_t kBytesPerLargeLabel = 1000;  // as JSON
  int64_t for_tile = plan.BytesPerTile(survey.Tiling().Cell(0).size().Longest()) +
                     kSlidesKeptOpen * files.slide->info().cache_per_reader;
  int64_t for_slide = BytesForDecoding(files.slide->info()) + BytesForAssembly(plan, survey);
  if (files.region_file) for_slide += files.region_file->bytes;
  if (labels) {
    for_tile += BytesForCrowding(*labels, plan, survey) + BytesForLargeLabel(*labels, plan);
    for_slide += files.LabelsFor(survey).BytesKept(labels->CountIn(Rect::Of(labels->grid.image)).runs) +
                 kBytesPerLargeLabel * std::ssize(labels->large);
  }
  return files.memory.tiles_at_once * for_tile + std::max<int64_t>(0, for_slide - kBytesInProgramsShare);
}

}  // namespace

void FitTilesToMemory(const SlideFiles& files, const Plan& plan, const std::optional<LabelCensus>& labels,
                      Survey& survey) {
  const int wanted = survey.tile_size;
  const MemoryLimit limit = files.memory.limit;
  // The bounds are generous, and a halo that is a few pixels wider than the typical one should cost no halving.
  const int64_t allowed = limit.bytes + limit.bytes / 16;
  while (true) {
    const int64_t needed = BytesNeeded(files, plan, labels, survey);
    if (needed <= allowed) break;
    if (survey.tile_size / 2 < kSmallestFittedTile) limit.Require(needed, "even in small tiles, the slide");
    survey.tile_size = plan.image != kNoStep ? RoundToImageTiles(survey.tile_size / 2) : survey.tile_size / 2;
  }
  if (survey.tile_size == wanted) return;
  survey.warnings.push_back(fmt::format(
      "tiles of {} pixels are used, since with this slide those of {} do not fit --memory", survey.tile_size, wanted));
}

}  // namespace slidemill
