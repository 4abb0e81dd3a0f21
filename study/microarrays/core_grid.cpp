#include "study/microarrays/core_grid.h"

#include <numbers>
#include <set>

#include "core/error.h"
#include "study/microarrays/lattice.h"
#include "study/microarrays/spots.h"

namespace slidemill {
namespace {

constexpr double kCoverOfClearCore = 0.3;

// The columns or the rows of the grid itself. A few cores that lie apart from it, beyond empty lines, are controls.
std::pair<int, int> ExtentOfGrid(const std::vector<std::optional<Point>>& places, int Point::*axis) {
  std::map<int, size_t> lines;
  for (const std::optional<Point>& place : places) {
    if (place) ++lines[(*place).*axis];
  }
  const size_t few = std::min<size_t>(6, places.size() / 7);
  const auto first_of_grid = [few](auto line, auto end) {
    int first = line->first;
    for (size_t passed = line->second; std::next(line) != end && passed <= few; passed += (++line)->second) {
      if (std::abs(std::next(line)->first - line->first) > 1) first = std::next(line)->first;
    }
    return first;
  };
  return {first_of_grid(lines.begin(), lines.end()), first_of_grid(lines.rbegin(), lines.rend()) + 1};
}

// The core's disc, less what lies beyond the chord that it shares with a neighbour's.
std::vector<Location> OutlineOf(const Core& core, const std::vector<Core>& all) {
  constexpr int kCorners = 64;
  std::vector<Location> outline;
  for (int corner = 0; corner < kCorners; ++corner) {
    const Location direction = {std::cos(2 * std::numbers::pi * corner / kCorners),
                                std::sin(2 * std::numbers::pi * corner / kCorners)};
    double reach = core.radius;
    for (const Core& other : all) {
      const Location to{other.centre.x - core.centre.x, other.centre.y - core.centre.y};
      const double along = to.x * direction.x + to.y * direction.y;
      if (along <= 0 || core.area == 0 || other.area == 0) continue;
      const double power = to.x * to.x + to.y * to.y + core.radius * core.radius - other.radius * other.radius;
      reach = std::min(reach, std::max(power / (2 * along), core.radius / 8));
    }
    outline.push_back({core.centre.x + reach * direction.x, core.centre.y + reach * direction.y});
  }
  return outline;
}

// A core gets the tissue near it that is nearer to no other, and a disc that holds all of that.
void FitDisc(const Mask& tissue, const SpatialIndex& centres, double usual_radius, Core& core) {
  const Location first = core.centre;
  const double reach = 1.45 * usual_radius;
  std::vector<SpatialIndex::Match> rivals;
  centres.FindWithin(first, 2 * reach, rivals);
  const auto is_own = [&](Location at) {
    const auto squared_to = [at](Location to) { return (at.x - to.x) * (at.x - to.x) + (at.y - to.y) * (at.y - to.y); };
    const auto is_nearer = [&](const SpatialIndex::Match& rival) {
      return squared_to(centres.points()[rival.point]) < squared_to(first);
    };
    return squared_to(first) < reach * reach && std::ranges::none_of(rivals, is_nearer);
  };
  std::vector<Location> own;
  const Rect window =
      Rect::At(NearestPlace(first), {1, 1}).Grown(static_cast<int>(reach)).Intersection(Rect::Of(tissue.size()));
  Rect box = Rect::At(NearestPlace(first), {});
  for (int y = window.y0; y < window.y1; ++y) {
    for (int x = window.x0; x < window.x1; ++x) {
      if (!tissue(x, y) || !is_own({x + 0.5, y + 0.5})) continue;
      own.push_back({x + 0.5, y + 0.5});
      box = box.Union(Rect::At({x, y}, {1, 1}));
    }
  }
  core.centre = {(box.x0 + box.x1) / 2.0, (box.y0 + box.y1) / 2.0};
  core.area = std::max(static_cast<double>(own.size()), 1.0);
  core.radius = 0;
  for (const auto [x, y] : own) core.radius = std::max(core.radius, std::hypot(x - core.centre.x, y - core.centre.y));
  core.radius += 0.06 * usual_radius + 0.5;
}

void FitDiscs(const Mask& tissue, double usual_radius, std::vector<Core>& cores) {
  std::vector<Location> centres;
  for (const Core& core : cores) {
    if (core.area > 0) centres.push_back(core.centre);
  }
  const SpatialIndex index(std::move(centres));
  for (Core& core : cores) {
    core.radius = usual_radius;
    if (core.area > 0) FitDisc(tissue, index, usual_radius, core);
  }
  for (Core& core : cores) core.outline = OutlineOf(core, cores);
}

// Samples on a spiral between two radii, from the darkest to the brightest.
std::array<uint8_t, 64> SamplesBetween(const Gray8& picture, Location centre, double inner, double outer) {
  constexpr double kGoldenAngle = 2.39996;
  std::array<uint8_t, 64> samples{};
  for (size_t i = 0; i < samples.size(); ++i) {
    const auto turn = static_cast<double>(i);
    const double radius = std::lerp(inner, outer, std::sqrt(turn / samples.size()));
    const Point at = NearestPlace(
        {centre.x + radius * std::cos(kGoldenAngle * turn), centre.y + radius * std::sin(kGoldenAngle * turn)});
    samples[i] = picture.ClampedRow(at.y)[std::clamp(at.x, 0, picture.width() - 1)];
  }
  std::ranges::sort(samples);
  return samples;
}

// A core that is too pale to count as tissue is still darker than the glass around its place, and more evenly so than a
// smudge. It joins the tissue.
void SeekPaleCore(const Gray8& picture, double radius, Core& core, Mask& tissue) {
  constexpr int kLeastContrast = 3;
  const Location expected = core.centre;
  int best = kLeastContrast - 1;
  for (int i = 0; i < 25; ++i) {
    const Point step{(i % 5 + 2) % 5 - 2, (i / 5 + 2) % 5 - 2};
    const Location at{expected.x + 0.2 * radius * step.x, expected.y + 0.2 * radius * step.y};
    const int contrast =
        SamplesBetween(picture, at, 1.1 * radius, 1.3 * radius)[20] - SamplesBetween(picture, at, 0, radius)[40];
    if (contrast <= best) continue;
    best = contrast;
    core.centre = at;
    core.area = 1;
  }
  const Rect box =
      Rect::At(NearestPlace(core.centre), {1, 1}).Grown(static_cast<int>(radius)).Intersection(Rect::Of(tissue.size()));
  for (int y = box.y0; y < box.y1 && core.area > 0; ++y) {
    for (int x = box.x0; x < box.x1; ++x) {
      if (std::hypot(x - core.centre.x, y - core.centre.y) < radius) tissue.Set(x, y);
    }
  }
}

// A spot that the lattice has not placed may still fill an empty place, or be a torn part of the core at a full one.
void AddLooseSpot(const Spot& spot, Location place, const Rect& extent, CoreGrid& grid) {
  const bool is_clear = spot.cover >= kCoverOfClearCore;
  if (!extent.Contains(NearestPlace(place))) {
    if (spot.cover > 0.5 && spot.stands_free)
      grid.cores.push_back({.kind = Core::Kind::kControl, .centre = spot.centre, .area = 1});
    return;
  }
  const Point at = NearestPlace(place) + -extent.origin();
  Core& core = grid.cores[at.y * grid.size.width + at.x];
  if (core.area == 0 && !is_clear && Misfit(place) < 0.4) {
    core.centre = spot.centre;
    core.area = spot.cover;
  } else if (core.area > 0 && Misfit(place) < (core.area + spot.cover < 1.15 ? 0.4 : 0.3)) {
    const double share = spot.cover / (core.area += spot.cover);
    core.centre = {std::lerp(core.centre.x, spot.centre.x, share), std::lerp(core.centre.y, spot.centre.y, share)};
  } else if (is_clear && (core.area == 0 || spot.stands_free || spot.cover > 0.7)) {
    grid.cores.push_back({.kind = Core::Kind::kUnplaced, .centre = spot.centre, .area = 1});
  }
}

}  // namespace

CoreGrid FindCoreGrid(Mask tissue, const Gray8* brightfield) {
  constexpr int64_t kMostPlaces = 20000;
  Spots spots = FindSpots(tissue);
  std::ranges::stable_sort(spots.list, std::greater(), &Spot::cover);
  std::vector<Location> clear;
  for (const Spot& spot : spots.list) {
    if (spot.cover >= kCoverOfClearCore) clear.push_back(spot.centre);
  }
  const Lattice lattice(clear);
  const auto [left, right] = ExtentOfGrid(lattice.places(), &Point::x);
  const auto [top, bottom] = ExtentOfGrid(lattice.places(), &Point::y);
  const Rect extent{left, top, right, bottom};
  if (extent.empty() || extent.size().Area() > kMostPlaces)
    throw SlideError("the pieces of tissue do not lie on a grid");

  CoreGrid grid{.size = extent.size(), .degrees = lattice.degrees()};
  for (int row = 0; row < grid.size.height; ++row) {
    for (int column = 0; column < grid.size.width; ++column)
      grid.cores.push_back({.place = {column, row}, .centre = lattice.PositionOf({left + column, top + row})});
  }
  std::vector<Spot> loose;
  for (size_t i = 0; i < spots.list.size(); ++i) {
    const std::optional<Point> place = i < clear.size() ? lattice.places()[i] : std::nullopt;
    if (!place || !extent.Contains(*place)) {
      loose.push_back(spots.list[i]);
      continue;
    }
    Core& core = grid.cores[(place->y - top) * grid.size.width + place->x - left];
    core.centre = spots.list[i].centre;
    core.area = spots.list[i].cover;
  }
  for (const Spot& spot : loose) AddLooseSpot(spot, lattice.PlaceAt(spot.centre), extent, grid);
  std::set<int> columns;  // that are no gaps between blocks
  std::set<int> rows;
  for (const Core& core : std::span(grid.cores).first(grid.size.Area())) {
    if (core.area == 0) continue;
    columns.insert(core.place.x);
    rows.insert(core.place.y);
  }
  for (Core& core : grid.cores) {
    if (core.area == 0 && brightfield != nullptr && columns.contains(core.place.x) && rows.contains(core.place.y))
      SeekPaleCore(*brightfield, spots.radius, core, tissue);
  }
  FitDiscs(tissue, spots.radius, grid.cores);
  if (spots.has_large_tissue) grid.warnings.emplace_back("a piece of tissue is too large for a core, and is left out");
  return grid;
}

}  // namespace slidemill
