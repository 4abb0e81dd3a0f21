#include "study/evaluate/accuracy.h"

#include <map>
#include <set>

namespace slidemill {
namespace {

struct Overlaps {
  std::map<uint32_t, double> true_areas;
  std::map<uint32_t, double> found_areas;
  std::map<uint32_t, std::map<uint32_t, double>> shared;  // by true label, then by found one
};

Overlaps CountOverlaps(const Plane<uint32_t>& truth, const Plane<uint32_t>& found) {
  Overlaps overlaps;
  for (int y = 0; y < truth.height(); ++y) {
    const auto pair_at = [&](int x) { return std::pair(truth(x, y), found(x, y)); };
    for (int x = 0, end = 0; x < truth.width(); x = end) {
      while (end < truth.width() && pair_at(end) == pair_at(x)) ++end;
      const auto [true_label, found_label] = pair_at(x);
      if (true_label != 0) overlaps.true_areas[true_label] += end - x;
      if (found_label != 0) overlaps.found_areas[found_label] += end - x;
      if (true_label != 0 && found_label != 0) overlaps.shared[true_label][found_label] += end - x;
    }
  }
  return overlaps;
}

}  // namespace

Plane<uint32_t> LabelsAtLevel0(const Plane<uint32_t>& labels, Size level0, double factor) {
  const auto under = [factor](int pixel) { return static_cast<int>((pixel + 0.5) / factor); };
  Plane<uint32_t> fine(level0);
  for (int y = 0; y < level0.height; ++y) {
    const uint32_t* row = labels.ClampedRow(under(y));
    for (int x = 0; x < level0.width; ++x) fine(x, y) = row[std::min(under(x), labels.width() - 1)];
  }
  return fine;
}

void LeaveOut(const Plane<uint32_t>& ignored, Plane<uint32_t>& labels) {
  std::map<uint32_t, int64_t> balance;  // an object's ignored pixels less its others
  for (int y = 0; y < labels.height(); ++y) {
    for (int x = 0; x < labels.width(); ++x) {
      if (labels(x, y) != 0) balance[labels(x, y)] += ignored(x, y) != 0 ? 1 : -1;
    }
  }
  for (int y = 0; y < labels.height(); ++y) {
    for (int x = 0; x < labels.width(); ++x) {
      if (labels(x, y) != 0 && (ignored(x, y) != 0 || balance[labels(x, y)] > 0)) labels(x, y) = 0;
    }
  }
}

Accuracy Score(const Plane<uint32_t>& truth, const Plane<uint32_t>& found) {
  auto [true_areas, found_areas, shared] = CountOverlaps(truth, found);
  if (true_areas.empty() && found_areas.empty()) return {1, 1, 1, 1};

  Accuracy sums;
  double unions = 0;
  double areas = 0;
  std::set<uint32_t> taken;
  for (const auto& [true_label, true_area] : true_areas) {
    uint32_t best = 0;
    double best_overlap = 0;
    double best_union = true_area;
    for (const auto& [found_label, overlap] : shared[true_label]) {
      const double both = true_area + found_areas[found_label] - overlap;
      if (overlap / both > best_overlap / best_union)
        std::tie(best, best_overlap, best_union) = std::tuple(found_label, overlap, both);
      sums.dice += overlap;
    }
    taken.insert(best);
    sums.aji += best_overlap;
    unions += best_union;
    areas += true_area;
    if (2 * best_overlap <= best_union) continue;
    ++sums.f1;
    sums.pq += best_overlap / best_union;
  }
  for (const auto& [label, area] : found_areas) {
    areas += area;
    if (!taken.contains(label)) unions += area;
  }
  const double mean_count = static_cast<double>(true_areas.size() + found_areas.size()) / 2;
  return {sums.aji / unions, 2 * sums.dice / areas, sums.f1 / mean_count, sums.pq / mean_count};
}

}  // namespace slidemill
