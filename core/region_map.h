// The regions that a user has drawn on a slide, indexed by row. Everything is in level-0 pixels.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/units.h"

namespace slidemill {

// QuPath's class for what is to be left out.
inline constexpr const char* kIgnoreClass = "Ignore*";

struct Region {
  using Ring = std::vector<Level0Position>;  // its last corner is joined to its first
  using Polygon = std::vector<Ring>;         // what an odd number of the rings enclose

  std::string name;
  std::string class_name;
  std::vector<Polygon> polygons;
  std::vector<Polygon> cut_outs;  // which are no part of it, wherever they lie
  bool is_ignored = false;        // then what it holds is in no region
};

template <class SomeRegion, class Visit>
void ForEachCorner(SomeRegion& region, const Visit& visit) {
  for (auto* polygons : {&region.polygons, &region.cut_outs}) {
    for (auto& polygon : *polygons) {
      for (auto& ring : polygon) std::ranges::for_each(ring, visit);
    }
  }
}

// A point on a left or top edge is inside, and one on a right or bottom edge is not. Where regions overlap, an
// ignored one wins, or else the first. But a region that lies wholly inside another takes that one's place.
class RegionMap {
 public:
  // The part x0 <= x < x1 of a horizontal line.
  struct Stretch {
    double x0;
    double x1;
    int region;
  };
  struct Crossing {
    Level0Position at;
    int region;
  };

  RegionMap(const std::vector<Region>& regions, Size slide);

  std::optional<int> RegionAt(Level0Position point) const;
  // From left to right, within the slide.
  std::vector<Stretch> StretchesAt(double y) const;
  // Whole pixels around all of the regions that lies in `area`. Empty if nothing does.
  Rect BoundsWithin(const Rect& area) const;
  // Where two edges of one polygon cross, if any do. Touching is no crossing.
  std::optional<Crossing> FindCrossing() const;

 private:
  // Of a polygon. Polygons are numbered in the order in which they win, and a region's cut-outs come first.
  struct Owner {
    int region;
    bool is_cut_out;
    bool is_ignored;
  };

  struct Edge {
    Level0Position top;
    Level0Position bottom;
    int polygon;

    bool Spans(double y) const { return top.y <= y && y < bottom.y; }
    double XAt(double y) const { return top.x + (y - top.y) * (bottom.x - top.x) / (bottom.y - top.y); }
    double Left() const { return std::min(top.x, bottom.x); }
    double Right() const { return std::max(top.x, bottom.x); }
    // Positive on one side of its line, and negative on the other.
    double SideOf(Level0Position p) const {
      return (bottom.x - top.x) * (p.y - top.y) - (bottom.y - top.y) * (p.x - top.x);
    }
  };

  // One polygon's edges in one band. A band's parts are sorted from the left, and form a binary tree whose root is the
  // middle one.
  struct Part {
    int first_edge;
    int last_edge;  // one past
    double left;
    double right;
    double rightmost_below = 0;  // of it and its subtrees
  };

  static std::vector<Part> PartsOf(const std::vector<Edge>& band);
  static double MakeTree(std::span<Part> parts);
  // Appends those polygons that hold the point.
  static void FindPolygons(Level0Position point, const std::vector<Edge>& band, std::span<const Part> parts,
                           std::vector<int>& found);
  void Index(const std::vector<Region>& regions, const std::vector<int>& order);
  void AddEdges(const Region::Polygon& polygon, Owner owner, std::vector<Edge>& edges);
  void SortIntoBands(const std::vector<Edge>& edges);
  int BandAt(double y) const;
  std::vector<int> PolygonsAt(Level0Position point) const;  // in order
  // Each with its polygon, in the order of the polygons.
  std::vector<std::pair<double, int>> CrossingsAt(double y) const;
  // `polygons` are all that hold some point, in order.
  template <class Polygons>
  std::optional<int> WinnerAmong(const Polygons& polygons) const;

  // The members below are in region_nesting.cpp.
  std::vector<Stretch> StretchesByRegion(double y) const;
  std::vector<int> InnerFirst(const std::vector<Region>& regions, std::vector<int> order) const;

  Size slide_;
  std::vector<Owner> owners_;  // by polygon
  double band_height_ = 1;
  std::vector<std::vector<Edge>> bands_;  // the edges that touch each, by polygon and then from the left
  std::vector<std::vector<Part>> parts_;  // by band
};

}  // namespace slidemill
