#include "pipeline/pipeline.h"

#include "core/text.h"
#include "pipeline/built_in.h"
#include "pipeline/plan.h"
#include "tests/support/errors.h"

namespace slidemill::test {
namespace {

using testing::HasSubstr;

// `step` lands on line 5.
std::string WithStep(const std::string& step, const std::string& top = "tissue: auto") {
  return top + "\nstages:\n  - steps:\n    - {op: grayscale, in: slide, out: gray}\n    - " + step +
         "\n    - {op: threshold, in: gray, below: 128, out: mask}\n    - {op: label, out: nuclei}\noutputs: {objects: "
         "nuclei}\n";
}

std::string MistakeIn(const std::string& text, const std::vector<std::string>& overrides = {}) {
  return MessageOf([&] { LoadPipeline({"p.yaml", text, overrides}); });
}

Plan PlanOf(const std::string& name, std::optional<double> mpp, const std::vector<std::string>& overrides = {}) {
  const Pipeline pipeline = LoadPipeline({name, std::string(FindBuiltInPipeline(name).text), overrides}).sets[0];
  return MakePlan(pipeline, ChooseScale(pipeline, {1000, 1000}, mpp));
}

const Plan::Step& StepOf(const Plan& plan, const std::string& name) {
  return *std::ranges::find(plan.steps, name, &Plan::Step::name);
}

TEST(Pipeline, AMistakeInAStepGivesItsLineAndARemedy) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"{op: open, raduis: 2}", R"(open has no parameter "raduis"; did you mean "radius"?)"},
      {"{op: opne, radius: 2}", R"(there is no operation "opne"; did you mean "open"?)"},
      {"{op: open}", R"(open needs "radius:")"},
      {"{radius: 2}", R"(a step needs "op:")"},
      {"{op: open, radius: 2um2}", "radius cannot be \"2um2\"; it takes a length in um or px"},
      {"{op: open, radius: -1um}", "radius cannot be \"-1um\""},
      {"{op: open, radius: 129}", "radius cannot be \"129\"; it takes a length in um or px, from 0 to 128px"},
      {"{op: open, radius: 100um}", "radius of 100um is 200px at 0.5 um per pixel"},
      {"{op: open, radius: [1, 2]}", "radius must be a single value"},
      {"{op: open, radius: }", "radius has no value"},
      {"{op: open, radius: 1, radius: 2}", "\"radius\" is given twice"},
      {"{op: open, in: grey, radius: 1}", R"(no earlier step has "out: grey"; did you mean "gray"?)"},
      {"{op: open, in: mask, radius: 1}", "no earlier step has \"out: mask\""},
      {"{op: open, in: slide, radius: 1}",
       "open needs a grey image or a mask as its image, but \"slide\" is a colour image; put grayscale or channel "
       "before it"},
      {"{op: label}", "label needs a mask as its mask, but \"gray\" is an 8-bit grey image; put threshold before it"},
      {"{op: subtract}", "subtract takes 2 inputs, not 1"},
      {"{op: invert, out: gray}", "the name \"gray\" is taken"},
      {"{op: invert, out: a.b}", "\"a.b\" cannot be a name"},
      {"{op: threshold}", "threshold: give above, below or both"},
      {"{op: threshold, above: 9, below: 3}", "threshold: no value is above 9 and below 3"},
      {"{op: threshold, above: 2um}", "above cannot be \"2um\""},
      {"{op: unsharp_mask, size: 4}", "unsharp_mask: size must be odd"},
      {"{op: gaussian, sigma: -1}", "sigma cannot be \"-1\""},
      {"{op: channel, in: slide, channel: gren}", R"(channel cannot be "gren"; did you mean "green"?)"},
      {"{op: color_deconvolution, in: slide, stain: 1, stains: [[1, 1, 0], [2, 2, 0]]}",
       "color_deconvolution: the stain vectors are zero or too much alike"},
      {"{op: color_deconvolution, in: slide, stain: dab}", "color_deconvolution: he has no DAB"},
      {"open", "a step must be made of"},
  };
  for (const auto& [step, message] : mistakes) {
    EXPECT_THAT(MistakeIn(WithStep(step)), HasSubstr("p.yaml:5: " + message));
  }
}

