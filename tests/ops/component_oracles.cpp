#include <cmath>
#include <queue>
#include <set>

#include "tests/ops/oracles.h"

namespace slidemill::test {
namespace {

int ConnectivityOf(const Signature& step) { return static_cast<int>(step.args.connectivity()); }

Picture Renumbered(const Picture& labels) {
  std::map<double, double> numbers{{0, 0}};
  return Draw(labels.size, [&](Point p) { return numbers.try_emplace(labels[p], numbers.size()).first->second; });
}

Picture FillHoles(const Pictures& in, const Signature& /*step*/) {
  const Size size = in[0].size;
  const Picture background = NumberRegions(Draw(size, [&](Point p) { return 1 - in[0][p]; }), 4);
  std::map<double, Rect> boxes;
  for (const Point p : background.Points()) {
    Rect& box = boxes.try_emplace(background[p], Rect::At(p, {1, 1})).first->second;
    box = box.Union(Rect::At(p, {1, 1}));
  }
  return Draw(size, [&](Point p) {
    const Rect box = boxes[background[p]];
    const bool at_edge = box.x0 == 0 || box.y0 == 0 || box.x1 == size.width || box.y1 == size.height;
    return in[0][p] != 0 || (!at_edge && box.width() <= kMaxObjectSize && box.height() <= kMaxObjectSize);
  });
}

Picture AreaThreshold(const Pictures& in, const Signature& step) {
  const Picture labels = step.input_types[0].kind == Kind::kMask ? NumberRegions(in[0], ConnectivityOf(step)) : in[0];
  std::map<double, int> areas;
  for (const double label : labels.pixels) ++areas[label];
  const auto is_kept = [&](int area) {
    return area >= step.args.Number("min", 0) && area <= step.args.Number("max", 1e9);
  };
  return Renumbered(Draw(labels.size, [&](Point p) { return is_kept(areas[labels[p]]) ? in[0][p] : 0; }));
}

Picture Distance(const Pictures& in, const Signature& /*step*/) {
  std::vector<Point> background = in[0].Points();
  std::erase_if(background, [&](Point p) { return in[0][p] != 0; });
  return Draw(in[0].size, [&](Point p) {
    if (in[0][p] == 0) return 0.0;
    int nearest = 1 << 30;
    for (const Point q : background) nearest = std::min(nearest, (p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y));
    return std::min(std::floor(16 * std::sqrt(nearest)), 65535.0);
  });
}

Picture HMaxima(const Pictures& in, const Signature& step) {
  const double h = step.args.Number("h") / step.input_types[0].encoding.step;
  const Picture flat =
      ReconstructionOracle(Draw(in[0].size, [&](Point p) { return std::max(in[0][p] - h, 0.0); }), in[0], 8, -1);
  const Picture plateaus = NumberRegions(flat, 8);
  std::set<double> overlooked{0};
  for (const Point p : flat.Points()) {
    for (const Point q : Neighbours(flat, p, 8)) {
      if (flat[q] > flat[p]) overlooked.insert(plateaus[p]);
    }
  }
  return Draw(flat.size, [&](Point p) { return !overlooked.contains(plateaus[p]); });
}

// Dijkstra's algorithm: pixels leave in order of (cost, label), and the first to reach a pixel labels it.
Picture Watershed(const Pictures& in, const Signature& step) {
  const auto level = [&](Point p) { return step.args.Is("from", "peaks") ? -in[0][p] : in[0][p]; };
  const Picture& mask = in[2];
  Picture labels = Draw(mask.size, [&](Point p) { return in[1][p] * mask[p]; });
  using Entry = std::tuple<double, int, double, int, int>;  // flood level, steps, label, x, y
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  for (const Point p : labels.Points()) {
    if (labels[p] != 0) queue.emplace(level(p), 0, labels[p], p.x, p.y);
  }
  while (!queue.empty()) {
    const auto [flood, steps, label, x, y] = queue.top();
    queue.pop();
    for (const Point q : Neighbours(mask, {x, y}, ConnectivityOf(step))) {
      if (mask[q] == 0 || labels[q] != 0) continue;
      labels[q] = label;
      queue.emplace(std::max(flood, level(q)), level(q) > flood ? 0 : steps + 1, label, q.x, q.y);
    }
  }
  return Renumbered(labels);
}

Picture SplitByVotes(const Picture& maps, const Picture& mask, int least_votes) {
  const Picture regions = NumberRegions(mask, 8);
  const auto follow = [&](Point p) {
    const auto offset = [&](int map) { return static_cast<int>(std::floor((MapIn(maps[p], map) - 128) / 4 + 0.5)); };
    const Point q{std::clamp(p.x + offset(2), 0, mask.size.width - 1),
                  std::clamp(p.y + offset(3), 0, mask.size.height - 1)};
    return regions[q] == regions[p] ? q : p;
  };
  Picture votes(mask.size);
  for (const Point p : mask.Points()) votes[follow(follow(p))] += mask[p];
  const Picture centres = NumberRegions(Draw(mask.size,
                                             [&](Point p) {
                                               double sum = votes[p];
                                               for (const Point q : Neighbours(mask, p, 8)) sum += votes[q];
                                               return mask[p] != 0 && sum >= least_votes;
                                             }),
                                        8);
  return NumberRegions(Draw(mask.size, [&](Point p) { return mask[p] * (1 + centres[follow(follow(p))]); }), 8);
}

Picture SplitNuclei(const Pictures& in, const Signature& step) {
  if (step.input_types[0].kind == Kind::kMaps && step.args.Is("by", "votes"))
    return SplitByVotes(in[0], in[1], step.args.Whole("votes"));
  const Picture core = Draw(in[1].size, [&](Point p) { return in[1][p] * ChannelOf(in[0][p], 1); });
  const Picture summits = HMaxima({core}, step);
  const Picture markers = NumberRegions(Draw(core.size, [&](Point p) { return summits[p] != 0 && core[p] > 96; }), 8);
  Signature flood;
  flood.args.Set("from", std::string("peaks"));
  flood.args.Set("connectivity", std::string("8"));
  return Watershed({core, markers, in[1]}, flood);
}

}  // namespace

std::map<std::string, Oracle> ComponentOracles() {
  return {
      {"fill_holes", FillHoles},
      {"label", [](const Pictures& in, const Signature& step) { return NumberRegions(in[0], ConnectivityOf(step)); }},
      {"area_threshold", AreaThreshold},
      {"distance_transform", Distance},
      {"h_maxima", HMaxima},
      {"watershed", Watershed},
      {"split_nuclei", SplitNuclei},
      {"compartments",
       [](const Pictures& in, const Signature& /*step*/) {
         return NumberRegions(Draw(in[0].size, [&](Point p) { return 1 + in[0][p]; }), 8);
       }},
  };
}

}  // namespace slidemill::test
