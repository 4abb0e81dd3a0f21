#include "study/evaluate/region_accuracy.h"

#include <utility>

namespace slidemill {

RegionAccuracy::RegionAccuracy(const ClassImage& truth, const ClassImage& found) {
  std::map<std::pair<uint32_t, uint32_t>, int64_t> pairs;
  for (int y = 0; y < truth.numbers.height(); ++y) {
    const auto pair_at = [&](int x) { return std::pair(truth.numbers(x, y), found.numbers(x, y)); };
    for (int x = 0, first = 0; x < truth.numbers.width(); ++x) {
      if (x + 1 < truth.numbers.width() && pair_at(x + 1) == pair_at(x)) continue;
      pairs[pair_at(x)] += x + 1 - std::exchange(first, x + 1);
    }
  }
  for (const auto& [numbers, pixels] : pairs) {
    const auto drawn = truth.names.find(numbers.first);
    if (drawn == truth.names.end()) continue;
    by_class_[drawn->second].drawn += pixels;
    const auto given = found.names.find(numbers.second);
    if (given == found.names.end()) continue;
    by_class_[given->second].found += pixels;
    if (given->second == drawn->second) by_class_[given->second].both += pixels;
  }
}

void RegionAccuracy::Add(const RegionAccuracy& other) {
  for (const auto& [name, pixels] : other.by_class_) {
    Pixels& sum = by_class_[name];
    sum = {sum.drawn + pixels.drawn, sum.found + pixels.found, sum.both + pixels.both};
  }
}

double RegionAccuracy::Dice(const std::string& name) const {
  const Pixels pixels = by_class_.contains(name) ? by_class_.at(name) : Pixels();
  return 2 * static_cast<double>(pixels.both) / static_cast<double>(pixels.drawn + pixels.found);
}

}  // namespace slidemill