TEST(Pipeline, AMistakeAtTheTopGivesItsLineAndARemedy) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"resolutoin: 1um", R"(a pipeline has no key "resolutoin"; did you mean "resolution"?)"},
      {"resolution: 0.5", "resolution cannot be \"0.5\"; give microns per pixel with the unit"},
      {"tile_size: 0", "tile_size cannot be \"0\""},
      {"tile_size: 300um", "tile_size must be a whole number of pixels"},
      {"tissue: none", "tissue cannot be \"none\"; choose from auto, all"},
      {"max_object_size: 0", "max_object_size cannot be"},
      {"a: b: c", "not valid YAML"},
  };
  for (const auto& [top, message] : mistakes) {
    EXPECT_THAT(MistakeIn(WithStep("{op: invert}", top)), HasSubstr("p.yaml:1: " + message));
  }
  EXPECT_THAT(MistakeIn("# nothing\n"), HasSubstr("the pipeline is empty"));
}

TEST(Pipeline, RefusesWhatIsPastALimit) {
  EXPECT_THAT(MistakeIn("stages: " + std::string(5000, '[')), HasSubstr("limit of 16 levels"));
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  EXPECT_THAT(MistakeIn(bomb), HasSubstr("aliases written out, the pipeline exceeds the limit"));
  EXPECT_THAT(MistakeIn("a: &a [*a]"), HasSubstr("an alias refers to the node that it is in"));
  EXPECT_THAT(MistakeIn(WithStep("{op: reconstruct, in: [gray, gray], reach: 1000}", "max_object_size: 2000")),
              HasSubstr("halo of 3000px, over the limit of 2048px"));
}

TEST(Pipeline, RefusesTooManyStepsOrEntriesAndTooLargeAReduction) {
  const auto with_steps = [](int count) {
    return WithStep(Join(std::vector<std::string>(count, "{op: invert}"), "\n    - "));
  };
  EXPECT_THAT(MistakeIn(with_steps(300)), HasSubstr("limit of 256 steps"));
  EXPECT_THAT(MistakeIn(with_steps(1001)), HasSubstr("limit of 1000 entries"));
  EXPECT_THAT(MessageOf<SlideError>([] { PlanOf("classic", 0.001); }), HasSubstr("reduction by 500, over the limit"));
}

TEST(Pipeline, OverridesAreCheckedLikeTheFile) {
  const std::string text = WithStep("{op: open, radius: 1, out: opened}");
  EXPECT_THAT(MistakeIn(text, {"opend.radius=2"}),
              HasSubstr(R"(--set opend.radius=2: no step has "out: opend"; did you mean "opened"?)"));
  EXPECT_THAT(MistakeIn(text, {"opened.radius=big"}), HasSubstr("--set opened.radius=big: radius cannot be"));
  EXPECT_THAT(MistakeIn(text, {"tisue=all"}), HasSubstr("did you mean \"tissue\"?"));
  EXPECT_THAT(MistakeIn(text, {"tissue"}), HasSubstr("write KEY=VALUE"));
  EXPECT_EQ(StepOf(PlanOf("classic", 0.5, {"opened.radius=3um"}), "opened").signature.args.Number("radius"), 6);
}

TEST(Pipeline, WarnsOfUnboundedGreyReconstructionAndOfUnusedSteps) {
  const Pipeline pipeline = LoadPipeline({"p.yaml", WithStep("{op: reconstruct, in: [gray, gray]}")}).whole;
  EXPECT_THAT(pipeline.warnings, testing::ElementsAre(HasSubstr("p.yaml:5: reconstruct: without a reach"),
                                                      HasSubstr("p.yaml:5: nothing uses")));
}

