#include "objects/transform.h"

#include <cmath>

namespace slidemill {

Level0Position Transform::ToSection(Level0Position on_reference) const {
  const double u = (on_reference.x - first_node.x) / spacing.x;
  const double v = (on_reference.y - first_node.y) / spacing.y;
  const int column = static_cast<int>(std::fmin(std::fmax(u, 0), nodes.width - 2));
  const int row = static_cast<int>(std::fmin(std::fmax(v, 0), nodes.height - 2));
  const auto between = [](Level0Position a, Level0Position b, double share) {
    return Level0Position{a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
  };
  const Level0Position* upper = &places[row * nodes.width + column];
  const Level0Position* lower = upper + nodes.width;
  return between(between(upper[0], upper[1], u - column), between(lower[0], lower[1], u - column), v - row);
}

// Newton's method, from the grid's middle. A step that overshoots is halved.
Level0Position Transform::ToReference(Level0Position on_section) const {
  constexpr double kCloseEnough = 1e-4;
  const auto miss_at = [&](Level0Position at) {
    const Level0Position reached = ToSection(at);
    return Level0Position{on_section.x - reached.x, on_section.y - reached.y};
  };
  const auto length = [](Level0Position miss) { return std::abs(miss.x) + std::abs(miss.y); };
  Level0Position at{first_node.x + spacing.x * nodes.width / 2, first_node.y + spacing.y * nodes.height / 2};
  Level0Position miss = miss_at(at);
  for (int round = 0; round < 50 && length(miss) > kCloseEnough; ++round) {
    const Level0Position right = miss_at({at.x + 1, at.y});
    const Level0Position below = miss_at({at.x, at.y + 1});
    const Level0Position across{miss.x - right.x, miss.y - right.y};
    const Level0Position down{miss.x - below.x, miss.y - below.y};
    const double determinant = across.x * down.y - across.y * down.x;
    Level0Position step{(miss.x * down.y - miss.y * down.x) / determinant,
                        (across.x * miss.y - across.y * miss.x) / determinant};
    for (int halving = 0; halving < 4 && length(miss_at({at.x + step.x, at.y + step.y})) > length(miss); ++halving)
      step = {step.x / 2, step.y / 2};
    at = {at.x + step.x, at.y + step.y};
    miss = miss_at(at);
  }
  return at;
}

}  // namespace slidemill
