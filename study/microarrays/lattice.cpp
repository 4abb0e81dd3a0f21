#include "study/microarrays/lattice.h"

#include <complex>
#include <numbers>
#include <set>

#include "core/error.h"

namespace slidemill {
namespace {

using Step = std::complex<double>;

double MiddleOf(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

// The usual step to the nearest neighbour in about that direction.
Location UsualStep(const std::vector<std::vector<Step>>& neighbours, Step direction) {
  std::vector<double> along;
  std::vector<double> aside;
  for (const std::vector<Step>& steps : neighbours) {
    const auto found =
        std::ranges::find_if(steps, [&](Step step) { return std::abs(std::arg(step / direction)) < 0.45; });
    if (found == steps.end()) continue;
    along.push_back((*found / direction).real());
    aside.push_back(std::arg(*found / direction));
  }
  if (along.empty()) return {};

  // Where cores are missing, the nearest is two steps away.
  std::ranges::sort(along);
  std::erase_if(along, [least = along[along.size() / 5]](double length) { return length > 1.45 * least; });
  const Step step = direction * MiddleOf(along) * Step(1, std::tan(MiddleOf(aside)));
  return {step.real(), step.imag()};
}

}  // namespace

// A column is told best by the cores above and below, and a row by those beside.
void Lattice::Drift::Add(Location at, Location other, Point place_of_other) {
  const double across = std::pow(at.x - other.x, 2);
  const double down = std::pow(at.y - other.y, 2);
  const Location weight{std::pow(1 + across / 2 + down / 6, -4), std::pow(1 + across / 6 + down / 2, -4)};
  sums = {sums.x + weight.x * (other.x - place_of_other.x), sums.y + weight.y * (other.y - place_of_other.y)};
  weights = {weights.x + weight.x, weights.y + weight.y};
}

Lattice::Lattice(const std::vector<Location>& points) : places_(points.size()) {
  constexpr double kLargestMisfit = 0.43;
  FindSteps(points);
  for (const Location point : points) straight_.push_back(Straightened(point));
  Grow();
  std::vector<std::optional<Point>> sure = places_;
  for (size_t i = 0; i < points.size(); ++i) {
    const Location place = PlaceAt(points[i], i);
    if (NearestPlace(place) != places_[i] || Misfit(place) > kLargestMisfit) sure[i].reset();
  }
  places_ = std::move(sure);
  if (std::ranges::count(places_, std::optional<Point>()) > std::ssize(points) / 3)
    throw SlideError("the pieces of tissue do not lie on a grid");
}

void Lattice::FindSteps(const std::vector<Location>& points) {
  const SpatialIndex index(points);
  std::vector<std::vector<Step>> neighbours;
  std::vector<SpatialIndex::Match> found;
  Step turns;
  for (const Location point : points) {
    index.FindNearest(point, 13, found);
    std::vector<Step>& steps = neighbours.emplace_back();
    for (const auto& [other, squared] : std::span(found).subspan(1))
      steps.emplace_back(points[other].x - point.x, points[other].y - point.y);
    for (const Step step : steps)
      turns += std::abs(step) < 1.2 * std::abs(steps[0]) ? std::polar(1.0, 4 * std::arg(step)) : 0;
  }
  const Step direction = std::polar(1.0, std::arg(turns) / 4);
  across_ = UsualStep(neighbours, direction);
  down_ = UsualStep(neighbours, direction * Step(0, 1));

  // One row alone has no step down.
  if (down_.y == 0) down_ = {-across_.y, across_.x};
  if (across_.x == 0) across_ = {down_.y, -down_.x};
  if (across_.x == 0) throw SlideError("the pieces of tissue do not lie on a grid");
}

Location Lattice::Straightened(Location position) const {
  const double area = across_.x * down_.y - across_.y * down_.x;
  return {(position.x * down_.y - position.y * down_.x) / area,
          (across_.x * position.y - across_.y * position.x) / area};
}

size_t Lattice::MostRegularPoint() const {
  std::vector<double> regularity(straight_.size());
  for (size_t i = 0; i < straight_.size(); ++i) {
    for (const Location other : straight_) {
      const Location step{other.x - straight_[i].x, other.y - straight_[i].y};
      if (std::hypot(step.x, step.y) < 2.5) regularity[i] += 0.3 - Misfit(step);
    }
  }
  return std::ranges::max_element(regularity) - regularity.begin();
}

void Lattice::Grow() {
  std::vector<Drift> drifts(straight_.size());
  std::set<size_t> waiting;
  for (size_t i = 0; i < straight_.size(); ++i) waiting.insert(i);
  std::set<std::pair<int, int>> taken;
  const auto doubt_of = [&](size_t i) {
    return Misfit(drifts[i].PlaceOf(straight_[i])) +
           0.1 / std::sqrt(std::min(drifts[i].weights.x, drifts[i].weights.y));
  };
  while (!waiting.empty()) {
    const size_t next = taken.empty() ? MostRegularPoint() : *std::ranges::min_element(waiting, {}, doubt_of);
    const Point place = taken.empty() ? Point() : NearestPlace(drifts[next].PlaceOf(straight_[next]));
    waiting.erase(next);
    if (!taken.emplace(place.x, place.y).second) continue;
    places_[next] = place;
    for (const size_t i : waiting) drifts[i].Add(straight_[i], straight_[next], place);
  }
}

Location Lattice::PlaceAt(Location position, size_t left_out) const {
  const Location at = Straightened(position);
  Drift drift;
  for (size_t i = 0; i < straight_.size(); ++i) {
    if (const std::optional<Point> place = places_[i]; place && i != left_out) drift.Add(at, straight_[i], *place);
  }
  return drift.PlaceOf(at);
}

Location Lattice::PositionOf(Point place) const {
  Location position;
  for (int round = 0; round < 4; ++round) {
    const Location reached = PlaceAt(position);
    const Location miss{place.x - reached.x, place.y - reached.y};
    position = {position.x + miss.x * across_.x + miss.y * down_.x, position.y + miss.x * across_.y + miss.y * down_.y};
  }
  return position;
}

double Lattice::degrees() const { return std::atan2(across_.y, across_.x) * 180 / std::numbers::pi; }

}  // namespace slidemill
