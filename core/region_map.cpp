#include "core/region_map.h"

#include <cmath>
#include <numeric>
#include <set>

namespace slidemill {

RegionMap::RegionMap(const std::vector<Region>& regions, Size slide) : slide_(slide) {
  std::vector<int> order(regions.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](int region) { return regions[region].is_ignored; });
  Index(regions, order);
  const std::vector<int> nested = InnerFirst(regions, order);
  if (nested != order) Index(regions, nested);
}

void RegionMap::Index(const std::vector<Region>& regions, const std::vector<int>& order) {
  owners_.clear();
  bands_.clear();
  parts_.clear();
  std::vector<Edge> edges;
  for (const int index : order) {
    const Region& region = regions[index];
    for (const Region::Polygon& polygon : region.cut_outs) AddEdges(polygon, {index, true, region.is_ignored}, edges);
    for (const Region::Polygon& polygon : region.polygons) AddEdges(polygon, {index, false, region.is_ignored}, edges);
  }
  std::ranges::sort(edges, {}, [](const Edge& edge) { return std::pair(edge.polygon, edge.Left()); });
  SortIntoBands(edges);
  for (const std::vector<Edge>& band : bands_) parts_.push_back(PartsOf(band));
}

void RegionMap::AddEdges(const Region::Polygon& polygon, Owner owner, std::vector<Edge>& edges) {
  for (const Region::Ring& ring : polygon) {
    for (size_t i = 0; i < ring.size(); ++i) {
      const auto [top, bottom] = std::ranges::minmax(ring[i], ring[(i + 1) % ring.size()], {}, &Level0Position::y);
      if (bottom.y >= 0 && top.y <= slide_.height) edges.push_back({top, bottom, static_cast<int>(owners_.size())});
    }
  }
  owners_.push_back(owner);
}

// A part is a pixel wider than its edges on each side, which is more than any rounding along them.
std::vector<RegionMap::Part> RegionMap::PartsOf(const std::vector<Edge>& band) {
  std::vector<Part> parts;
  for (int i = 0; i < std::ssize(band); ++i) {
    if (i == 0 || band[i].polygon != band[i - 1].polygon) parts.push_back({i, i, band[i].Left() - 1, band[i].Right()});
    parts.back().last_edge = i + 1;
    parts.back().right = std::max(parts.back().right, band[i].Right() + 1);
  }
  std::ranges::sort(parts, {}, &Part::left);
  MakeTree(parts);
  return parts;
}

// Returns how far to the right the parts reach.
double RegionMap::MakeTree(std::span<Part> parts) {
  if (parts.empty()) return -HUGE_VAL;
  const size_t middle = parts.size() / 2;
  parts[middle].rightmost_below =
      std::max({parts[middle].right, MakeTree(parts.first(middle)), MakeTree(parts.subspan(middle + 1))});
  return parts[middle].rightmost_below;
}

void RegionMap::FindPolygons(Level0Position point, const std::vector<Edge>& band, std::span<const Part> parts,
                             std::vector<int>& found) {
  const size_t middle = parts.size() / 2;
  if (parts.empty() || parts[middle].rightmost_below < point.x) return;
  const Part& part = parts[middle];
  FindPolygons(point, band, parts.first(middle), found);
  if (point.x < part.left) return;
  FindPolygons(point, band, parts.subspan(middle + 1), found);
  if (point.x > part.right) return;
  const auto is_to_the_left = [&](const Edge& edge) { return edge.Spans(point.y) && edge.XAt(point.y) <= point.x; };
  if (std::count_if(band.begin() + part.first_edge, band.begin() + part.last_edge, is_to_the_left) % 2 == 1) {
    found.push_back(band[part.first_edge].polygon);
  }
}

// Bands grow until the long edges, which stand in many, no longer take most of the memory.
void RegionMap::SortIntoBands(const std::vector<Edge>& edges) {
  constexpr double kLeastHeight = 16;
  double length = 0;
  for (const Edge& edge : edges) length += std::min<double>(edge.bottom.y - edge.top.y, slide_.height);
  band_height_ = std::max(kLeastHeight, length / static_cast<double>(edges.size() + 65536));
  bands_.resize(static_cast<size_t>(slide_.height / band_height_) + 1);
  for (const Edge& edge : edges) {
    for (int band = BandAt(edge.top.y); band <= BandAt(edge.bottom.y); ++band) bands_[band].push_back(edge);
  }
}

