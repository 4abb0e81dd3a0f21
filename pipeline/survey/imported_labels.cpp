#include "pipeline/survey/imported_labels.h"

#include <unordered_map>

#include "core/error.h"

namespace slidemill {

LabelCensus::Count LabelCensus::CountIn(const Rect& area) const {
  const Rect under = grid.CellsUnder(area.Intersection(Rect::Of(grid.image)));
  Count total;
  for (int row = under.y0; row < under.y1; ++row) {
    for (const Count& cell : std::span(cells).subspan(row * grid.columns() + under.x0, std::max(under.width(), 0))) {
      total = {total.labels + cell.labels, total.runs + cell.runs};
    }
  }
  return total;
}

LabelCensus TakeCensus(const LabelFile& file, int max_object_size, MemoryLimit memory) {
  constexpr int64_t kBytesPerLabel = 100;
  const int side = std::max(128, file.size().Longest() / 512);
  LabelCensus census{.grid = {file.size(), {side, side}}};
  census.cells.resize(census.grid.count());
  std::unordered_map<uint32_t, LargeLabel> all;
  const Grid bands{file.size(), {file.size().width, file.band_height()}};
  for (int band = 0; band < bands.count(); ++band) {
    const std::vector<Run> runs = file.Read(bands.Cell(band));
    const int64_t reading = file.BytesKept(0) + std::ssize(runs) * int64_t{sizeof(Run)};
    for (const Run& run : runs) {
      const auto [entry, is_new] = all.try_emplace(run.label, LargeLabel{run.label, {run.x0, run.y}, run.box()});
      LargeLabel& label = entry->second;
      label.box = label.box.Union(run.box());
      label.sums.Add(run.box());
      LabelCensus::Count& cell = census.cells[run.y / side * census.grid.columns() + run.x0 / side];
      ++cell.runs;
      if (!is_new) continue;
      ++cell.labels;
      memory.Require(reading + kBytesPerLabel * std::ssize(all), "counting the labels");
    }
  }
  for (const auto& [id, label] : all) {
    if (label.box.size().Longest() > max_object_size) census.large.push_back(label);
  }
  std::ranges::sort(census.large, {}, &LargeLabel::id);
  census.labels = std::ssize(all);
  census.may_be_binary = all.size() == 1 && (all.contains(1) || all.contains(UINT8_MAX) || all.contains(UINT16_MAX));
  return census;
}

Labels ReadLabels(const LabelFile& file, const Rect& window, const std::vector<LargeLabel>& large) {
  Labels labels{.size = window.size(), .runs = file.Read(window)};
  std::unordered_map<uint32_t, uint32_t> numbers;
  for (Run& run : labels.runs) {
    const auto [number, is_new] = numbers.try_emplace(run.label, labels.sources.size());
    if (is_new)
      labels.sources.push_back({run.label, std::ranges::binary_search(large, run.label, {}, &LargeLabel::id)});
    run = {run.y - window.y0, run.x0 - window.x0, run.x1 - window.x0, number->second};
  }
  labels.count = labels.sources.size();
  return labels;
}

}  // namespace slidemill
