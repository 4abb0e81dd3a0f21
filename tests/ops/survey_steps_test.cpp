// The steps that know about the slide as a whole: Otsu's threshold, and which objects a tile owns.
#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "ops/catalog.h"
#include "ops/logic/otsu.h"
#include "tests/support/picture.h"

namespace slidemill::test {
namespace {

double Otsu(const Picture& image, const Picture& counted) {
  const Value gray = ToValue(image, Kind::kGray8);
  const Frame frame;
  const auto estimator = MakeOtsuEstimator([](const OtsuSplit& split) { return Estimates{{{"below", split.level}}}; });
  estimator->Add({{.input_types = {{Kind::kGray8}}}, frame, {&gray}}, std::get<Mask>(ToValue(counted, Kind::kMask)));
  return estimator->Finish().values.at("below");
}

TEST(Otsu, DividesWhereOpenCvDoes) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 25);
  const Picture image = Draw(
      {300, 300}, [&](Point p) { return std::round(std::clamp((p.x < 70 ? 70 : 180) + noise(random), 0.0, 255.0)); });
  cv::Mat bytes;
  cv::Mat(image.pixels).convertTo(bytes, CV_8U);
  EXPECT_EQ(Otsu(image, Picture(image.size, 1)), cv::threshold(bytes, bytes, 0, 255, cv::THRESH_OTSU) + 0.5);
}

TEST(Otsu, CountsOnlyTissueAndCutsMidwayBetweenSeparateClasses) {
  const Picture image = Draw({30, 1}, [](Point p) { return std::array{40, 100, 250}[p.x / 10]; });
  EXPECT_EQ(Otsu(image, Draw({30, 1}, [](Point p) { return p.x < 20; })), 69.5);
}

TEST(Otsu, LeavesNothingAboveOrBelowInAFlatImage) { EXPECT_EQ(Otsu(Picture({9, 9}, 77), Picture({9, 9}, 1)), 77); }

Objects Own(const std::vector<Rect>& regions, const TissueMask& tissue) {
  const Rect window{90, 90, 130, 130};
  const Picture mask = Draw(window.size(), [&](Point p) {
    return std::ranges::any_of(regions, [&](const Rect& r) { return r.Contains(p + window.origin()); });
  });
  const Value labels = ToValue(NumberRegions(mask, 8), Kind::kLabels);
  const Frame frame{window, {100, 100, 120, 120}, {{200, 200}}, 10, &tissue};
  return std::get<Objects>(kOwnObjects.on_cpu({{}, frame, {&labels}}));
}

TEST(OwnObjects, BelongToTheTileThatHoldsTheirAnchor) {
  const Objects objects =
      Own({{99, 104, 105, 106}, {104, 99, 106, 103}, {119, 119, 125, 125}}, TissueMask::Everywhere({200, 200}));
  ASSERT_EQ(objects.list.size(), 1U);
  EXPECT_EQ(objects.list[0].anchor(), (Point{29, 29}));
  EXPECT_EQ(objects.list[0].area, 36);
}

TEST(OwnObjects, LeaveOutOversizeRegionsAndCountTheirPixelsInTheCore) {
  const Objects objects = Own({{100, 100, 110, 102}, {115, 105, 126, 107}}, TissueMask::Everywhere({200, 200}));
  ASSERT_EQ(objects.list.size(), 1U);
  EXPECT_EQ(objects.list[0].box.width(), 10);
  EXPECT_EQ(objects.oversize_area, 5 * 2);
}

TEST(OwnObjects, NeedTheirAnchorOnTissue) {
  TissueMask left_part{Mask({2, 1}), 110, 200};
  left_part.cells.Set(0, 0);
  const Objects objects = Own({{109, 101, 115, 103}, {110, 110, 112, 112}}, left_part);
  ASSERT_EQ(objects.list.size(), 1U);
  EXPECT_EQ(objects.list[0].area, 12);
}

}  // namespace
}  // namespace slidemill::test
