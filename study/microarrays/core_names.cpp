#include "study/microarrays/core_names.h"

#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "core/error.h"

namespace slidemill {
namespace {

using Lines = std::vector<int>;  // columns or rows

// How much each column or row holds.
Lines CountAlong(Size size, int Point::*axis, const std::function<bool(Point)>& holds) {
  Lines counts(axis == &Point::x ? size.width : size.height);
  for (int i = 0; i < size.Area(); ++i) {
    const Point place{i % size.width, i / size.width};
    counts[place.*axis] += holds(place) ? 1 : 0;
  }
  return counts;
}

Lines LinesWith(int least, const Lines& counts) {
  Lines lines;
  for (int line = 0; line < std::ssize(counts); ++line) {
    if (counts[line] >= least) lines.push_back(line);
  }
  return lines;
}

// For each of the slide's lines, that of the map, or -1. An empty line may be a gap between sectors on either side, and
// an outer line of the slide with one or two cores may be a marker.
std::optional<Lines> PairLines(const Lines& on_slide, const Lines& on_map, bool is_reversed) {
  const Lines occupied = LinesWith(1, on_slide);
  std::vector<Lines> of_slide{occupied, LinesWith(0, on_slide)};
  const bool is_first_sparse = on_slide[occupied.front()] <= 2;
  if (is_first_sparse != (on_slide[occupied.back()] <= 2))
    of_slide.emplace_back(occupied.begin() + (is_first_sparse ? 1 : 0), occupied.end() - (is_first_sparse ? 0 : 1));
  for (const Lines& own : of_slide) {
    for (Lines theirs : {LinesWith(0, on_map), LinesWith(1, on_map)}) {
      if (theirs.size() != own.size()) continue;
      if (is_reversed) std::ranges::reverse(theirs);
      Lines pairs(on_slide.size(), -1);
      for (size_t i = 0; i < own.size(); ++i) pairs[own[i]] = theirs[i];
      return pairs;
    }
  }
  return std::nullopt;
}

struct Orientation {
  const char* name;
  bool is_transposed;
  bool reverses_columns;  // of the slide
  bool reverses_rows;
};

constexpr std::array<Orientation, 8> kOrientations{{{"as it is drawn", false, false, false},
                                                    {"turned by 180 degrees", false, true, true},
                                                    {"flipped left to right", false, true, false},
                                                    {"flipped top to bottom", false, false, true},
                                                    {"turned clockwise", true, true, false},
                                                    {"turned anticlockwise", true, false, true},
                                                    {"with rows and columns swapped", true, false, false},
                                                    {"swapped, and turned by 180 degrees", true, true, true}}};

struct Overlay {
  const Orientation* orientation;
  Lines columns;
  Lines rows;
  int cores_on_blanks = 0;

