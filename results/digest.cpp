#include "results/digest.h"

#include <cmath>

#include "results/bytes.h"

namespace slidemill {
namespace {

int BinOf(double value, const MainFeature& feature) {
  const double share = feature.is_logarithmic ? std::log(value / feature.low) / std::log(feature.high / feature.low)
                                              : (value - feature.low) / (feature.high - feature.low);
  return static_cast<int>(std::clamp(share * MainFeature::kBins, 0.0, MainFeature::kBins - 1.0));
}

void CountInBins(const TileTable& table, const Plan& plan, Digest::Counts& by_bin) {
  for (size_t column = 0; column < plan.columns.size(); ++column) {
    const auto* feature =
        std::ranges::find(kMainFeatures, ColumnName(plan.columns[column], plan.scale), &MainFeature::column);
    if (feature == kMainFeatures.end()) continue;
    for (const TileTable::Row& row : table.rows()) {
      const double value = table.Cell(row, column);
      if (!std::isnan(value)) ++by_bin[(feature - kMainFeatures.begin()) * MainFeature::kBins + BinOf(value, *feature)];
    }
  }
}

// `crop` is in the window.
void KeepRunsIn(const Rect& crop, const TileTable& table, std::vector<Run>& runs) {
  for (const TileTable::Row& row : table.rows()) {
    if (row.object == nullptr || row.object->box.Intersection(crop).empty()) continue;
    const uint32_t label = 1 + static_cast<uint32_t>(row.anchor.y % 32768 << 16 | row.anchor.x % 65536);
    for (const Run& run : row.object->runs) {
      const Rect part = run.box().Intersection(crop).Moved(-crop.origin());
      if (!part.empty()) runs.push_back({part.y0, part.x0, part.x1, label});
    }
  }
}

// As the number of those above zero, and then the place and the count of each.
void AppendCounts(const Digest::Counts& counts, std::string& bytes) {
  AppendBytes(bytes, static_cast<uint32_t>(counts.size() - std::ranges::count(counts, 0)));
  for (uint32_t place = 0; place < counts.size(); ++place) {
    if (counts[place] != 0) AppendBytes(bytes, place, static_cast<uint32_t>(counts[place]));
  }
}

void TakeCounts(std::string_view& bytes, Digest::Counts& counts) {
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

Digest::Digest(const Survey& survey)
    : by_cell(DensityGrid(survey.scale).count()),
      by_region(survey.regions.size()),
      by_bin(kMainFeatures.size() * MainFeature::kBins),
      crops(survey.crops.size()) {}

Digest Digest::Of(const TileTable& table, const Plan& plan, const Survey& survey, const Frame& frame) {
  Digest digest(survey);
  const Grid grid = DensityGrid(survey.scale);
  for (const TileTable::Row& row : table.rows()) {
    const int x = std::min(static_cast<int>(row.centroid.x), grid.image.width - 1);
    const int y = std::min(static_cast<int>(row.centroid.y), grid.image.height - 1);
    ++digest.by_cell[y / grid.cell.height * grid.columns() + x / grid.cell.width];
    if (!survey.regions.empty()) ++digest.by_region[row.region];
  }
  CountInBins(table, plan, digest.by_bin);
  for (size_t i = 0; i < survey.crops.size(); ++i) {
    if (!survey.crops[i].Intersection(frame.window).empty())
      KeepRunsIn(survey.crops[i].Moved(-frame.window.origin()), table, digest.crops[i]);
  }
  return digest;
}

std::string Digest::Encode() const {
  std::string bytes;
  for (const Counts* counts : {&by_cell, &by_region, &by_bin}) AppendCounts(*counts, bytes);
  for (uint32_t crop = 0; crop < crops.size(); ++crop) {
    for (const Run& run : crops[crop]) AppendBytes(bytes, crop, run);
  }
  return bytes;
}

void Digest::AddEncoded(std::string_view bytes) {
  if (bytes.empty()) return;
  for (Counts* counts : {&by_cell, &by_region, &by_bin}) TakeCounts(bytes, *counts);
  for (uint32_t crop = 0; !bytes.empty();) {
    TakeBytes(bytes, crop);
    if (crop >= crops.size()) FailOnCorruptRecord();
    TakeBytes(bytes, crops[crop].emplace_back());
  }
}

}  // namespace slidemill
