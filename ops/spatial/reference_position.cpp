#include "core/parallel.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

SlideResult PlaceOnReference(const SlideCall& call) {
  const std::vector<std::vector<double>>& columns = call.objects.columns;
  SlideResult result{std::vector(2, std::vector(call.objects.size(), kUndefined))};
  if (!call.layout->transform) return result;
  ParallelFor(static_cast<int>(call.objects.size()), 4096, [&](size_t first, size_t last) {
    for (size_t row = first; row < last; ++row) {
      const auto [x, y] = call.layout->transform->ToReference({columns[Schema::kX][row], columns[Schema::kY][row]});
      result.columns[0][row] = x;
      result.columns[1][row] = y;
    }
  });
  return result;
}

}  // namespace

extern const Operation kReferencePosition{
    .name = "reference_position",
    .summary =
        "Tells where each object lies on its block's reference section. A run adds this step if its manifest has a "
        "`transform`",
    .inputs = {{"objects", Kind::kObjects}},
    .output = Always(Kind::kFeatures),
    .columns = [](const Signature& /*step*/) -> std::vector<Column> {
      return {{.name = "x_reference",
               .definition = "The centroid on the reference, from the left",
               .unit = "level-0 pixels"},
              {.name = "y_reference", .definition = "The same, from the top", .unit = "level-0 pixels"}};
    },
    .on_slide = PlaceOnReference,
};

}  // namespace slidemill
