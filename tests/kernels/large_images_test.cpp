// Images too large for the naive oracles, against OpenCV and against arithmetic.
#include <gtest/gtest.h>

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "kernels/cpu/components.h"
#include "kernels/cpu/distance.h"
#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/maxima.h"
#include "kernels/cpu/morphology.h"
#include "kernels/cpu/passages.h"
#include "kernels/cpu/pointwise.h"
#include "kernels/cpu/reconstruct.h"
#include "kernels/cpu/samples.h"
#include "tests/support/picture.h"

namespace slidemill::test {
namespace {

constexpr Size kSize{1301, 707};

template <class T>
cv::Mat ToMat(const Plane<T>& plane) {
  return cv::Mat(plane.height(), plane.width(), cv::DataType<T>::type, const_cast<T*>(plane.Row(0)),
                 plane.stride() * sizeof(T))
      .clone();
}

// Smooth hills with some grain, as tissue has.
Gray8 Hills(int seed, int coarseness) {
  cv::Mat coarse(kSize.height / coarseness, kSize.width / coarseness, CV_8U);
  cv::Mat grain(kSize.height, kSize.width, CV_8U);
  cv::RNG random(seed);
  random.fill(coarse, cv::RNG::UNIFORM, 0, 240);
  random.fill(grain, cv::RNG::UNIFORM, 0, 8);
  cv::Mat hills;
  cv::resize(coarse, hills, grain.size(), 0, 0, cv::INTER_CUBIC);
  hills += grain;
  return std::get<Gray8>(ToValue(Draw(kSize, [&](Point p) { return hills.at<uint8_t>(p.y, p.x); }), Kind::kGray8));
}

Mask Above(const Gray8& image, int level) {
  return std::get<Mask>(ToValue(Draw(kSize, [&](Point p) { return image(p.x, p.y) > level; }), Kind::kMask));
}

cv::Mat DiskElement(int radius) {
  cv::Mat disk(2 * radius + 1, 2 * radius + 1, CV_8U);
  for (const Point p : Picture({disk.cols, disk.rows}).Points()) {
    disk.at<uint8_t>(p.y, p.x) = std::hypot(p.x - radius, p.y - radius) <= radius;
  }
  return disk;
}

TEST(LargeImages, ErosionAndDilationEqualOpenCvs) {
  const Gray8 image = Hills(1, 16);
  for (const int radius : {6, 70}) {
    cv::Mat expected;
    cv::erode(ToMat(image), expected, DiskElement(radius));
    EXPECT_EQ(cv::norm(ToMat(cpu::Erode(image, cpu::Disk(radius))), expected, cv::NORM_INF), 0);
    cv::dilate(ToMat(image), expected, DiskElement(radius));
    EXPECT_EQ(cv::norm(ToMat(cpu::Dilate(image, cpu::Disk(radius))), expected, cv::NORM_INF), 0);
    EXPECT_EQ(cpu::FindRuns(cpu::Dilate(Above(image, 245), cpu::Disk(radius))),
              cpu::FindRuns(Above(cpu::Dilate(image, cpu::Disk(radius)), 245)));
  }
}

TEST(LargeImages, BoundedReconstructionEqualsRepeatedDilation) {
  const Gray8 limit = Hills(2, 12);
  const Gray8 marker = cpu::Erode(limit, cpu::Disk(9));
  cv::Mat expected = ToMat(marker);
  for (int step = 1; step <= 100; ++step) {
    cv::dilate(expected, expected, cv::Mat());
    expected = cv::min(expected, ToMat(limit));
    if (step != 15 && step != 64 && step != 100) continue;
    EXPECT_EQ(cv::norm(ToMat(cpu::ReconstructSteps(marker, limit, Connectivity::kEight, step)), expected, cv::NORM_INF),
              0)
        << step;
  }
}

TEST(LargeImages, DistancesEqualOpenCvs) {
  const Gray8 image = Hills(3, 60);
  cv::Mat exact;
  cv::distanceTransform(ToMat(image) > 70, exact, cv::DIST_L2, cv::DIST_MASK_PRECISE);
  const Gray16 distance = cpu::DistanceTransform(Above(image, 70));
  for (const Point p : Picture(kSize).Points()) {
    const double squared = std::round(std::pow(exact.at<float>(p.y, p.x), 2));
    ASSERT_EQ(distance(p.x, p.y), std::floor(16 * std::sqrt(squared))) << p.x << ", " << p.y;
  }
}

TEST(LargeImages, DistanceSaturatesFarFromTheBackground) {
  Mask hole({5000, 2});
  hole.Set(0, 0);
  const Gray16 distance = cpu::DistanceTransform(cpu::Invert(hole));
  EXPECT_EQ(distance(4095, 0), 16 * 4095);
  EXPECT_EQ(distance(4096, 0), 65535);
  EXPECT_EQ(distance(4999, 1), 65535);
}

TEST(LargeImages, RegionsAreAsManyAsOpenCvCounts) {
  const Gray8 image = Hills(4, 5);
  for (const Connectivity connectivity : {Connectivity::kFour, Connectivity::kEight}) {
    cv::Mat labels;
    const int with_background = cv::connectedComponents(ToMat(image) > 150, labels, static_cast<int>(connectivity));
    EXPECT_EQ(cpu::LabelRegions(Above(image, 150), connectivity).count, with_background - 1U);
  }
}

// The regions wind, so that the sweeps leave work for the stack.
TEST(LargeImages, MaskReconstructionKeepsTheRegionsThatOpenCvFindsUnderTheMarker) {
  const Gray8 image = Hills(6, 5);
  const Mask marker = Above(Hills(7, 40), 254);
  for (const Connectivity connectivity : {Connectivity::kFour, Connectivity::kEight}) {
    cv::Mat_<int> labels;
    std::vector<bool> marked(cv::connectedComponents(ToMat(image) > 124, labels, static_cast<int>(connectivity)));
    for (const Point p : Picture(kSize).Points()) {
      if (marker(p.x, p.y)) marked[labels(p.y, p.x)] = labels(p.y, p.x) != 0;
    }
    ASSERT_GT(std::ranges::count(marked, true), 0);
    const Mask grown = cpu::Reconstruct(marker, Above(image, 124), connectivity);
    const Mask unswept = cpu::ReconstructLittle(marker, Above(image, 124), connectivity);
    for (const Point p : Picture(kSize).Points()) {
      ASSERT_EQ(grown(p.x, p.y), marked[labels(p.y, p.x)]) << p.x << ", " << p.y;
      ASSERT_EQ(unswept(p.x, p.y), grown(p.x, p.y)) << p.x << ", " << p.y;
    }
  }
}

TEST(LargeImages, MaximaAreThoseOfTheFlattenedImage) {
  const auto flattened = [](const Gray8& image, uint8_t by) {
    return cpu::Reconstruct(cpu::Subtract(image, Gray8(kSize, by)), image, Connectivity::kEight);
  };
  for (const int coarseness : {7, 100}) {
    const Gray8 image = Hills(8, coarseness);
    for (const uint8_t h : {1, 12, 90}) {
      const Gray8 flat = flattened(image, h);
      EXPECT_EQ(cpu::FindRuns(cpu::HMaxima(image, h)),
                cpu::FindRuns(Above(cpu::Subtract(flat, flattened(flat, 1)), 0)));
    }
  }
}

TEST(LargeImages, AWideObjectsPassagesAreThoseOfItsBorderPixels) {
  const Gray8 image = Hills(9, 9);
  const cv::Mat inside = (ToMat(image) > 100) / 255;
  cv::Mat inner;
  cv::erode(inside, inner, DiskElement(1), {-1, -1}, 1, cv::BORDER_CONSTANT, 0);
  const cv::Mat_<uint8_t> border = inside - inner;
  cv::Mat_<uint8_t> around;
  cv::filter2D(border, around, -1, cv::Matx33f(1, 5, 1, 5, 0, 5, 1, 5, 1), {-1, -1}, 0, cv::BORDER_CONSTANT);
  std::array<int64_t, 4> expected{};
  for (const Point p : Picture(kSize).Points()) {
    expected[cpu::kPassages[around(p.y, p.x) / 5][around(p.y, p.x) % 5]] += border(p.y, p.x);
  }
  expected[cpu::kNowhere] = 0;
  const Objects all = cpu::Gather({.size = kSize, .count = 1, .runs = cpu::FindRuns(Above(image, 100))}, {1});
  std::vector<uint64_t> scratch;
  EXPECT_EQ(cpu::CountPassages(all.list[0], scratch), expected);
}

TEST(LargeImages, SixteenBitEdgesLieWithinOneStepOfOpenCvs) {
  std::mt19937 random(5);
  const Size size{300, 40};
  const Gray16 image =
      std::get<Gray16>(ToValue(Draw(size, [&](Point /*p*/) { return random() % 12000; }), Kind::kGray16));
  const Objects all = std::get<Objects>(ToValue(Picture(size, 1), Kind::kObjects));
  cv::Mat dx;
  cv::Mat dy;
  cv::Sobel(ToMat(image), dx, CV_64F, 1, 0, 3, 1, 0, cv::BORDER_REPLICATE);
  cv::Sobel(ToMat(image), dy, CV_64F, 0, 1, 3, 1, 0, cv::BORDER_REPLICATE);
  std::vector<uint16_t> buffer;
  const auto samples = cpu::TakeSamples(image, all.list[0], cpu::Probe::kSobel, buffer);
  for (int i = 0; i < size.Area(); ++i) ASSERT_NEAR(samples[i], std::hypot(dx.at<double>(i), dy.at<double>(i)), 0.51);
}

}  // namespace
}  // namespace slidemill::test
