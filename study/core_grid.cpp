#include "study/core_grid.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/error.h"
#include "core/text.h"
#include "kernels/cpu/components.h"
#include "kernels/cpu/distance.h"
#include "kernels/cpu/maxima.h"
#include "kernels/cpu/watershed.h"

namespace slidemill {
namespace {

using std::numbers::pi;

constexpr size_t kMostCores = 5000;
constexpr int kLetters = 26;

// A connected piece of tissue.
struct Blob {
  Rect box;
  std::vector<Location> edge;  // the ends of its rows
  double area = 0;
  Location centre;  // It is that of the box, which a tear shifts less than it does the centroid.

  void Add(const Rect& part) {
    box = area > 0 ? box.Union(part) : part;
    centre = {(box.x0 + box.x1) / 2.0, (box.y0 + box.y1) / 2.0};
  }
  void Add(const Blob& other) {
    Add(other.box);
    edge.insert(edge.end(), other.edge.begin(), other.edge.end());
    area += other.area;
  }
  double Radius() const {
    double radius = 0;
    for (const auto [x, y] : edge) radius = std::max(radius, std::hypot(x - centre.x, y - centre.y));
    return radius;
  }
};

double Between(Location a, Location b) { return std::hypot(a.x - b.x, a.y - b.y); }

Location Turned(Location point, double radians) {
  return {point.x * std::cos(radians) - point.y * std::sin(radians),
          point.x * std::sin(radians) + point.y * std::cos(radians)};
}

double MiddleOf(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

std::vector<Blob> BlobsOf(const Labels& labels) {
  std::vector<Blob> blobs(labels.count);
  for (const Run& run : labels.runs) {
    Blob& blob = blobs[run.label];
    blob.Add(run.box());
    blob.area += run.length();
    for (const double x : {run.x0, run.x1}) blob.edge.push_back({x, run.y + 0.5});
  }
  return blobs;
}

// Each blob counts by its width, so that neither dust nor one large piece of control tissue decides.
double TypicalArea(std::vector<Blob> blobs) {
  std::ranges::sort(blobs, {}, &Blob::area);
  double left = 0;
  for (const Blob& blob : blobs) left += std::sqrt(blob.area) / 2;
  for (const Blob& blob : blobs) {
    left -= std::sqrt(blob.area);
    if (left <= 0) return blob.area;
  }
  return 0;
}

double TypicalSpacing(const std::vector<Blob>& cores) {
  std::vector<double> nearest(cores.size(), HUGE_VAL);
  for (size_t i = 0; i < cores.size(); ++i) {
    for (size_t j = 0; j < cores.size(); ++j) {
      if (i != j) nearest[i] = std::min(nearest[i], Between(cores[i].centre, cores[j].centre));
    }
  }
  return MiddleOf(nearest);
}

std::vector<double> Projections(const std::vector<Blob>& cores, double radians, double Location::*axis) {
  std::vector<double> positions;
  for (const Blob& core : cores) positions.push_back(Turned(core.centre, -radians).*axis);
  std::ranges::sort(positions);
  return positions;
}

// How many of the sorted positions lie near this one, with less weight for the farther.
double CrowdingAt(const std::vector<double>& positions, double at, double width) {
  double sum = 0;
  for (auto other = std::ranges::lower_bound(positions, at - width); other != positions.end() && *other < at + width;
       ++other)
    sum += 1 - std::pow((*other - at) / width, 2);
  return sum;
}

// It is the angle at which the cores line up best in rows and in columns.
double FindAngle(const std::vector<Blob>& cores, double spacing) {
  constexpr int kMostTenths = 200;
  std::pair<double, double> best{};
  for (int step = 0; step <= 2 * kMostTenths; ++step) {
    const double radians = (step % 2 == 0 ? -step : step + 1) * pi / 3600;
    double score = 0;
    for (double Location::*axis : {&Location::x, &Location::y}) {
      const std::vector<double> positions = Projections(cores, radians, axis);
      for (const double position : positions) score += CrowdingAt(positions, position, 0.35 * spacing);
    }
    if (score > best.first) best = {score, radians};
  }
  return best.second;
}

// The rows or the columns that have cores. The most crowded position makes a line, and takes all that are near it.
std::vector<double> FindLines(std::vector<double> positions, double spacing) {
  std::vector<double> lines;
  while (!positions.empty()) {
    const double peak =
        *std::ranges::max_element(positions, {}, [&](double at) { return CrowdingAt(positions, at, 0.35 * spacing); });
    const auto first = std::ranges::lower_bound(positions, peak - 0.55 * spacing);
    const auto last = std::ranges::upper_bound(positions, peak + 0.55 * spacing);
    lines.push_back(MiddleOf({first, last}));
    positions.erase(first, last);
  }
  std::ranges::sort(lines);
  return lines;
}

// A gap that is wide enough for whole lines gets them.
std::vector<double> WithEmptyLines(const std::vector<double>& lines, double spacing) {
  std::vector<double> gaps(lines.size());
  std::adjacent_difference(lines.begin(), lines.end(), gaps.begin());
  const double pitch = lines.size() > 2 ? MiddleOf({gaps.begin() + 1, gaps.end()}) : spacing;
  std::vector<double> all{lines[0]};
  for (size_t i = 1; i < lines.size(); ++i) {
    const int steps = std::max(static_cast<int>(gaps[i] / pitch + 0.3), 1);
    for (int step = 1; step <= steps; ++step) all.push_back(lines[i - 1] + gaps[i] * step / steps);
  }
  return all;
}

std::vector<double> ChooseLines(std::vector<double> positions, double spacing, std::optional<int> expected,
                                const char* what, std::vector<std::string>& warnings) {
  std::vector<double> occupied = FindLines(std::move(positions), spacing);
  std::vector<double> all = WithEmptyLines(occupied, spacing);
  if (expected == std::ssize(occupied)) return occupied;
  if (expected && expected != std::ssize(all)) {
    throw SlideError(
        "the map has {0} {1}, but the slide shows {2}, of which {3} have cores; check that the map lies as the "
        "slide does, and leave outer {1} that are wholly missing out of it",
        *expected, what, all.size(), occupied.size());
  }
  if (!expected && all.size() > occupied.size())
    warnings.push_back(
        fmt::format("{} of the {} have no core, but count in the names; a map would tell them from gaps between blocks",
                    all.size() - occupied.size(), what));
  return all;
}

int NearestLine(const std::vector<double>& lines, double position) {
  return static_cast<int>(std::ranges::min_element(lines, {}, [&](double line) { return std::abs(line - position); }) -
                          lines.begin());
}

// It is the core's disc, less what lies beyond the chord that it shares with a neighbour's.
std::vector<Location> OutlineOf(const Core& core, const std::vector<Core>& all) {
  constexpr int kCorners = 64;
  std::vector<Location> outline;
  for (int corner = 0; corner < kCorners; ++corner) {
    const Location direction = Turned({1, 0}, 2 * pi * corner / kCorners);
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

// `held` has each core's tissue.
void SetDiscs(const std::vector<Blob>& held, double typical_radius, std::vector<Core>& cores) {
  for (size_t i = 0; i < cores.size(); ++i) {
    cores[i].area = held[i].area;
    cores[i].radius = held[i].area > 0 ? held[i].Radius() + 0.06 * typical_radius : typical_radius;
    if (held[i].area > 0) cores[i].centre = held[i].centre;
  }
  for (Core& core : cores) core.outline = OutlineOf(core, cores);
}

struct Pieces {
  double typical_area = 0;
  std::vector<Blob> cores;  // They are large enough to show where the grid is.
  std::vector<Blob> fragments;
  size_t too_large = 0;
};

// Cores that touch part where the tissue narrows.
std::vector<Blob> SplitBlobs(const Mask& tissue, double radius) {
  const Mask filled = cpu::FillHoles(tissue, static_cast<int>(2 * radius));
  const Gray16 distance = cpu::DistanceTransform(filled);
  const auto height = static_cast<uint16_t>(std::min(0.1 * radius * cpu::kDistanceSteps, 65535.0));
  const Labels summits = cpu::LabelRegions(cpu::HMaxima(distance, height), Connectivity::kEight);
  return BlobsOf(cpu::Watershed(distance, summits, filled, Connectivity::kEight, cpu::Relief::kPeaks));
}

Pieces SortPieces(const Mask& tissue) {
  const double rough_area = TypicalArea(BlobsOf(cpu::LabelRegions(tissue, Connectivity::kEight)));
  const std::vector<Blob> blobs = SplitBlobs(tissue, std::sqrt(rough_area / pi));
  Pieces pieces{TypicalArea(blobs)};
  const double area = pieces.typical_area;
  for (const Blob& blob : blobs) {
    if (blob.Radius() > 1.7 * std::sqrt(area / pi)) {
      ++pieces.too_large;
    } else {
      (blob.area > 0.55 * area ? pieces.cores : pieces.fragments).push_back(blob);
    }
  }
  std::erase_if(pieces.fragments, [area](const Blob& blob) { return blob.area < 0.02 * area; });
  if (pieces.cores.size() < 4 || pieces.cores.size() > kMostCores)
    throw SlideError("expected a microarray with 4 to {} cores, but found {} round piece(s) of tissue", kMostCores,
                     pieces.cores.size());
  return pieces;
}

}  // namespace

CoreGrid FindCoreGrid(const Mask& tissue, std::optional<Size> expected) {
  const Pieces pieces = SortPieces(tissue);
  const double spacing = TypicalSpacing(pieces.cores);
  const double radians = FindAngle(pieces.cores, spacing);
  CoreGrid grid{.degrees = radians * 180 / pi};
  const auto lines_along = [&](double Location::*axis, int Size::*count, const char* what) {
    return ChooseLines(Projections(pieces.cores, radians, axis), spacing,
                       expected ? std::optional((*expected).*count) : std::nullopt, what, grid.warnings);
  };
  const std::vector<double> rows = lines_along(&Location::y, &Size::height, "rows");
  const std::vector<double> columns = lines_along(&Location::x, &Size::width, "columns");
  grid.size = {static_cast<int>(columns.size()), static_cast<int>(rows.size())};
  if (grid.size.Area() > static_cast<int64_t>(4 * kMostCores))
    throw SlideError("the pieces of tissue do not lie on a grid");
  for (int row = 0; row < grid.size.height; ++row) {
    for (int column = 0; column < grid.size.width; ++column)
      grid.cores.push_back({{column, row}, Turned({columns[column], rows[row]}, radians)});
  }

  const auto place_near = [&](const Blob& blob) {
    const Location upright = Turned(blob.centre, -radians);
    return NearestLine(rows, upright.y) * columns.size() + NearestLine(columns, upright.x);
  };
  std::vector<Blob> held(grid.cores.size());
  std::vector<std::string> doubtful;
  for (const Blob& blob : pieces.cores) {
    const size_t place = place_near(blob);
    const Core& core = grid.cores[place];
    if (held[place].area > 0 || Between(core.centre, blob.centre) > 0.45 * spacing)
      doubtful.push_back(NameOfCore(core.place));
    held[place].Add(blob);
  }
  for (const Blob& blob : pieces.fragments) {
    const size_t place = place_near(blob);
    if (Between(grid.cores[place].centre, blob.centre) < 0.75 * spacing) held[place].Add(blob);
  }
  SetDiscs(held, std::sqrt(pieces.typical_area / pi), grid.cores);
  if (!doubtful.empty())
    grid.warnings.push_back(fmt::format("the tissue at {} lies far from its place, or is more than one core; check it",
                                        Join(doubtful, ", ")));
  if (pieces.too_large > 0)
    grid.warnings.push_back(
        fmt::format("{} piece(s) of tissue are too large for a core, and are left out", pieces.too_large));
  return grid;
}

std::string NameOfCore(Point place) {
  std::string name = std::to_string(place.x + 1);
  for (int row = place.y + 1; row > 0; row = (row - 1) / kLetters)
    name.insert(name.begin(), static_cast<char>('A' + (row - 1) % kLetters));
  return name;
}

std::optional<Point> PlaceOfCore(std::string_view name) {
  const std::string text = Lowercase(Trim(name));
  const size_t letters = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  const size_t digits = text.find_first_not_of("-_ ", letters);
  if (letters < 1 || letters > 2 || digits == std::string::npos || text.size() > digits + 3 ||
      text.find_first_not_of("0123456789", digits) != std::string::npos)
    return std::nullopt;
  int row = 0;
  for (const char letter : text.substr(0, letters)) row = kLetters * row + letter - 'a' + 1;
  const int column = std::stoi(text.substr(digits));
  return column > 0 ? std::optional(Point{column - 1, row - 1}) : std::nullopt;
}

}  // namespace slidemill
