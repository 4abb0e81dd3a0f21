// The angle comes from correlating small pictures. An affine map and then a smooth field follow the flow of Lucas and
// Kanade (1981), from coarse to fine. All of it compares local contrast, which different stains share.
#include "study/opencv/alignment.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>

namespace slidemill {
namespace {

using cv::Mat1f;
using Flow = cv::Mat2f;
using cv::Matx23d;

// The length of the reference at the finest level of the fit, in pixels.
constexpr int kLeastSide = 440;
constexpr int kLargestSide = 1760;
constexpr double kFinestMicrons = 7;  // Neighbouring sections share nothing smaller.

template <class Image>
Image Blurred(const Image& image, double sigma) {
  Image blurred;
  cv::GaussianBlur(image, blurred, {}, sigma, sigma, cv::BORDER_REFLECT);
  return blurred;
}

template <class Image>
Image Resized(const Image& image, cv::Size size) {
  Image resized;
  cv::resize(image, resized, size, 0, 0, size.width < image.cols ? cv::INTER_AREA : cv::INTER_LINEAR);
  return resized;
}

Mat1f Times(const Mat1f& a, const Mat1f& b) { return a.mul(b); }

// What lies between the two scales, within the mask, over its strength nearby.
Mat1f Contrast(const Mat1f& stain, const Mat1f& mask, double coarse) {
  const auto mean = [&](const Mat1f& image, double sigma) -> Mat1f {
    return Blurred(Times(image, mask), sigma) / (Blurred(mask, sigma) + 1e-3);
  };
  const Mat1f band = mean(stain, 1) - mean(stain, coarse);
  Mat1f strength;
  cv::sqrt(mean(Times(band, band), 2 * coarse) + 1e-3, strength);
  return Times(band / strength, mask);
}

// The tissue with its gaps, as in lung or fat, but without its rim.
Mat1f InnerPart(const Mat1f& tissue) {
  Mat1f inner;
  cv::dilate(tissue, inner, cv::getStructuringElement(cv::MORPH_ELLIPSE, {15, 15}));
  cv::erode(inner, inner, cv::getStructuringElement(cv::MORPH_ELLIPSE, {25, 25}));
  return inner;
}

// A section's tissue with a margin, at one scale. A pixel's centre is at its index.
struct Layer {
  Mat1f stain;
  Mat1f tissue;
  Mat1f shown;  // 1 where the picture reaches
  double microns = 0;
  cv::Vec2d origin;  // of the pixel (0, 0), in microns

  static cv::Rect BoundsOf(const SectionPicture& picture) {
    const cv::Rect box = cv::boundingRect(cv::Mat1b(picture.tissue).reshape(1, picture.size.height));
    const int margin = std::max(box.width, box.height) / 16;
    return (box + cv::Size(2 * margin, 2 * margin) - cv::Point(margin, margin)) &
           cv::Rect(0, 0, picture.size.width, picture.size.height);
  }

  static Layer Of(const SectionPicture& picture) {
    const cv::Rect box = BoundsOf(picture);
    const auto cut = [&](const std::vector<uint8_t>& pixels) {
      return Mat1f(cv::Mat1b(pixels).reshape(1, picture.size.height)(box));
    };
    Layer layer{cut(picture.stain), cut(picture.tissue) / 255, Mat1f(box.size(), 1), picture.microns,
                cv::Vec2d(box.x + 0.5, box.y + 0.5) * picture.microns};
    // A few dark spots, such as DAB or a fold, must not outweigh the tissue.
    cv::Scalar mean;
    cv::Scalar deviation;
    cv::meanStdDev(layer.stain, mean, deviation, layer.tissue > 0.5);
    layer.stain = cv::min(layer.stain / (mean[0] + 2 * deviation[0] + 1), 1);
    return layer;
  }

  Layer At(double wanted) const {
    const double zoom = microns / wanted;
    const auto scaled = [zoom](const Mat1f& image) {
      Mat1f result;
      cv::resize(image, result, {}, zoom, zoom, zoom < 1 ? cv::INTER_AREA : cv::INTER_LINEAR);
      return result;
    };
    return {scaled(stain), scaled(tissue), scaled(shown), wanted, origin + cv::Vec2d::all((wanted - microns) / 2)};
  }

