#include "study/summarize/sample.h"

#include <algorithm>
#include <cmath>

namespace slidemill {

void Sample::Sort() {
  std::ranges::sort(unsorted_);
  std::vector<std::pair<double, int64_t>> merged;
  const auto add = [&merged](double value, int64_t count) {
    if (merged.empty() || merged.back().first != value) merged.emplace_back(value, 0);
    merged.back().second += count;
  };
  auto old = counted_.begin();
  for (const double value : unsorted_) {
    for (; old != counted_.end() && old->first <= value; ++old) add(old->first, old->second);
    add(value, 1);
  }
  merged.insert(merged.end(), old, counted_.end());
  merged.shrink_to_fit();
  counted_ = std::move(merged);
  unsorted_.clear();
}

// The percentile lies on the line between the two values around it.
double Sample::Percentile(double share, int64_t count) const {
  const double place = share * static_cast<double>(count - 1);
  const auto below = static_cast<int64_t>(place);
  auto entry = counted_.begin();
  int64_t passed = entry->second;
  while (passed <= below) passed += (++entry)->second;
  if (passed > below + 1 || passed == count) return entry->first;
  return std::lerp(entry->first, std::next(entry)->first, place - static_cast<double>(below));
}

std::array<double, Sample::kFigures.size()> Sample::Describe() {
  Sort();
  if (counted_.empty()) return {NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  int64_t count = 0;
  double sum = 0;
  for (const auto& [value, times] : counted_) {
    count += times;
    sum += value * static_cast<double>(times);
  }
  const double mean = counted_.size() == 1 ? counted_[0].first : sum / static_cast<double>(count);
  double squares = 0;
  for (const auto& [value, times] : counted_) squares += (value - mean) * (value - mean) * static_cast<double>(times);
  return {mean,
          std::sqrt(squares / static_cast<double>(count - 1)),
          Percentile(0.5, count),
          Percentile(0.1, count),
          Percentile(0.25, count),
          Percentile(0.75, count),
          Percentile(0.9, count)};
}

}  // namespace slidemill
