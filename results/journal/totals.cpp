#include "results/journal/totals.h"

#include <cmath>

#include "core/bytes.h"

namespace slidemill {

void ColumnTotals::Add(const ColumnTotals& other) {
  sum_ += other.sum_;
  squares_ += other.squares_;
  count_ += other.count_;
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
}

double ColumnTotals::Mean() const { return static_cast<double>(sum_) / static_cast<double>(count_) / kOne; }

double ColumnTotals::Deviation() const {
  const __int128_t centre = sum_ / count_;
  const __uint128_t about_centre = squares_ - static_cast<__uint128_t>(centre * (2 * sum_ - centre * count_));
  return std::sqrt(static_cast<double>(about_centre) / static_cast<double>(count_)) / kOne;
}

void Totals::Add(const Totals& other) {
  objects += other.objects;
  object_pixels += other.object_pixels;
  oversize_pixels += other.oversize_pixels;
  for (const Rect& chunk : other.damage) {
    const auto order = [](const Rect& r) { return std::pair(r.y0, r.x0); };
    const auto place = std::ranges::lower_bound(damage, order(chunk), {}, order);
    if (place == damage.end() || *place != chunk) damage.insert(place, chunk);
  }
  columns.resize(std::max(columns.size(), other.columns.size()));
  for (size_t i = 0; i < other.columns.size(); ++i) columns[i].Add(other.columns[i]);
  counts.resize(std::max(counts.size(), other.counts.size()));
  for (size_t step = 0; step < other.counts.size(); ++step) {
    counts[step].resize(std::max(counts[step].size(), other.counts[step].size()));
    for (size_t i = 0; i < other.counts[step].size(); ++i) counts[step][i] += other.counts[step][i];
  }
}

std::string Totals::Encode() const {
  std::string bytes;
  AppendBytes(bytes, objects, object_pixels, oversize_pixels, uint64_t{damage.size()}, uint64_t{columns.size()});
  for (const Rect& chunk : damage) AppendBytes(bytes, chunk);
  for (const ColumnTotals& c : columns) AppendBytes(bytes, c.sum_, c.squares_, c.count_, c.min_, c.max_);
  for (const std::vector<int64_t>& of_step : counts) {
    AppendBytes(bytes, uint64_t{of_step.size()});
    for (const int64_t count : of_step) AppendBytes(bytes, count);
  }
  return bytes;
}

Totals Totals::Decode(std::string_view bytes) {
  Totals totals;
  uint64_t damaged = 0;
  uint64_t columns = 0;
  TakeBytes(bytes, totals.objects, totals.object_pixels, totals.oversize_pixels, damaged, columns);
  while (totals.damage.size() < damaged) TakeBytes(bytes, totals.damage.emplace_back());
  while (totals.columns.size() < columns) {
    ColumnTotals& c = totals.columns.emplace_back();
    TakeBytes(bytes, c.sum_, c.squares_, c.count_, c.min_, c.max_);
  }
  while (!bytes.empty()) {
    uint64_t size = 0;
    TakeBytes(bytes, size);
    for (std::vector<int64_t>& of_step = totals.counts.emplace_back(); of_step.size() < size;)
      TakeBytes(bytes, of_step.emplace_back());
  }
  return totals;
}

}  // namespace slidemill
