#include "pipeline/survey/estimates.h"

#include "kernels/cpu/mask_logic.h"
#include "ops/color/glass.h"
#include "pipeline/survey/glass.h"
#include "pipeline/survey/sampling.h"
#include "pipeline/survey/surveyor.h"

namespace slidemill {
namespace {

constexpr int kPatchSide = 256;

std::vector<Rect> PatchesOfTissue(const TissueMask& solid, const Plan& plan) {
  return CellsWithTissue(solid, {plan.scale.AnalysisSize(), {kPatchSide, kPatchSide}});
}

bool IsForGlass(const Plan::Step& step) { return AsksForGlass(step.signature.args); }

// The glass in a step's input is sought along the tissue's edge, and failing that in its gaps.
std::optional<Color> GlassSeenBy(int step, const SlideFiles& files, const Plan& plan, const TissueMask& solid,
                                 const Survey& survey) {
  constexpr int kSideOfSquare = 8;
  const TissueMask outside{cpu::Invert(solid.cells), solid.cell_width, solid.cell_height};
  const std::vector<Rect> all = PatchesOfTissue(solid, plan);
  std::vector<Rect> at_edge;
  std::ranges::copy_if(all, std::back_inserter(at_edge), [&](const Rect& patch) { return outside.Touches(patch); });
  const auto glass_in = [&](const std::vector<Rect>& patches, double least_share) {
    GlassCensus census;
    for (const Rect& patch : patches) {
      if (plan.reads_colors) files.slide->Expect(0, plan.scale.ToLevel0(patch));
    }
    for (const Rect& patch : patches)
      census.Add(std::get<Rgb>(files.ComputeInput(step, patch, plan, survey)), kSideOfSquare);
    return census.Glass(least_share);
  };
  const std::optional<Color> beside = glass_in(Sample(at_edge, 8), 0.05);
  return beside ? beside : glass_in(Sample(all, 16), 0.002);
}

Mask TissueInCore(const TissueMask& solid, const Frame& frame) {
  Mask counted(frame.window.size());
  for (int y = frame.core.y0; y < frame.core.y1; ++y) {
    for (int x = frame.core.x0; x < frame.core.x1; ++x) {
      if (solid.Contains({x, y})) counted.Set(x - frame.window.x0, y - frame.window.y0);
    }
  }
  return counted;
}

Estimates Estimate(int step, Estimator& estimator, const SlideFiles& files, const Plan& plan, const TissueMask& solid,
                   const Survey& survey) {
  const std::vector<Rect> patches = Sample(PatchesOfTissue(solid, plan), 32);
  for (const Rect& patch : patches) {
    if (plan.reads_colors) files.slide->Expect(0, plan.scale.ToLevel0(plan.FrameAround(patch, solid).window));
  }
  for (const Rect& patch : patches) {
    const Frame frame = files.FrameAround(patch, plan, survey);
    std::vector<Value> values(plan.steps.size());
    ComputeSteps(
        plan, plan.steps[step].needs, frame, [&] { return files.ReadColors(frame.window, plan, survey); }, values);
    estimator.Add(plan.CallOf(step, frame, values), TissueInCore(solid, frame));
  }
  return estimator.Finish();
}

}  // namespace

std::optional<Color> FindGlass(const SlideFiles& files, const Pipeline& pipeline, const TissueMask& solid,
                               const Survey& survey) {
  const Plan plan = PlanFor(pipeline, survey);
  const auto step =
      std::ranges::find_if(plan.steps, [](const auto& one) { return IsForGlass(one) && one.inputs[0] == 0; });
  if (step == plan.steps.end()) return std::nullopt;
  return GlassSeenBy(static_cast<int>(step - plan.steps.begin()), files, plan, solid, survey);
}

// One step at a time, since a later estimate may depend on an earlier one.
void EstimateArguments(const SlideFiles& files, const Pipeline& pipeline, const TissueMask& solid,
                       std::optional<Color> glass, Survey& survey) {
  Plan plan = PlanFor(pipeline, survey);
  const auto adopt = [&](int step, const Estimates& estimates) {
    for (const auto& [name, value] : estimates.values) {
      survey.estimates[step][name] = value;
      plan.steps[step].signature.args.Set(name, value);
    }
    if (!estimates.warning.empty() && std::ranges::count(survey.warnings, estimates.warning) == 0)
      survey.warnings.push_back(estimates.warning);
  };
  for (int index = 1; index < std::ssize(plan.steps); ++index) {
    const Plan::Step& step = plan.steps[index];
    if (IsForGlass(step)) {
      const std::optional<Color> seen = step.inputs[0] == 0 ? glass : GlassSeenBy(index, files, plan, solid, survey);
      for (int c = 0; c < 3 && seen; ++c) adopt(index, {{{kGlassKeys[c], (*seen)[c]}}});
    }
    if (const auto estimator = step.operation->estimator ? step.operation->estimator(step.signature) : nullptr)
      adopt(index, Estimate(index, *estimator, files, plan, solid, survey));
  }
}

}  // namespace slidemill
