#include "tests/support/picture.h"

#include <gtest/gtest.h>

#include <cmath>

#include "kernels/cpu/components.h"

namespace slidemill::test {
namespace {

// A path one pixel wide that winds inwards.
Picture Spiral(Size size) {
  Picture spiral(size);
  Point at{0, 0};
  Point heading{1, 0};
  for (int turns = 0; turns < 2;) {
    spiral[at] = 1;
    const Point next = at + heading;
    if (spiral.Contains(next) && spiral[next] == 0 &&
        (!spiral.Contains(next + heading) || spiral[next + heading] == 0)) {
      at = next;
      turns = 0;
    } else {
      heading = {-heading.y, heading.x};
      ++turns;
    }
  }
  return spiral;
}

// Overlapping cones, like touching nuclei.
Picture Blobs(Size size, std::mt19937& random) {
  Picture blobs(size);
  const std::vector<Point> points = blobs.Points();
  for (int i = 0; i <= size.Area() / 200; ++i) {
    const Point centre = points[random() % points.size()];
    const double radius = 3.0 + static_cast<double>(random() % 12);
    for (const Point p : points) blobs[p] = std::max(blobs[p], 1 - std::hypot(p.x - centre.x, p.y - centre.y) / radius);
  }
  return blobs;
}

// From 0 to 1.
Picture Intensities(Pattern pattern, Size size, std::mt19937& random) {
  const auto uniform = [&] { return static_cast<double>(random() % 65536) / 65535; };
  const Point hole{static_cast<int>(random() % size.width), static_cast<int>(random() % size.height)};
  switch (pattern) {
    case Pattern::kEmpty:
      return Picture(size, 0);
    case Pattern::kFull:
      return Picture(size, 1);
    case Pattern::kNoise:
      return Draw(size, [&](Point /*p*/) { return uniform(); });
    case Pattern::kBlobs:
      return Blobs(size, random);
    case Pattern::kSpiral:
      return Spiral(size);
    case Pattern::kCheckerboard:
      return Draw(size, [](Point p) { return (p.x + p.y) % 2; });
    case Pattern::kSpecks:
      return Draw(size, [&](Point p) { return p == hole || uniform() < 0.004 ? 0.5 + uniform() / 2 : 0; });
    case Pattern::kOneHole:
      break;
  }
  return Draw(size, [&](Point p) { return p == hole ? 0 : 1; });
}

template <class T>
Plane<T> ToPlane(const Picture& picture, const std::function<double(double)>& convert) {
  std::minstd_rand noise;
  Plane<T> plane(picture.size);
  std::generate_n(plane.Row(0) - Plane<T>::kSlack, plane.stride() * plane.height(),
                  [&] { return static_cast<T>(noise()); });
  for (const Point p : picture.Points()) plane(p.x, p.y) = static_cast<T>(convert(picture[p]));
  return plane;
}

Labels ToLabels(const Picture& picture) {
  Labels labels{picture.size};
  for (const Point p : picture.Points()) {
    if (picture[p] == 0) continue;
    const auto label = static_cast<uint32_t>(picture[p] - 1);
    if (p.x == 0 || picture[{p.x - 1, p.y}] != picture[p]) labels.runs.push_back({p.y, p.x, p.x, label});
    ++labels.runs.back().x1;
    labels.count = std::max(labels.count, label + 1);
  }
  return labels;
}

Picture FromLabels(const Labels& labels) {
  Picture picture(labels.size);
  for (const Run& run : labels.runs) {
    for (int x = run.x0; x < run.x1; ++x) picture[{x, run.y}] = run.label + 1;
  }
  const Labels canonical = ToLabels(picture);
  EXPECT_TRUE(canonical.runs == labels.runs) << "the runs are out of order, or not as long as they can be";
  EXPECT_EQ(canonical.count, labels.count);
  return picture;
}

Picture FromMask(const Mask& mask) {
  for (int y = 0; y < mask.height(); ++y) EXPECT_EQ(mask.Row(y)[mask.words_per_row() - 1] & ~mask.LastWordBits(), 0U);
  return Draw(mask.size(), [&](Point p) { return mask(p.x, p.y); });
}

}  // namespace

std::vector<Point> Picture::Points() const {
  std::vector<Point> points(size.Area());
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) points[y * size.width + x] = {x, y};
  }
  return points;
}

Picture Draw(Size size, const std::function<double(Point)>& value) {
  Picture picture(size);
  for (const Point p : picture.Points()) picture[p] = value(p);
  return picture;
}

double ChannelOf(double color, int channel) { return static_cast<int>(color) >> (16 - 8 * channel) & 255; }

