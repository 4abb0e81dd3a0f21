#include "results/journal/tile_objects.h"

#include <gmock/gmock.h>

#include "results/journal/distributions.h"

namespace slidemill {
namespace {

constexpr const char* kGradedSpots = R"(
stages:
  - steps:
      - {op: grayscale, in: slide, out: gray}
      - {op: threshold, below: 128}
      - {op: label, out: spots}
      - {op: classify, in: [spots, gray]}
outputs: {objects: spots}
)";

// The tile around one black pixel on a white slide.
struct OneSpot {
  OneSpot(Size slide, Point spot)
      : plan(MakePlan(LoadPipeline({"p", kGradedSpots}).sets[0], {slide})),
        survey{.scale = plan.scale, .tissue = TissueMask::Everywhere(slide), .crops = {Rect::At(spot, {1, 1})}},
        frame(plan.FrameAround(survey.crops[0], survey.tissue)) {
    Rgb pixels(frame.window.size());
    pixels.Fill(Rect::Of(pixels.size()), kWhite);
    pixels.Fill(frame.CoreInWindow(), {});
    values = ComputeEveryStep(plan, frame, std::move(pixels));
  }

  Plan plan;
  Survey survey;
  Frame frame;
  std::vector<Value> values;
};

// Under UBSan, this also fails if the sum is taken in a signed type.
TEST(Distributions, LabelsTheObjectWithTheHighestPlace) {
  const OneSpot tile({70000, 40000}, {65535, 32767});
  const BatchMaker batches(tile.plan, tile.survey);
  const TileObjects objects = batches.Make({tile.frame, tile.values});
  EXPECT_EQ(Distributions::Of(objects, batches.schema(), tile.survey, tile.frame.window).crops[0].at(0).label,
            1U << 31);
}

}  // namespace
}  // namespace slidemill
