#include "results/record.h"

#include <gmock/gmock.h>

#include "results/digest.h"

namespace slidemill {
namespace {

using testing::HasSubstr;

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
      : plan(MakePlan(LoadPipeline({"p", kGradedSpots}), {slide})),
        survey{.outputs = {Output::kTable, Output::kGeoJson},
               .scale = plan.scale,
               .tissue = TissueMask::Everywhere(slide),
               .crops = {Rect::At(spot, {1, 1})}},
        frame(plan.FrameAround(survey.crops[0], survey.tissue)),
        values(plan.steps.size()) {
    Rgb pixels(frame.window.size());
    pixels.Fill(Rect::Of(pixels.size()), kWhite);
    pixels.Fill(frame.CoreInWindow(), {});
    values[0] = std::move(pixels);
    const int last = plan.features[0];
    ComputeInputsOf(plan, last, frame, values);
    values[last] = plan.steps[last].operation->on_cpu(plan.CallOf(last, frame, values));
  }

  Plan plan;
  Survey survey;
  Frame frame;
  std::vector<Value> values;
};

TEST(Record, HoldsAnyClassNameAsText) {
  OneSpot tile({9, 9}, {4, 4});
  const std::string tail(5000, 'x');
  tile.plan.columns[0].classes[0].name = R"(=a, "b" \)" + tail;
  const TileRecord record = MakeRecord(0, tile.plan, tile.survey, tile.frame, tile.values, {});
  EXPECT_THAT(record.sections[SectionOf(Output::kTable)][0], HasSubstr(R"(,"'=a, ""b"" \)" + tail + "\"\n"));
  EXPECT_THAT(record.sections[SectionOf(Output::kGeoJson)][0], HasSubstr(R"("name":"=a, \"b\" \\)" + tail + "\","));
}

// Under UBSan, this also fails if the sum is taken in a signed type.
TEST(Digest, LabelsTheObjectWithTheHighestPlace) {
  const OneSpot tile({70000, 40000}, {65535, 32767});
  const TileTable table(tile.plan, tile.survey, tile.frame, tile.values);
  EXPECT_EQ(Digest::Of(table, tile.plan, tile.survey, tile.frame).crops[0].at(0).label, 1U << 31);
}

}  // namespace
}  // namespace slidemill