  double Length() const { return std::max(stain.cols, stain.rows) * microns; }
  cv::Vec2d PlaceOf(double x, double y) const { return origin + microns * cv::Vec2d(x, y); }
  cv::Vec2d Middle() const { return PlaceOf((stain.cols - 1) / 2.0, (stain.rows - 1) / 2.0); }
};

cv::Vec2d Apply(const Matx23d& affine, cv::Vec2d place) { return affine * cv::Vec3d(place[0], place[1], 1); }

// A place on the reference first moves by the field, which is in microns, and then goes through the affine map.
struct Map {
  Matx23d affine;
  Flow field = Flow(1, 1, cv::Vec2f());

  // The section as it lies on the reference.
  Layer Warp(const Layer& section, const Layer& reference) const {
    Flow places = Resized(field, reference.stain.size());
    for (int y = 0; y < places.rows; ++y) {
      for (int x = 0; x < places.cols; ++x)
        places(y, x) =
            (Apply(affine, reference.PlaceOf(x, y) + cv::Vec2d(places(y, x))) - section.origin) / section.microns;
    }
    Layer warped{{}, {}, {}, reference.microns, reference.origin};
    for (const auto part : {&Layer::stain, &Layer::tissue, &Layer::shown})
      cv::remap(section.*part, warped.*part, places, cv::noArray(), cv::INTER_LINEAR);
    return warped;
  }
};

// For each pixel of the reference: how far its match still is, in microns, and how much that can be trusted.
struct Matches {
  Flow shifts;
  Mat1f trust;
};

// How well patches that a fit has not seen match the section, for each shift from the place that the map gives them.
class Check {
 public:
  static constexpr int kReach = 24;
  static constexpr int kNear = 7;

  void Add(const Mat1f& likeness) {
    pooled_ += likeness;
    cv::Point at;
    cv::minMaxLoc(likeness, nullptr, nullptr, nullptr, &at, Disc());
    const auto offset = [&](cv::Point step) {
      const double curvature = 2 * likeness(at) - likeness(at + step) - likeness(at - step);
      return std::clamp(0.5 * (likeness(at + step) - likeness(at - step)) / std::max(curvature, 1e-6), -0.5, 0.5);
    };
    distances_.push_back(std::hypot(at.x - kReach + offset({1, 0}), at.y - kReach + offset({0, 1})));
  }

  double MedianDistance() {
    std::ranges::sort(distances_);
    return distances_.empty() ? NAN : distances_[distances_.size() / 2];
  }

  double Evidence() const {
    cv::Scalar mean;
    cv::Scalar deviation;
    cv::meanStdDev(pooled_, mean, deviation, Disc() == 0);
    return (pooled_(kReach, kReach) - mean[0]) / (deviation[0] + 1e-6);
  }

 private:
  cv::Mat1b Disc() const {
    cv::Mat1b disc(pooled_.size(), 0);
    cv::circle(disc, {kReach, kReach}, kNear, 1, cv::FILLED);
    return disc;
  }

  Mat1f pooled_ = Mat1f(2 * kReach + 1, 2 * kReach + 1, 0.F);
  std::vector<double> distances_;
};

// Two sections at one scale. `used` is 0 where the reference is kept from the fit.
class Level {
 public:
  Level(const Layer& reference, const Layer& section, double microns, const Mat1f& used)
      : reference_(reference.At(microns)),
        section_(section.At(microns)),
        used_(Resized(used, reference_.stain.size())) {}

  cv::Size size() const { return used_.size(); }

