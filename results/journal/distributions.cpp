#include "results/journal/distributions.h"

#include <cmath>

#include "core/bytes.h"

namespace slidemill {
namespace {

int BinOf(double value, const MainFeature& feature) {
  const double share = feature.is_logarithmic ? std::log(value / feature.low) / std::log(feature.high / feature.low)
                                              : (value - feature.low) / (feature.high - feature.low);
  return static_cast<int>(std::clamp(share * MainFeature::kBins, 0.0, MainFeature::kBins - 1.0));
}

void CountInBins(const Batch& batch, const Schema& schema, std::vector<int64_t>& by_bin) {
  for (size_t i = 0; i < kMainFeatures.size(); ++i) {
    const std::optional<size_t> field = schema.Find(kMainFeatures[i].column);
    if (!field) continue;
    for (const double value : batch.columns[*field]) {
      if (!std::isnan(value)) ++by_bin[i * MainFeature::kBins + BinOf(value, kMainFeatures[i])];
    }
  }
}

void KeepRunsIn(const Rect& crop, const Batch& batch, std::vector<Run>& runs) {
  for (size_t row = 0; row < batch.size(); ++row) {
    const Shape& shape = batch.shapes[row];
    if (shape.box.Intersection(crop).empty()) continue;
    const uint32_t label = 1 + static_cast<uint32_t>(shape.anchor.y % 32768 << 16 | shape.anchor.x % 65536);
    for (const Run& run : batch.RunsOf(row)) {
      const Rect part = run.box().Intersection(crop).Moved(-crop.origin());
      if (!part.empty()) runs.push_back({part.y0, part.x0, part.x1, label});
    }
  }
}

// As the number of those above zero, and then the place and the count of each.
void AppendCounts(const std::vector<int64_t>& counts, std::string& bytes) {
  AppendBytes(bytes, static_cast<uint32_t>(counts.size() - std::ranges::count(counts, 0)));
  for (uint32_t place = 0; place < counts.size(); ++place) {
    if (counts[place] != 0) AppendBytes(bytes, place, static_cast<uint32_t>(counts[place]));
  }
}

void TakeCounts(std::string_view& bytes, std::vector<int64_t>& counts) {
  uint32_t left = 0;
  TakeBytes(bytes, left);
  for (uint32_t place = 0, count = 0; left > 0; --left) {
    TakeBytes(bytes, place, count);
    if (place >= counts.size()) FailOnCorruptRecord();
    counts[place] += count;
  }
}

}  // namespace

// A cell must be large enough to hold several nuclei.
Grid DensityGrid(const Scale& scale) {
  constexpr int kMostCells = 96;
  constexpr double kLeastMicrons = 60;
  constexpr double kTypicalMpp = 0.5;
  const int side = std::max(CeilDiv(scale.level0.Longest(), kMostCells),
                            static_cast<int>(std::ceil(kLeastMicrons / scale.level0_mpp.value_or(kTypicalMpp))));
  return {scale.level0, {side, side}};
}

int CellOf(const Grid& grid, const Batch& batch, size_t row) {
  const int x = std::min(static_cast<int>(batch.columns[Schema::kX][row]), grid.image.width - 1);
  const int y = std::min(static_cast<int>(batch.columns[Schema::kY][row]), grid.image.height - 1);
  return y / grid.cell.height * grid.columns() + x / grid.cell.width;
}

Distributions::Distributions(const Survey& survey)
    : by_cell(DensityGrid(survey.scale).count()),
      by_region(survey.regions.size()),
      by_bin(kMainFeatures.size() * MainFeature::kBins),
      crops(survey.crops.size()) {}

Distributions Distributions::Of(const TileObjects& objects, const Schema& schema, const Survey& survey,
                                const Rect& window) {
  Distributions distributions(survey);
  distributions.Add(objects.batch, schema, survey, window);
  if (survey.regions.empty()) return distributions;
  for (const int region : objects.regions) ++distributions.by_region[region];
  return distributions;
}

void Distributions::Add(const Batch& batch, const Schema& schema, const Survey& survey, const Rect& window) {
  const Grid grid = DensityGrid(survey.scale);
  for (size_t row = 0; row < batch.size(); ++row) ++by_cell[CellOf(grid, batch, row)];
  CountInBins(batch, schema, by_bin);
  for (size_t i = 0; i < survey.crops.size(); ++i) {
    if (!survey.crops[i].Intersection(window).empty()) KeepRunsIn(survey.crops[i], batch, crops[i]);
  }
}

std::string Distributions::Encode() const {
  std::string bytes;
  for (const auto* counts : {&by_cell, &by_region, &by_bin}) AppendCounts(*counts, bytes);
  for (uint32_t crop = 0; crop < crops.size(); ++crop) {
    for (const Run& run : crops[crop]) AppendBytes(bytes, crop, run);
  }
  return bytes;
}

void Distributions::AddEncoded(std::string_view bytes) {
  if (bytes.empty()) return;
  for (auto* counts : {&by_cell, &by_region, &by_bin}) TakeCounts(bytes, *counts);
  for (uint32_t crop = 0; !bytes.empty();) {
    TakeBytes(bytes, crop);
    if (crop >= crops.size()) FailOnCorruptRecord();
    TakeBytes(bytes, crops[crop].emplace_back());
  }
}

}  // namespace slidemill
