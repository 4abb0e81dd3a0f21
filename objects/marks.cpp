#include "objects/marks.h"

#include <cmath>
#include <numbers>

namespace slidemill {

std::map<size_t, const Mark*> MatchMarks(const std::vector<Mark>& marks, const SpatialIndex& centroids,
                                         const std::function<double(size_t row)>& area_of, const Scale& scale) {
  const double least_reach = scale.level0_mpp ? 4 : 8;
  std::map<size_t, const Mark*> by_row;
  std::map<size_t, double> distances;
  std::vector<SpatialIndex::Match> nearest;
  for (const Mark& mark : marks) {
    centroids.FindNearest({mark.at.x, mark.at.y}, 1, nearest);
    if (nearest.empty()) break;
    const size_t row = nearest[0].point;
    const double distance = std::sqrt(nearest[0].squared_distance) * scale.level0_mpp.value_or(1);
    if (distance > std::fmax(least_reach, std::sqrt(area_of(row) / std::numbers::pi))) continue;
    if (distances.contains(row) && distances[row] <= distance) continue;
    distances[row] = distance;
    by_row[row] = &mark;
  }
  return by_row;
}

}  // namespace slidemill