  Matches Match(const Map& map) const {
    constexpr double kWindow = 2.5;
    constexpr double kDamping = 0.003;
    const Layer warped = map.Warp(section_, reference_);
    const Mat1f a = Contrast(reference_.stain, warped.shown, 6);
    const Mat1f b = Contrast(warped.stain, warped.shown, 6);
    Mat1f across;
    Mat1f down;
    cv::Sobel(a + b, across, -1, 1, 0, 1, 0.25);
    cv::Sobel(a + b, down, -1, 0, 1, 1, 0.25);
    const Mat1f weight = Times(used_, warped.shown);
    const auto mean = [&](const Mat1f& p, const Mat1f& q, double sigma) {
      return Blurred(Times(Times(p, q), weight), sigma);
    };
    const Mat1f xx = mean(across, across, kWindow) + kDamping;
    const Mat1f yy = mean(down, down, kWindow) + kDamping;
    const Mat1f xy = mean(across, down, kWindow);
    const Mat1f x = mean(across, a - b, kWindow);
    const Mat1f y = mean(down, a - b, kWindow);
    const Mat1f determinant = Times(xx, yy) - Times(xy, xy);
    const auto limited = [&](const Mat1f& pixels) -> Mat1f {
      return cv::max(cv::min(pixels / determinant, 1), -1) * reference_.microns;
    };
    Matches matches;
    cv::merge(std::vector{limited(Times(yy, x) - Times(xy, y)), limited(Times(xx, y) - Times(xy, x))}, matches.shifts);
    matches.trust = Times(cv::max(mean(a, b, 2 * kWindow), 0), weight) + 0.02 * weight + 1e-4;
    return matches;
  }

  void FitAffine(Map& map, int rounds) const {
    for (int round = 0; round < rounds; ++round) {
      const auto [shifts, trust] = Match(map);
      cv::Matx33d squares;
      cv::Matx32d products;
      for (int y = 0; y < shifts.rows; ++y) {
        for (int x = 0; x < shifts.cols; ++x) {
          const cv::Vec2d from = reference_.PlaceOf(x, y);
          const cv::Vec3d terms(from[0], from[1], 1);
          squares += trust(y, x) * terms * terms.t();
          products += trust(y, x) * terms * Apply(map.affine, from + cv::Vec2d(shifts(y, x))).t();
        }
      }
      map.affine = squares.solve(products, cv::DECOMP_SVD).t();
    }
  }

  void FitField(Map& map, int rounds) const {
    constexpr double kStiffness = 6;
    for (int round = 0; round < rounds; ++round) {
      const auto [shifts, trust] = Match(map);
      Flow both;
      cv::merge(std::vector{trust, trust}, both);
      const Flow field = Resized(map.field, shifts.size()) + shifts;
      map.field = Blurred(Flow(field.mul(both)), kStiffness) / Blurred(both, kStiffness);
    }
  }

  // The correlation of the two, in units of what chance would give.
  double Agreement(const Map& map) const {
    const Layer warped = map.Warp(section_, reference_);
    const Mat1f products =
        Times(Times(Contrast(reference_.stain, warped.shown, 4), Contrast(warped.stain, warped.shown, 4)), used_);
    return cv::sum(products)[0] / (cv::norm(products) + 1);
  }

  // Compares each patch with the section at its place, and all around that. The tissue's outline has no say, since any
  // two round sections share that.
  void Compare(const Map& map, const std::vector<cv::Rect>& patches, Check& check) const {
    const Layer warped = map.Warp(section_, reference_);
    const Mat1f fixed = InnerPart(reference_.tissue);
    const Mat1f moved = InnerPart(warped.tissue);
    const Mat1f a = Contrast(reference_.stain, fixed, 4);
    Mat1f b;
    cv::copyMakeBorder(Contrast(warped.stain, moved, 4), b, Check::kReach, Check::kReach, Check::kReach, Check::kReach,
                       cv::BORDER_CONSTANT);
    for (const cv::Rect& patch : patches) {
      if (std::min(cv::mean(fixed(patch))[0], cv::mean(moved(patch))[0]) < 0.25) continue;
      Mat1f likeness;
      cv::matchTemplate(b(patch + cv::Size(2 * Check::kReach, 2 * Check::kReach)), a(patch), likeness, cv::TM_CCORR);
      check.Add(likeness);
    }
  }