TEST(Pipeline, NeedsAScaleOnlyIfItUsesMicrons) {
  EXPECT_FALSE(LoadPipeline({"p", WithStep("{op: open, radius: 1px}")}).whole.NeedsScale());
  EXPECT_TRUE(LoadPipeline({"p", WithStep("{op: open, radius: 1um}")}).whole.NeedsScale());
  EXPECT_TRUE(LoadPipeline({"p", WithStep("{op: open, radius: 1px}", "resolution: 1um")}).whole.NeedsScale());
}

TEST(Pipeline, BuiltInOnesLoadWithoutWarningsAndTheirDescriptionsLoadAsThemselves) {
  for (const auto& [name, text] : BuiltInPipelines()) {
    if (std::ranges::count(std::array{"classify", "classify-pixels", "embed"}, name) > 0)
      continue;  // A pipeline that needs a user's model cannot be loaded without it.
    const PipelineFile pipeline = LoadPipeline({std::string(name), std::string(text)});
    EXPECT_THAT(pipeline.whole.warnings, testing::IsEmpty());
    EXPECT_EQ(DescribeAsJson(LoadPipeline({"json", DescribeAsJson(pipeline)})), DescribeAsJson(pipeline));
  }
}

TEST(Pipeline, FingerprintFollowsTheMeaningAndNotTheSpelling) {
  const auto fingerprint = [](const std::string& step, const std::string& top) {
    return FingerprintOf(LoadPipeline({"p", WithStep(step, top)}));
  };
  const std::string plain = fingerprint("{op: open, radius: 2}", "tissue: auto");
  EXPECT_EQ(fingerprint("{radius: 2.0 px, in: gray, op: open}  # a comment", "tile_size: 512"), plain);
  EXPECT_EQ(fingerprint("{op:\u00a0open, radius: 2}", "tissue: auto\rtile_size: 99"), plain);
  EXPECT_NE(fingerprint("{op: open, radius: 3}", "tissue: auto"), plain);
  EXPECT_NE(fingerprint("{op: open, radius: 2}", "tissue: all"), plain);
}

TEST(Plan, HaloIsTheLongestPathPlusTheLargestObject) {
  EXPECT_EQ(PlanOf("classic", 0.5).halo, 2 * 9 + 64 + 2 * 1 + 96);
  EXPECT_EQ(PlanOf("classic", 0.5, {"background.reach=10", "max_object_size=20um"}).halo, 2 * 9 + 10 + 2 * 1 + 40);
}

TEST(Plan, ReachesTheResolutionUnlessAWholeFactorNearlyDoes) {
  for (const auto& [mpp, factor] : {std::pair{0.25, 2.0}, {0.2498, 2}, {0.499, 1}, {0.4, 1.25}, {0.625, 0.8}}) {
    EXPECT_DOUBLE_EQ(PlanOf("classic", mpp).scale.factor, factor) << mpp;
  }
  EXPECT_DOUBLE_EQ(StepOf(PlanOf("basic", 0.263), "nuclei").signature.args.Number("min"), 5 / (0.5 * 0.5));
}

TEST(Plan, BlocksReduceByTheNearestWholeFactor) {
  for (const auto& [mpp, factor] : {std::pair{0.25, 2}, {0.263, 2}, {0.34, 1}, {0.17, 3}, {2.0, 1}}) {
    EXPECT_EQ(PlanOf("classic", mpp, {"resampling=blocks"}).scale.factor, factor) << mpp;
  }
}

TEST(Plan, ComputesAnImageOnlyUnderObjectsIfNothingLooksElsewhere) {
  EXPECT_TRUE(StepOf(PlanOf("classic", 0.5), "eosin").under_objects);
  EXPECT_FALSE(StepOf(PlanOf("classic", 0.5, {"edges.in=[nuclei, eosin]"}), "eosin").under_objects);
}

}  // namespace
}  // namespace slidemill::test
