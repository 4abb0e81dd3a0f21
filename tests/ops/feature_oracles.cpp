#include <cmath>
#include <numbers>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "tests/ops/oracles.h"

namespace slidemill::test {
namespace {

using Row = std::vector<double>;
using Pixels = std::vector<Point>;

// No `columns` stands for as many as there are levels.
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
    if (columns == 0) table.size.width = step.args.Whole("levels");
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
  if (step.args.Has("positive")) return {reaches("positive")};
  return {reaches("weak") + reaches("moderate") + reaches("strong")};
}

Row CellType(const Pixels& pixels, const Pictures& in, const Signature& /*step*/) {
  std::array<double, 3> odds{};
  for (int c = 0; c < 3; ++c) {
    for (const Point p : pixels) odds[c] += ChannelOf(in[1][p], c) - 128;
    odds[c] = std::exp(odds[c] / 16 / static_cast<double>(pixels.size()));
  }
  const auto* best = std::ranges::max_element(odds);
  return {static_cast<double>(best - odds.begin()), *best / (odds[0] + odds[1] + odds[2])};
}

Row Compartment(const Pixels& pixels, const Pictures& in, const Signature& /*step*/) {
  double x = 0;
  double y = 0;
  for (const Point p : pixels) {
    x += p.x + 0.5;
    y += p.y + 0.5;
  }
  const auto count = static_cast<double>(pixels.size());
  return {1 - in[1][{static_cast<int>(x / count), static_cast<int>(y / count)}]};
}

using Shares = std::map<std::pair<int, int>, double>;

Shares CoOccurrences(const Pixels& pixels, const Pictures& in, const Signature& step) {
  const double low = step.args.Number("low");
  const double high = step.args.Number("high", step.input_types[1].kind == Kind::kGray8 ? 256 : 32);
  const int levels = step.args.Whole("levels");
  const int d = step.args.Whole("distance");
  const auto level = [&](Point p) {
    return std::clamp<int>(std::floor((step.input_types[1].encoding.Decode(in[1][p]) - low) * levels / (high - low)), 0,
                           levels - 1);
  };
  Shares shares;
  double total = 0;
  for (const Point p : pixels) {
    for (const Point offset : {Point{d, 0}, {d, d}, {0, d}, {-d, d}, {-d, 0}, {-d, -d}, {0, -d}, {d, -d}}) {
      if (!in[0].Contains(p + offset) || in[0][p + offset] != in[0][p]) continue;
      ++shares[{level(p), level(p + offset)}];
      ++total;
    }
  }
  for (auto& [cell, share] : shares) share /= total;
  return shares;
}

Row Haralick(const Pixels& pixels, const Pictures& in, const Signature& step) {
  using Term = std::function<double(int, int)>;
  const Shares p = CoOccurrences(pixels, in, step);
  if (p.empty()) return Row(13, NAN);
  const auto mean = [&](const Term& term) {
    double sum = 0;
    for (const auto& [cell, share] : p) sum += share * term(cell.first, cell.second);
    return sum;
  };
  const auto variance = [&](const Term& term) {
    return mean([&, centre = mean(term)](int i, int j) { return std::pow(term(i, j) - centre, 2); });
  };
  const auto entropy = [&](const Term& term) {
    std::map<double, double> shares;
    for (const auto& [cell, share] : p) shares[term(cell.first, cell.second)] += share;
    return mean([&](int i, int j) { return -std::log2(shares[term(i, j)]); });
  };
  const Term first = [](int i, int /*j*/) { return i; };
  const Term sum = std::plus();
  const Term gap = [](int i, int j) { return std::abs(i - j); };
  const double centre = mean(first);
  const double joint = entropy([](int i, int j) { return 100 * i + j; });
  const double shared = std::max(2 * entropy(first) - joint, 0.0);
  return {mean([&](int i, int j) {
            return p.at({i, j});
          }),
          mean([](int i, int j) { return (i - j) * (i - j); }),
          p.size() == 1 ? NAN : mean([=](int i, int j) { return (i - centre) * (j - centre); }) / variance(first),
          variance(first),
          mean([](int i, int j) { return 1.0 / (1 + (i - j) * (i - j)); }),
          mean(sum),
          variance(sum),
          entropy(sum),
          joint,
          variance(gap),
          entropy(gap),
          p.size() == 1 ? NAN : -shared / entropy(first),
          std::sqrt(1 - std::pow(4, -shared))};
}

// The three wavelets of a level are +1 or -1 on each quarter of a square, and have unit length.
Row HaarEnergy(const Pixels& pixels, const Pictures& in, const Signature& step) {
  Row row;
  for (int half = 1; std::ssize(row) < step.args.Whole("levels"); half *= 2) {
    double energy = 0;
    for (const Point p : pixels) {
      std::array<double, 3> details{};
      for (int dy = -half; dy < half; ++dy) {
        for (int dx = -half; dx < half; ++dx) {
          const double value = in[1].Clamped(p + Point{dx, dy}) * step.input_types[1].encoding.step / (2 * half);
          const double across = dx < 0 ? 1 : -1;
          const double down = dy < 0 ? 1 : -1;
          details = {details[0] + across * value, details[1] + down * value, details[2] + across * down * value};
        }
      }
      for (const double detail : details) energy += detail * detail;
    }
    row.push_back(energy / static_cast<double>(pixels.size()));
  }
  return row;
}

// A row for each pixel of a ring, by owner.
Picture Rings(const Pictures& in, const Signature& step) {
  const double width = step.args.Number("width");
  const int reach = static_cast<int>(width);
  const std::vector<Point> square = Picture({2 * reach + 1, 2 * reach + 1}).Points();
  std::multimap<double, Point> owned;
  for (const Point p : in[1].Points()) {
    double least = INFINITY;
    double owner = 0;
    for (const Point place : square) {
      const Point offset = place + Point{-reach, -reach};
      const double squared = offset.x * offset.x + offset.y * offset.y;
      if (!in[1].Contains(p + offset) || in[1][p + offset] == 0 || squared >= least) continue;
      least = squared;
      owner = in[0][p + offset];
    }
    if (owner != 0 && least > 0 && least <= width * width) owned.emplace(owner, p);
  }
  Picture list({3, static_cast<int>(owned.size())});
  list.pixels.clear();
  for (const auto& [owner, p] : owned) list.pixels.insert(list.pixels.end(), {1.0 * p.x, 1.0 * p.y, owner});
  return list;
}

}  // namespace

std::map<std::string, Oracle> FeatureOracles() {
  return {
      {"texture_features", PerObject(13, Haralick)},
      {"wavelet_energy", PerObject(0, HaarEnergy)},
      {"ring", Rings},
      {"shape_features", PerObject(13, Shape)},
      {"pixel_stats", PerObject(9, PixelStatistics)},
      {"gradient_stats", PerObject(9, GradientStatistics)},
      {"edge_stats", PerObject(10, EdgeStatistics)},
      {"classify", PerObject(1, Grade)},
      {"compartment", PerObject(1, Compartment)},
      {"cell_type", PerObject(2, CellType)},
  };
}

}  // namespace slidemill::test