 private:
  Layer reference_;
  Layer section_;
  Mat1f used_;
};

// The best shift for each angle, mirrored or not. The likeliest few are returned.
std::vector<Map> RoughMaps(const Layer& reference, const Layer& section) {
  constexpr int kAngles = 90;
  constexpr size_t kKept = 8;
  const double microns = std::max(std::min(reference.Length(), section.Length()) / 80,
                                  std::max(reference.Length(), section.Length()) / 240);
  const Layer fixed = reference.At(microns);
  Layer turning = section.At(microns);
  turning.stain = Contrast(turning.stain, turning.shown, 8);
  const int side = cv::getOptimalDFTSize(cvCeil((reference.Length() + 1.2 * section.Length()) / microns));
  const auto spectrum_of = [side](const Mat1f& image) {
    Mat1f padded;
    cv::copyMakeBorder(image, padded, 0, side - image.rows, 0, side - image.cols, cv::BORDER_CONSTANT);
    cv::dft(padded, padded);
    return padded;
  };
  const Mat1f of_fixed = spectrum_of(Contrast(fixed.stain, fixed.shown, 8));
  const Layer canvas{Mat1f(side, side), {}, {}, microns, fixed.Middle() - cv::Vec2d::all(side * microns / 2)};

  std::vector<std::pair<double, Map>> tried;
  for (int step = 0; step < 2 * kAngles; ++step) {
    const double angle = 2 * std::numbers::pi * step / kAngles;
    const double mirror = step < kAngles ? 1 : -1;
    const auto through = [&](const cv::Vec2d& middle) {
      const cv::Matx22d turn(mirror * std::cos(angle), -std::sin(angle), mirror * std::sin(angle), std::cos(angle));
      const cv::Vec2d shift = turning.Middle() - turn * middle;
      return Map{{turn(0, 0), turn(0, 1), shift[0], turn(1, 0), turn(1, 1), shift[1]}};
    };
    Mat1f likeness;
    cv::mulSpectrums(spectrum_of(through(fixed.Middle()).Warp(turning, canvas).stain), of_fixed, likeness, 0, true);
    cv::idft(likeness, likeness);
    double best = 0;
    cv::Point at;
    cv::minMaxLoc(likeness, nullptr, &best, nullptr, &at);
    const cv::Vec2d shift = canvas.PlaceOf(at.x, at.y) - fixed.origin;
    tried.emplace_back(best, through(fixed.Middle() - cv::Vec2d(std::remainder(shift[0], side * microns),
                                                                std::remainder(shift[1], side * microns))));
  }
  std::vector<std::pair<double, Map>> peaks;
  for (int step = 0; step < 2 * kAngles; ++step) {
    const auto beside = [&](int by) { return tried[step / kAngles * kAngles + (step + by) % kAngles].first; };
    if (tried[step].first >= std::max(beside(1), beside(kAngles - 1))) peaks.push_back(tried[step]);
  }
  std::ranges::stable_sort(peaks, std::greater(), &std::pair<double, Map>::first);
  std::vector<Map> maps;
  for (size_t i = 0; i < std::min(kKept, peaks.size()); ++i) maps.push_back(peaks[i].second);
  return maps;
}

// The squares of one colour of a chessboard.
std::vector<cv::Rect> Squares(cv::Size image, int colour) {
  const Grid grid{{image.width, image.height}, {26, 26}};
  std::vector<cv::Rect> squares;
  for (int i = 0; i < grid.count(); ++i) {
    const Rect cell = grid.Cell(i);
    if ((i / grid.columns() + i % grid.columns()) % 2 == colour)
      squares.emplace_back(cell.x0, cell.y0, cell.width(), cell.height());
  }
  return squares;
}

// Whether the field leaves every cell of its grid a fifth of its area, seen from each of the cell's corners.
bool IsUnfolded(const Flow& field, double spacing) {
  const auto node = [&](int x, int y) { return cv::Point2d(x, y) + cv::Point2d(cv::Vec2d(field(y, x))) / spacing; };
  for (int y = 1; y < field.rows; ++y) {
    for (int x = 1; x < field.cols; ++x) {
      const std::array corners{node(x - 1, y - 1), node(x, y - 1), node(x, y), node(x - 1, y)};
      for (int i = 0; i < 4; ++i) {
        if ((corners[(i + 1) % 4] - corners[i]).cross(corners[(i + 3) % 4] - corners[i]) < 0.2) return false;
      }
    }
  }
  return true;
}

void SetGrid(const Map& map, const Layer& reference, Alignment& alignment) {
  constexpr int kNodesAlong = 80;
  const Layer grid = reference.At(reference.Length() / kNodesAlong);
  Flow field = Resized(map.field, grid.stain.size());
  for (int round = 0; round < 100 && !IsUnfolded(field, grid.microns); ++round) field = Blurred(field, 1);
  if (!IsUnfolded(field, grid.microns)) alignment.evidence = 0;
  alignment.spacing = grid.microns;

  // A rim of nodes without a slope of their own lets the affine map alone go on beyond the tissue.
  cv::copyMakeBorder(Flow(field), field, 1, 1, 1, 1, cv::BORDER_REPLICATE);
  alignment.nodes = {field.cols, field.rows};
  alignment.first_node = {grid.PlaceOf(-1, -1)[0], grid.PlaceOf(-1, -1)[1]};
  for (int y = 0; y < field.rows; ++y) {
    for (int x = 0; x < field.cols; ++x) {
      const cv::Vec2d place = Apply(map.affine, grid.PlaceOf(x - 1, y - 1) + cv::Vec2d(field(y, x)));
      alignment.places.push_back({place[0], place[1]});
    }
  }
}

// Cutting and mounting stretch a section a little. A map that needs more is wrong.
bool IsPlausible(const Matx23d& affine) {
  cv::Vec2d stretches;
  cv::SVD::compute(affine.get_minor<2, 2>(0, 0), stretches);
  return stretches[0] < 1.5 && stretches[1] > 1 / 1.5;
}

}  // namespace

Alignment Align(const SectionPicture& reference_picture, const SectionPicture& section_picture,
                const std::optional<Alignment::Affine>& start) {
  cv::setNumThreads(0);
  const Layer reference = Layer::Of(reference_picture);
  const Layer section = Layer::Of(section_picture);
  const double length = reference.Length();
  const Mat1f everywhere(1, 1, 1.F);
  const auto level_of = [&](double side, const Mat1f& used) { return Level(reference, section, length / side, used); };
  const Level coarse = level_of(kLeastSide / 4.0, everywhere);
  const Level middle = level_of(kLeastSide / 2.0, everywhere);

  std::vector<std::pair<double, Matx23d>> tried;
  for (Map& map : start ? std::vector{Map{Matx23d(start->data())}} : RoughMaps(reference, section)) {
    coarse.FitAffine(map, 12);
    tried.emplace_back(IsPlausible(map.affine) ? middle.Agreement(map) : -1e9, map.affine);
  }
  std::ranges::stable_sort(tried, std::greater(), &std::pair<double, Matx23d>::first);
  const Matx23d best = tried.at(0).second;

  const auto refined = [&](const Matx23d& affine, const Mat1f& used, double finest_side) {
    Map map{affine};
    level_of(kLeastSide / 2.0, used).FitAffine(map, 8);
    for (int side = kLeastSide / 2; side <= finest_side; side *= 2)
      level_of(side, used).FitField(map, side <= kLeastSide ? 8 : 3);
    return map;
  };
  const auto checked = [&](const Matx23d& affine) {
    Check check;
    for (const int colour : {0, 1}) {
      Mat1f used(middle.size(), 1);
      const std::vector<cv::Rect> unseen = Squares(used.size(), colour);
      for (const cv::Rect& square : unseen) used(square) = 0;
      middle.Compare(refined(affine, used, kLeastSide / 2.0), unseen, check);
    }
    return check;
  };
  Check check = checked(best);
  Alignment alignment{.error = check.MedianDistance() * 2 * length / kLeastSide, .evidence = check.Evidence()};
  const auto is_turned_otherwise = [&](const auto& other) {
    return cv::norm((other.second - best).template get_minor<2, 2>(0, 0)) > 0.5;
  };
  if (const auto rival = std::ranges::find_if(tried, is_turned_otherwise); rival != tried.end())
    alignment.evidence_of_rival = checked(rival->second).Evidence();
  const Map map = refined(best, everywhere, std::clamp<double>(length / kFinestMicrons, kLeastSide, kLargestSide));
  if (!IsPlausible(map.affine)) alignment.evidence = 0;
  SetGrid(map, reference, alignment);
  return alignment;
}

}  // namespace slidemill