int RegionMap::BandAt(double y) const {
  return static_cast<int>(std::clamp<double>(y, 0, slide_.height) / band_height_);
}

std::vector<int> RegionMap::PolygonsAt(Level0Position point) const {
  const int band = BandAt(point.y);
  std::vector<int> polygons;
  FindPolygons(point, bands_[band], parts_[band], polygons);
  std::ranges::sort(polygons);
  return polygons;
}

std::vector<std::pair<double, int>> RegionMap::CrossingsAt(double y) const {
  std::vector<std::pair<double, int>> crossings;
  for (const Edge& edge : bands_[BandAt(y)]) {
    if (edge.Spans(y)) crossings.emplace_back(std::clamp<double>(edge.XAt(y), 0, slide_.width), edge.polygon);
  }
  return crossings;
}

template <class Polygons>
std::optional<int> RegionMap::WinnerAmong(const Polygons& polygons) const {
  int cut_region = -1;
  for (const int polygon : polygons) {
    const Owner& owner = owners_[polygon];
    if (owner.is_cut_out) cut_region = owner.region;
    if (owner.region != cut_region) return owner.is_ignored ? std::nullopt : std::optional(owner.region);
  }
  return std::nullopt;
}

std::optional<int> RegionMap::RegionAt(Level0Position point) const { return WinnerAmong(PolygonsAt(point)); }

std::vector<RegionMap::Stretch> RegionMap::StretchesAt(double y) const {
  std::vector<Stretch> stretches;
  std::vector<std::pair<double, int>> crossings = CrossingsAt(y);
  std::ranges::sort(crossings, {}, &std::pair<double, int>::first);
  std::set<int> inside;
  double before = 0;
  for (const auto& [x, polygon] : crossings) {
    if (const auto region = WinnerAmong(inside); region && x > before) stretches.push_back({before, x, *region});
    if (inside.erase(polygon) == 0) inside.insert(polygon);
    before = x;
  }
  return stretches;
}

// The bounds of the edges within the area, and of those of its corners that are inside.
Rect RegionMap::BoundsWithin(const Rect& area) const {
  Rect bounds{area.x1, area.y1, area.x0, area.y0};
  const auto include = [&](double x0, double y0, double x1, double y1) {
    if (y0 > y1 || x1 < area.x0 || x0 > area.x1) return;
    bounds = bounds.Union({static_cast<int>(std::floor(x0)), static_cast<int>(std::floor(y0)),
                           static_cast<int>(std::floor(x1)) + 1, static_cast<int>(std::floor(y1)) + 1});
  };
  for (int band = BandAt(area.y0); band <= BandAt(area.y1); ++band) {
    for (const Edge& edge : bands_[band]) {
      const double y0 = std::max({edge.top.y, band * band_height_, 1.0 * area.y0});
      const double y1 = std::min({edge.bottom.y, (band + 1) * band_height_, 1.0 * area.y1});
      const bool is_level = edge.top.y == edge.bottom.y;
      const auto [x0, x1] =
          std::minmax({is_level ? edge.top.x : edge.XAt(y0), is_level ? edge.bottom.x : edge.XAt(y1)});
      include(x0, y0, x1, y1);
    }
  }
  for (const double x : {area.x0 + 0.5, area.x1 - 0.5}) {
    for (const double y : {area.y0 + 0.5, area.y1 - 0.5}) {
      if (RegionAt({x, y})) include(x, y, x, y);
    }
  }
  return bounds.Intersection(area);
}

std::optional<RegionMap::Crossing> RegionMap::FindCrossing() const {
  const auto parts = [](const Edge& line, const Edge& other) {
    return line.SideOf(other.top) * line.SideOf(other.bottom) < 0;
  };
  for (const std::vector<Edge>& band : bands_) {
    for (auto a = band.begin(); a != band.end(); ++a) {
      for (auto b = a + 1; b != band.end() && b->polygon == a->polygon && b->Left() < a->Right(); ++b) {
        if (!parts(*a, *b) || !parts(*b, *a)) continue;
        const double share = a->SideOf(b->top) / (a->SideOf(b->top) - a->SideOf(b->bottom));
        return Crossing{{std::lerp(b->top.x, b->bottom.x, share), std::lerp(b->top.y, b->bottom.y, share)},
                        owners_[a->polygon].region};
      }
    }
  }
  return std::nullopt;
}

}  // namespace slidemill