std::vector<Point> Neighbours(const Picture& picture, Point p, int connectivity) {
  constexpr std::array<Point, 8> kSteps{{{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {1, -1}, {-1, 1}, {-1, -1}}};
  std::vector<Point> neighbours;
  neighbours.reserve(connectivity);
  for (int i = 0; i < connectivity; ++i) {
    if (picture.Contains(p + kSteps[i])) neighbours.push_back(p + kSteps[i]);
  }
  return neighbours;
}

Picture NumberRegions(const Picture& mask, int connectivity) {
  Picture labels(mask.size);
  int count = 0;
  for (const Point start : mask.Points()) {
    if (mask[start] == 0 || labels[start] != 0) continue;
    labels[start] = ++count;
    for (std::vector<Point> stack{start}; !stack.empty();) {
      const Point p = stack.back();
      stack.pop_back();
      for (const Point next : Neighbours(mask, p, connectivity)) {
        if (mask[next] != mask[start] || labels[next] != 0) continue;
        labels[next] = count;
        stack.push_back(next);
      }
    }
  }
  return labels;
}

Picture MakePicture(Pattern pattern, Size size, Kind kind, std::mt19937& random) {
  const Picture levels = Intensities(pattern, size, random);
  const auto scaled = [&](double top) { return Draw(size, [&](Point p) { return std::round(levels[p] * top); }); };
  if (kind == Kind::kGray8) return scaled(255);
  if (kind == Kind::kGray16) return scaled(pattern == Pattern::kBlobs ? 2000 : 65535);
  if (kind == Kind::kRgb || kind == Kind::kMaps) {
    const Picture green = MakePicture(pattern, size, Kind::kGray8, random);
    const Picture blue = MakePicture(pattern, size, Kind::kGray8, random);
    return Draw(size, [&](Point p) { return std::round(levels[p] * 255) * 65536 + green[p] * 256 + blue[p]; });
  }
  Picture mask = Draw(size, [&](Point p) { return levels[p] > 0.45; });
  if (kind == Kind::kMask) return mask;
  Picture regions = NumberRegions(mask, 4);
  if (kind != Kind::kObjects || pattern == Pattern::kNoise || pattern == Pattern::kCheckerboard) return regions;
  // An imported label may have several parts.
  return Draw(size, [&](Point p) { return regions[p] == 3 ? 1 : (regions[p] > 3 ? regions[p] - 1 : regions[p]); });
}

double MapIn(double color, int map) {
  if (map == 2 || map == 3) return std::floor(112 + ChannelOf(color, map - 2) / 8.0);
  return ChannelOf(color, map < 5 ? map % 3 : map - 5);
}

Value ToValue(const Picture& picture, Kind kind) {
  const auto same = [](double value) { return value; };
  if (kind == Kind::kGray8) return ToPlane<uint8_t>(picture, same);
  if (kind == Kind::kGray16) return ToPlane<uint16_t>(picture, same);
  if (kind == Kind::kLabels) return ToLabels(picture);
  if (kind == Kind::kObjects) return cpu::Gather(ToLabels(picture), cpu::Selection(picture.pixels.size(), 1));
  if (kind == Kind::kRgb) {
    Rgb rgb;
    for (int c = 0; c < 3; ++c) {
      rgb.channels[c] = ToPlane<uint8_t>(picture, [c](double color) { return ChannelOf(color, c); });
    }
    return rgb;
  }
  if (kind == Kind::kMaps) {
    Maps maps;
    for (int c = 0; c < 8; ++c)
      maps.planes.push_back(ToPlane<uint8_t>(picture, [c](double color) { return MapIn(color, c); }));
    return maps;
  }
  Mask mask(picture.size);
  for (const Point p : picture.Points()) {
    if (picture[p] != 0) mask.Set(p.x, p.y);
  }
  return mask;
}

Picture ToPicture(const Value& value) {
  if (const auto* gray = std::get_if<Gray8>(&value)) {
    return Draw(gray->size(), [&](Point p) { return (*gray)(p.x, p.y); });
  }
  if (const auto* gray = std::get_if<Gray16>(&value)) {
    return Draw(gray->size(), [&](Point p) { return (*gray)(p.x, p.y); });
  }
  if (const auto* mask = std::get_if<Mask>(&value)) return FromMask(*mask);
  if (const auto* labels = std::get_if<Labels>(&value)) return FromLabels(*labels);
  if (const auto* rgb = std::get_if<Rgb>(&value)) {
    return Draw(rgb->size(), [&](Point p) {
      const Color color = rgb->At(p.x, p.y);
      return color[0] << 16 | color[1] << 8 | color[2];
    });
  }
  if (const auto* maps = std::get_if<Maps>(&value)) {  // one above the other
    const int rows = maps->planes[0].height();
    return Draw({maps->planes[0].width(), rows * static_cast<int>(maps->planes.size())},
                [&](Point p) { return maps->planes[p.y / rows](p.x, p.y % rows); });
  }
  if (const auto* rings = std::get_if<Objects>(&value)) {  // a row for each pixel: x, y and the owner, from 1
    Picture list({3, 0});
    for (const Run& run : rings->runs) {
      for (int x = run.x0; x < run.x1; ++x, ++list.size.height)
        list.pixels.insert(list.pixels.end(), {1.0 * x, 1.0 * run.y, run.label + 1.0});
    }
    return list;
  }
  const auto& features = std::get<Features>(value);
  Picture table({static_cast<int>(features.columns), static_cast<int>(features.cells.size() / features.columns)});
  table.pixels = features.cells;
  return table;
}

}  // namespace slidemill::test
