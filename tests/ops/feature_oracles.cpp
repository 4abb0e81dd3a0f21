#include <cmath>
#include <numbers>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "tests/ops/oracles.h"

namespace slidemill::test {
namespace {

using Row = std::vector<double>;
using Pixels = std::vector<Point>;

Oracle PerObject(int columns, const std::function<Row(const Pixels&, const Pictures&, const Signature&)>& measure) {
  return [=](const Pictures& in, const Signature& step) {
    std::map<double, Pixels> objects;
    for (const Point p : in[0].Points()) objects[in[0][p]].push_back(p);
    objects.erase(0);
    Picture table({columns, 0});
    for (const auto& [label, pixels] : objects) {
      std::ranges::copy(measure(pixels, in, step), std::back_inserter(table.pixels));
      ++table.size.height;
    }
    return table;
  };
}

// Benkrid and Crookes: a code for each border pixel from its neighbours on the border, and a length for each code.
double Perimeter(const Pixels& pixels, const Picture& labels) {
  const auto is_inside = [&](Point p) { return labels.Contains(p) && labels[p] == labels[pixels[0]]; };
  const auto is_border = [&](Point p) {
    return is_inside(p) && !(is_inside({p.x - 1, p.y}) && is_inside({p.x + 1, p.y}) && is_inside({p.x, p.y - 1}) &&
                             is_inside({p.x, p.y + 1}));
  };
  double length = 0;
  for (const Point p : pixels) {
    if (!is_border(p)) continue;
    int code = 1;
    for (const Point q : Neighbours(labels, p, 8)) code += is_border(q) * (q.x == p.x || q.y == p.y ? 2 : 10);
    if (code == 5 || code == 7 || code == 15 || code == 17 || code == 25 || code == 27) length += 1;
    if (code == 21 || code == 33) length += std::numbers::sqrt2;
    if (code == 13 || code == 23) length += (1 + std::numbers::sqrt2) / 2;
  }
  return length;
}

// In half pixels, with OpenCV's hull.
int ConvexArea(const Pixels& pixels, const Rect& box) {
  std::vector<cv::Point> midpoints;
  for (const auto& [x, y] : pixels) {
    midpoints.insert(midpoints.end(), {{2 * x - 1, 2 * y}, {2 * x + 1, 2 * y}, {2 * x, 2 * y - 1}, {2 * x, 2 * y + 1}});
  }
  std::vector<cv::Point> hull;
  cv::convexHull(midpoints, hull);
  int area = 0;
  for (const Point p : Picture(box.size()).Points()) {
    area += cv::pointPolygonTest(hull, cv::Point(2 * (box.x0 + p.x), 2 * (box.y0 + p.y)), false) >= 0;
  }
  return area;
}

Row Shape(const Pixels& pixels, const Pictures& in, const Signature& /*step*/) {
  const auto area = static_cast<double>(pixels.size());
  const auto sum = [&](const auto& term) {
    return std::transform_reduce(pixels.begin(), pixels.end(), 0.0, std::plus(), term);
  };
  const auto covariance = [&](int Point::*u, int Point::*v) {
    return (area * sum([&](Point p) { return p.*u * p.*v; }) -
            sum([&](Point p) { return 1.0 * p.*u; }) * sum([&](Point p) { return 1.0 * p.*v; })) /
           (area * area);
  };
  const double xx = covariance(&Point::x, &Point::x);
  const double xy = covariance(&Point::x, &Point::y);
  const double yy = covariance(&Point::y, &Point::y);
  const double major = (xx + yy) / 2 + std::hypot((xx - yy) / 2, xy);
  const double minor = std::max(0.0, (xx + yy) / 2 - std::hypot((xx - yy) / 2, xy));
  Rect box = Rect::At(pixels[0], {1, 1});
  for (const Point p : pixels) box = box.Union(Rect::At(p, {1, 1}));
  const double perimeter = Perimeter(pixels, in[0]);
  return {area,
          perimeter,
          4 * std::sqrt(major),
          4 * std::sqrt(minor),
          major > 0 ? std::sqrt(1 - minor / major) : 0,
          xx == yy && xy == 0 ? std::numbers::pi / 4 : std::atan2(2 * xy, yy - xx) / 2,
          perimeter > 0 ? 4 * std::numbers::pi * area / perimeter / perimeter : NAN,
          area / box.width() / box.height(),
          area / ConvexArea(pixels, box),
          1.0 * box.x0,
          1.0 * box.y0,
          1.0 * box.width(),
          1.0 * box.height()};
}

// `values` are in the image's unit, and bin 0 begins at `first_bin`.
Row Statistics(Row values, double first_bin, double bin_width) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  const auto moment = [&](int order) {
    return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus(),
                                 [&](double value) { return std::pow(value - mean, order); }) /
           count;
  };
  std::map<double, double> shares;
  for (const double value : values) {
    shares[std::clamp(std::floor((value - first_bin) / bin_width), 0.0, 255.0)] += 1 / count;
  }
  double entropy = 0;
  double energy = 0;
  for (const auto& [bin, share] : shares) {
    entropy -= share * std::log2(share);
    energy += share * share;
  }
  const bool is_flat = values.front() == values.back();
  return {mean,
          (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2,
          values.front(),
          values.back(),
          std::sqrt(moment(2)),
          is_flat ? NAN : moment(3) / std::pow(moment(2), 1.5),
          is_flat ? NAN : moment(4) / moment(2) / moment(2) - 3,
          entropy,
          energy};
}

// The harness's 16-bit images are distance maps.
double BinWidth(const Signature& step) { return step.input_types[1].kind == Kind::kGray8 ? 1 : 0.25; }

Row PixelStatistics(const Pixels& pixels, const Pictures& in, const Signature& step) {
  Row values;
  for (const Point p : pixels) values.push_back(step.input_types[1].encoding.Decode(in[1][p]));
  return Statistics(values, 0, BinWidth(step));
}

// `weights` smooth across the direction of the difference.
Row Magnitudes(const Pixels& pixels, const Picture& image, std::array<double, 3> weights, double step) {
  Row values;
  for (const auto& [x, y] : pixels) {
    double dx = 0;
    double dy = 0;
    for (int k = -1; k <= 1; ++k) {
      dx += weights[k + 1] * (image.Clamped({x + 1, y + k}) - image.Clamped({x - 1, y + k}));
      dy += weights[k + 1] * (image.Clamped({x + k, y + 1}) - image.Clamped({x + k, y - 1}));
    }
    values.push_back(std::min(std::floor(std::sqrt(dx * dx + dy * dy) + 0.5), 65535.0) * step);
  }
  return values;
}

Row GradientStatistics(const Pixels& pixels, const Pictures& in, const Signature& step) {
  return Statistics(Magnitudes(pixels, in[1], {0, 0.5, 0}, step.input_types[1].encoding.step), 0, BinWidth(step));
}

Row EdgeStatistics(const Pixels& pixels, const Pictures& in, const Signature& step) {
  const Row values = Magnitudes(pixels, in[1], {1, 2, 1}, step.input_types[1].encoding.step);
  Row row = Statistics(values, 0, 8 * BinWidth(step));
  const auto edges = std::ranges::count_if(values, [&](double value) { return value > step.args.Number("above"); });
  row.push_back(static_cast<double>(edges) / static_cast<double>(values.size()));
  return row;
}

Row Grade(const Pixels& pixels, const Pictures& in, const Signature& step) {
  double sum = 0;
  for (const Point p : pixels) sum += step.input_types[1].encoding.Decode(in[1][p]);
  const auto reaches = [&](const char* bound) {
    return sum / static_cast<double>(pixels.size()) >= step.args.Number(bound) ? 1.0 : 0.0;
  };
  return {reaches("weak") + reaches("moderate") + reaches("strong")};
}

}  // namespace

std::map<std::string, Oracle> FeatureOracles() {
  return {
      {"shape_features", PerObject(13, Shape)},
      {"pixel_stats", PerObject(9, PixelStatistics)},
      {"gradient_stats", PerObject(9, GradientStatistics)},
      {"edge_stats", PerObject(10, EdgeStatistics)},
      {"classify", PerObject(1, Grade)},
  };
}

}  // namespace slidemill::test
