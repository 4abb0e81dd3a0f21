// Whole-pixel geometry. Each use names its frame: level 0, the analysis image, or a tile's window.
#pragma once

#include <algorithm>
#include <cstdint>

namespace slidemill {

template <class T>
constexpr T CeilDiv(T dividend, T divisor) {
  return (dividend + divisor - 1) / divisor;
}

template <class T>
constexpr T RoundUp(T value, T multiple) {
  return CeilDiv(value, multiple) * multiple;
}

struct Point {
  int x = 0;
  int y = 0;

  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-() const { return {-x, -y}; }
  bool operator==(const Point&) const = default;
};

struct Size {
  int width = 0;
  int height = 0;

  int64_t Area() const { return int64_t{width} * height; }
  int Longest() const { return std::max(width, height); }
  // The size after a reduction by `factor`. Partial blocks count.
  Size ReducedBy(int factor) const { return {CeilDiv(width, factor), CeilDiv(height, factor)}; }
  bool operator==(const Size&) const = default;
};

// The pixels x0 <= x < x1, y0 <= y < y1.
struct Rect {
  int x0 = 0;
  int y0 = 0;
  int x1 = 0;
  int y1 = 0;

  static Rect Of(Size size) { return {0, 0, size.width, size.height}; }
  static Rect At(Point origin, Size size) { return Of(size).Moved(origin); }

  int width() const { return x1 - x0; }
  int height() const { return y1 - y0; }
  Size size() const { return {width(), height()}; }
  Point origin() const { return {x0, y0}; }
  bool empty() const { return x1 <= x0 || y1 <= y0; }

  bool Contains(Point p) const { return x0 <= p.x && p.x < x1 && y0 <= p.y && p.y < y1; }
  bool Holds(const Rect& other) const { return Intersection(other) == other; }
  Rect Moved(Point by) const { return {x0 + by.x, y0 + by.y, x1 + by.x, y1 + by.y}; }
  Rect Grown(int by) const { return {x0 - by, y0 - by, x1 + by, y1 + by}; }
  // For a grid whose cells have a power of two as their side.
  Rect OutToGrid(int cell) const { return {x0 & -cell, y0 & -cell, (x1 + cell - 1) & -cell, (y1 + cell - 1) & -cell}; }
  Rect Scaled(int by) const { return {x0 * by, y0 * by, x1 * by, y1 * by}; }
  Rect Intersection(const Rect& other) const {
    return {std::max(x0, other.x0), std::max(y0, other.y0), std::min(x1, other.x1), std::min(y1, other.y1)};
  }
  Rect Union(const Rect& other) const {
    return {std::min(x0, other.x0), std::min(y0, other.y0), std::max(x1, other.x1), std::max(y1, other.y1)};
  }
  bool operator==(const Rect&) const = default;
};

// An image cut into cells of one size, which are numbered in raster order.
struct Grid {
  Size image;
  Size cell;

  int columns() const { return CeilDiv(image.width, cell.width); }
  int rows() const { return CeilDiv(image.height, cell.height); }
  int count() const { return columns() * rows(); }

  Rect Cell(int column, int row) const {
    return Rect::At({column * cell.width, row * cell.height}, cell).Intersection(Rect::Of(image));
  }
  Rect Cell(int index) const { return Cell(index % columns(), index / columns()); }
  // The columns and rows of the cells that `pixels` touches.
  Rect CellsUnder(const Rect& pixels) const {
    return {pixels.x0 / cell.width, pixels.y0 / cell.height, CeilDiv(pixels.x1, cell.width),
            CeilDiv(pixels.y1, cell.height)};
  }
};

}  // namespace slidemill