  std::optional<Point> InMap(Point place) const {
    const Point paired{columns[place.x], rows[place.y]};
    if (paired.x < 0 || paired.y < 0) return std::nullopt;
    return orientation->is_transposed ? Point{paired.y, paired.x} : paired;
  }
};

std::vector<Overlay> OverlaysThatFit(const CoreGrid& grid, const CoreMap& map) {
  const auto on_slide = [&](int Point::*axis) {
    return CountAlong(grid.size, axis, [&](Point place) { return grid.At(place).area > 0; });
  };
  const auto on_map = [&](int Point::*axis) {
    return CountAlong(map.size, axis, [&](Point place) { return !map.At(place).is_blank; });
  };
  std::vector<Overlay> overlays;
  for (const Orientation& way : kOrientations) {
    const auto columns =
        PairLines(on_slide(&Point::x), on_map(way.is_transposed ? &Point::y : &Point::x), way.reverses_columns);
    const auto rows =
        PairLines(on_slide(&Point::y), on_map(way.is_transposed ? &Point::x : &Point::y), way.reverses_rows);
    if (!columns || !rows) continue;
    Overlay& overlay = overlays.emplace_back(Overlay{&way, *columns, *rows});
    for (const Core& core : std::span(grid.cores).first(grid.size.Area())) {
      const std::optional<Point> place = overlay.InMap(core.place);
      overlay.cores_on_blanks += core.area > 0 && place && map.At(*place).is_blank ? 1 : 0;
    }
  }
  if (!overlays.empty()) return overlays;
  const bool fits_rows = PairLines(on_slide(&Point::y), on_map(&Point::y), false).has_value();
  const Lines lines = on_slide(fits_rows ? &Point::x : &Point::y);
  throw SlideError(
      "the map has {0} {1}, but the slide shows {2}, of which {3} have cores; leave outer {1} that are wholly missing "
      "blank in the map",
      fits_rows ? map.size.width : map.size.height, fits_rows ? "columns" : "rows", lines.size(),
      LinesWith(1, lines).size());
}

// The likeliest way, and whether that is sure. A core on a blank place speaks against a way, and the more so the fewer
// cores are missing by chance. A map that fits no way well has blanks for unknown patients, and tells nothing.
std::pair<Overlay, bool> ChooseOverlay(const CoreGrid& grid, const CoreMap& map) {
  constexpr double kOddsOfAnotherWay = 0.005;
  constexpr double kChanceOfStrayCore = 0.02;
  const std::vector<Overlay> overlays = OverlaysThatFit(grid, map);
  const auto blanks = static_cast<double>(std::ranges::count(map.entries, true, &CoreMap::Entry::is_blank));
  const auto present =
      static_cast<double>(std::ranges::count_if(grid.cores, [](const Core& core) { return core.area > 0; }));
  const double missing = std::clamp(1 - present / (static_cast<double>(map.size.Area()) - blanks), 0.01, 0.5);
  const int fewest = std::ranges::min(overlays, {}, &Overlay::cores_on_blanks).cores_on_blanks;
  const double against = fewest > blanks / 3 ? 1 : kChanceOfStrayCore * missing / (1 - missing);
  std::vector<double> odds;
  for (const Overlay& one : overlays)
    odds.push_back((one.orientation == kOrientations.data() ? 1 : kOddsOfAnotherWay) *
                   std::pow(against, one.cores_on_blanks - fewest));
  const auto best = std::ranges::max_element(odds);
  return {overlays[best - odds.begin()], *best >= 0.9 * std::accumulate(odds.begin(), odds.end(), 0.0)};
}

// Every line counts in the names.
CoreMap PlainMapOf(CoreGrid& grid) {
  CoreMap map{grid.size};
  for (const Core& core : std::span(grid.cores).first(grid.size.Area()))
    map.entries.push_back({NameOfCore(core.place)});
  for (const auto& [axis, what] : {std::pair(&Point::y, "rows"), {&Point::x, "columns"}}) {
    const auto empty =
        std::ranges::count(CountAlong(grid.size, axis, [&](Point place) { return grid.At(place).area > 0; }), 0);
    if (empty > 0)
      grid.warnings.push_back(fmt::format(
          "{} of the {} have no core, but count in the names; a map would tell them from gaps between blocks", empty,
          what));
  }
  return map;
}

}  // namespace

std::string NameOfCore(Point place) {
  constexpr int kLetters = 26;
  std::string name = std::to_string(place.x + 1);
  for (int row = place.y + 1; row > 0; row = (row - 1) / kLetters)
    name.insert(name.begin(), static_cast<char>('A' + (row - 1) % kLetters));
  return name;
}

std::vector<NamedCore> NameCores(CoreGrid& grid, const std::optional<CoreMap>& given) {
  const CoreMap map = given ? *given : PlainMapOf(grid);
  const auto [overlay, is_sure] = ChooseOverlay(grid, map);
  if (!is_sure) {
    grid.warnings.push_back(fmt::format(
        "the block may lie in several ways, such as {}, so no core has a patient; turn the grid in `slidemill view`",
        overlay.orientation->name));
  } else if (overlay.orientation != kOrientations.data()) {
    grid.warnings.push_back(fmt::format("the map's empty places show that the block lies {}, and the names follow that",
                                        overlay.orientation->name));
  }
  std::vector<NamedCore> named;
  std::map<std::string, int> others;
  for (const Core& core : grid.cores) {
    const std::optional<Point> place = core.kind == Core::Kind::kInGrid ? overlay.InMap(core.place) : std::nullopt;
    const std::string kind = core.kind == Core::Kind::kUnplaced ? "unplaced" : "control";
    if (place)
      named.push_back(
          {&core, map.At(*place).name, is_sure ? map.At(*place).patient : "", place, map.At(*place).patient});
    if (!place && core.area > 0) named.push_back({&core, fmt::format("{}-{}", kind, ++others[kind])});
  }
  if (others.contains("unplaced"))
    grid.warnings.push_back(fmt::format(
        "the place of {} core(s) is in doubt, so they are named unplaced and have no patient", others["unplaced"]));
  return named;
}

}  // namespace slidemill
