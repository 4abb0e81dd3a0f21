#include "pipeline/any_size.h"

#include "core/error.h"
#include "ops/catalog.h"

namespace slidemill {
namespace {

constexpr const char* kUseOwnStage = "give the stage of these objects a max_object_size of its own";

[[noreturn]] void RefuseForAnySize(const Plan::Step& step, std::string_view reason, std::string_view remedy) {
  throw UsageError("{}: {} {}, so it cannot serve objects of any size; {}", step.place, step.operation->name, reason,
                   remedy);
}

bool IsOperation(const Plan::Step& step, std::string_view name) {
  return step.operation != nullptr && step.operation->name == name;
}

void Substitute(const Operation& operation, Plan::Step& step) {
  step.for_joined = std::exchange(step.operation, &operation);
  step.placement.device = "cpu";
}

// Nothing but the objects may depend on a step whose work is put off.
bool ServesOneStep(const Plan& plan, int index) {
  const auto reads_it = [index](const Plan::Step& step) { return std::ranges::count(step.inputs, index) > 0; };
  return std::ranges::count_if(plan.steps, reads_it) == 1 && index != plan.image && index != plan.area_mask;
}

// Walks back from the objects, and puts off each area_threshold whose regions are those very objects. Returns how
// their pixels are connected.
Connectivity DeferThresholds(Plan& plan) {
  std::optional<Connectivity> connectivity;
  for (int index = plan.objects - 1; index > 0; index = plan.steps[index].inputs[0]) {
    Plan::Step& step = plan.steps[index];
    const Arguments& args = step.signature.args;
    if (IsOperation(step, "label")) {
      connectivity = args.connectivity();
      if (ServesOneStep(plan, index)) continue;
    }
    if (!IsOperation(step, "area_threshold") || !ServesOneStep(plan, index)) break;
    if (connectivity.value_or(args.connectivity()) != args.connectivity()) break;
    plan.least_area = std::max(plan.least_area, args.Number("min", 0));
    plan.most_area = std::min(plan.most_area, args.Number("max", plan.most_area));
    Substitute(kPassOn, step);
  }
  return connectivity.value_or(Connectivity::kEight);
}

void PlanFeatures(Plan::Step& step) {
  if (!step.operation->on_joined)
    RefuseForAnySize(step, "cannot be added up from pieces", fmt::format("remove it, or {}", kUseOwnStage));
  if (step.operation->probe) step.signature.args.Set("probe", static_cast<double>(*step.operation->probe));
  Substitute(kSamplePieces, step);
}

void RequireLocal(const Plan::Step& step) {
  const Spread spread = step.SpreadOfChanges();
  if (IsOperation(step, "area_threshold"))
    RefuseForAnySize(step, "must see whole regions here", "put it just after label");
  if (spread == Spread::kOverHoles)
    RefuseForAnySize(step, "must know how large a hole can be", "add, say, up_to: 200um");
  if (spread == Spread::kOverClump || spread == Spread::kOverSummit)
    RefuseForAnySize(step, "must see whole clumps", kUseOwnStage);
}

}  // namespace

void PlanForAnySize(const Pipeline& pipeline, Plan& plan) {
  if (pipeline.labels != kNoStep || pipeline.Embeds()) {
    throw UsageError("{}: max_object_size cannot be any for {}; give a length", pipeline.max_object_size.place,
                     pipeline.Embeds() ? "an embedding's patches" : "a pipeline that imports labels or objects");
  }
  plan.joins = true;
  Plan::Step& pieces = plan.steps[plan.objects];
  pieces.signature.args.Set("connectivity", std::to_string(static_cast<int>(DeferThresholds(plan))));
  Substitute(kOwnPieces, pieces);
  for (Plan::Step& step : std::span(plan.steps).subspan(1)) {
    if (&step == &pieces) continue;
    if (Includes(Kind::kFeatures | Kind::kObjects, step.type.kind)) {
      PlanFeatures(step);
    } else {
      RequireLocal(step);
    }
  }
}

}  // namespace slidemill
