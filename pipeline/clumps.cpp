// An edge effect begins at those edges of the window that the block's window does not have, and follows the steps. Each
// spreads it as far as a change in its input could go.
#include "pipeline/clumps.h"

#include <numbers>

#include "kernels/cpu/components.h"
#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/morphology.h"
#include "kernels/cpu/reconstruct.h"

namespace slidemill {
namespace {

using SharedMask = std::shared_ptr<const Mask>;

SharedMask Either(const SharedMask& a, const SharedMask& b) {
  if (!a || !b || a == b) return a ? a : b;
  return std::make_shared<Mask>(cpu::Or(*a, *b));
}

// All outside `clear` is in doubt, which the halo keeps from the core. So is `further`, which clumps have added.
struct EdgeEffect {
  Rect clear;
  SharedMask further;

  EdgeEffect With(const EdgeEffect& other) const {
    return {clear.Intersection(other.clear), Either(further, other.further)};
  }

  EdgeEffect Grown(int reach) const {
    if (!further || reach == 0) return {clear.Grown(-reach), further};
    const cpu::Disk around_square(std::numbers::sqrt2 * reach + 0.01);
    return {clear.Grown(-reach), std::make_shared<Mask>(cpu::Dilate(*further, around_square))};
  }

  Mask AsMask(Size size) const {
    Mask inside(size);
    inside.SetArea(clear.Intersection(Rect::Of(size)));
    return further ? cpu::CombineMasks(inside, *further, [](uint64_t p, uint64_t q) { return ~p | q; })
                   : cpu::Invert(inside);
  }

  // The pixels that are in doubt, or beside one that is.
  Mask Touched(Size size) const { return Grown(1).AsMask(size); }
};

Mask RegionsThatTouch(const Mask& touched, const Mask& mask) {
  return cpu::ReconstructLittle(touched, mask, Connectivity::kEight);
}

// An edge that both windows have does the same to both, so no doubt comes from there.
Rect ClearPart(const Rect& window, const Rect& of_block) {
  constexpr int kFarAway = 1 << 20;
  Rect clear = window.Intersection(of_block);
  const Rect beyond = window.Grown(kFarAway);
  for (int Rect::*side : {&Rect::x0, &Rect::y0, &Rect::x1, &Rect::y1}) {
    if (window.*side == of_block.*side) clear.*side = beyond.*side;
  }
  return clear.Moved(-window.origin());
}

// What would be a hole if all the doubt were part of the mask may be one, or not.
Mask PocketsBeside(const EdgeEffect& affected, const Mask& mask, int largest) {
  const Mask touched = affected.Touched(mask.size());
  const Mask walls = cpu::Or(affected.AsMask(mask.size()), RegionsThatTouch(touched, mask));
  return RegionsThatTouch(touched, cpu::Subtract(cpu::FillHoles(walls, largest), walls));
}

// Outside the mask, the other inputs change nothing.
Mask EdgeEffectWithinMask(const Plan& plan, int index, const EdgeEffect& of_inputs, const Frame& frame,
                          const std::vector<Value>& values) {
  const Operation& operation = *plan.steps[index].operation;
  const Call call = plan.CallOf(index, frame, values);
  const auto& mask = call.In<Mask>(operation.clump_input);
  Mask cut = RegionsThatTouch(of_inputs.Touched(mask.size()), mask);
  if (!operation.affected_part) return cut;
  const Mask affected = of_inputs.AsMask(mask.size());
  return cpu::Or(cpu::And(cut, affected),
                 operation.affected_part(call, {affected, cpu::Subtract(cut, affected), values[index]}));
}

EdgeEffect EdgeEffectOfStep(const Plan& plan, int index, const std::vector<EdgeEffect>& effects, const Frame& frame,
                            const std::vector<Value>& values) {
  const Plan::Step& step = plan.steps[index];
  EdgeEffect of_inputs = effects[0];
  for (const int input : step.inputs) of_inputs = of_inputs.With(effects[input]);
  const int of_mask = step.inputs[step.operation->clump_input];
  const auto adding = [](const EdgeEffect& affected, Mask more) {
    return affected.With({affected.clear, std::make_shared<Mask>(std::move(more))});
  };
  switch (step.SpreadOfChanges()) {
    case Spread::kByReach:
      return of_inputs.Grown(step.operation->reach(step.signature.args));
    case Spread::kOverSummit:
      return adding(of_inputs, RegionsThatTouch(of_inputs.Touched(frame.window.size()), std::get<Mask>(values[index])));
    case Spread::kOverHoles:
      return adding(of_inputs, PocketsBeside(of_inputs, std::get<Mask>(values[of_mask]), plan.max_object_size));
    default:
      return adding(effects[of_mask], EdgeEffectWithinMask(plan, index, of_inputs, frame, values));
  }
}

// An object is in doubt, at its anchor, if a step looks at a doubtful pixel for it.
Mask AffectedAnchors(const Plan& plan, const std::vector<EdgeEffect>& effects, const Objects& objects, Size size) {
  std::map<const Mask*, int> reaches;
  const auto reach_of = [&](int index) { return plan.steps[index].operation->reach(plan.steps[index].signature.args); };
  for (int index = plan.objects; index < std::ssize(plan.steps); ++index) {
    const Plan::Step& step = plan.steps[index];
    if (!Includes(Kind::kFeatures | Kind::kObjects, step.type.kind)) continue;
    const int reach = index == plan.objects ? 1 : reach_of(index) + reach_of(step.inputs[0]);
    for (const int input : step.inputs) {
      if (const Mask* mask = effects[input].further.get()) reaches[mask] = std::max(reaches[mask], reach);
    }
  }
  Mask anchors(size);
  for (const auto& [mask, reach] : reaches) {
    for (const Object& object : objects.list) {
      if (mask->AnyIn(object.box.Grown(reach))) anchors.Set(object.anchor().x, object.anchor().y);
    }
  }
  return anchors;
}

}  // namespace

SharedMask FindEdgeEffects(const Plan& plan, const Frame& frame, const std::vector<Value>& values,
                           const Rect& window_of_block) {
  if (plan.clumps.empty() || frame.window == window_of_block) return nullptr;
  std::vector<EdgeEffect> effects{{ClearPart(frame.window, window_of_block)}};
  for (int index = 1; index < std::ssize(plan.steps); ++index) {
    const bool has_pixels = !Includes(Kind::kFeatures | Kind::kObjects, plan.steps[index].type.kind);
    effects.push_back(has_pixels ? EdgeEffectOfStep(plan, index, effects, frame, values) : effects[0]);
  }
  SharedMask affected;
  for (const int result : {plan.image, plan.area_mask, plan.compartments}) {
    if (result != kNoStep) affected = Either(affected, effects[result].further);
  }
  if (plan.objects == kNoStep) return affected;
  Mask anchors = AffectedAnchors(plan, effects, std::get<Objects>(values[plan.objects]), frame.window.size());
  return Either(Either(affected, effects[plan.objects - 1].further), std::make_shared<Mask>(std::move(anchors)));
}

}  // namespace slidemill
