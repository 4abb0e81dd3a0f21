#include "objects/condition.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

Condition ConditionOfFilter(const Signature& step) { return {step.args.Word("where"), *step.schema, step.is_dry_run}; }

SlideResult FilterOnSlide(const SlideCall& call) {
  const Condition where = ConditionOfFilter(call);
  SlideResult result{.warning = where.warning()};
  for (size_t row = 0; row < call.objects.size(); ++row) result.kept.push_back(where.At(call.objects, row) == 1);
  return result;
}

}  // namespace

extern const Operation kFilter{
    .name = "filter",
    .summary = "The objects that meet a condition. They keep their ids",
    .inputs = {{"objects", Kind::kObjects}},
    .parameters = {ConditionOnObjects("where", "An object is left out if an undefined value leaves this open")},
    .output = Always(Kind::kLabels),
    .on_slide = FilterOnSlide,
    .reads = [](const Signature& step) { return ConditionOfFilter(step).fields(); },
};

}  // namespace slidemill
