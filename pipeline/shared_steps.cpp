#include "pipeline/shared_steps.h"

namespace slidemill {

// Any work on regions may ask the frame for `max_object_size`.
std::vector<bool> FindSharedSteps(const Plan& first, const Plan& variant) {
  std::vector<bool> is_shared(variant.steps.size());
  is_shared[0] = first.reads_colors == variant.reads_colors;
  for (size_t i = 1; i < std::min(first.steps.size(), variant.steps.size()); ++i) {
    const Plan::Step& a = first.steps[i];
    const Plan::Step& b = variant.steps[i];
    const bool minds_size = Includes(Kind::kMask | Kind::kLabels | Kind::kObjects, b.type.kind);
    const bool has_same_glass = !b.operation->skips_glass || first.GlassMargin() == variant.GlassMargin();
    is_shared[i] = has_same_glass && a.operation == b.operation && a.signature.args == b.signature.args &&
                   a.needs == b.needs && (!minds_size || first.max_object_size == variant.max_object_size) &&
                   std::ranges::all_of(b.needs, [&](int need) { return is_shared[need]; });
  }
  return is_shared;
}

std::vector<int> StepsToTakeOver(const Plan& variant, const std::vector<bool>& is_shared, std::vector<int> wanted) {
  for (size_t step = 0; step < variant.steps.size(); ++step) {
    if (!is_shared[step]) std::ranges::copy(variant.steps[step].needs, std::back_inserter(wanted));
  }
  std::erase_if(wanted, [&](int step) { return !is_shared[step]; });
  return wanted;
}

}  // namespace slidemill
