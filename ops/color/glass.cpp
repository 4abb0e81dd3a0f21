#include "ops/color/glass.h"

#include <cmath>

#include "core/error.h"
#include "ops/color/stain_vectors.h"

namespace slidemill {

Parameter GlassParameter() {
  return Numbers("glass",
                 "The red, green and blue of bare glass, which then has no density. `auto` measures it on each slide, "
                 "and takes white where the slide shows none")
      .Between(1, 255)
      .Or({"auto", "white"})
      .Default("auto");
}

cpu::Vector3 DensityOfGlass(const Arguments& args) {
  const bool is_given = args.Has("glass") && !AsksForGlass(args) && !args.Is("glass", "white");
  if (is_given && args.Numbers("glass").size() != 3)
    throw UsageError("glass needs three numbers, such as [240, 238, 242]");
  cpu::Vector3 density{};
  for (int c = 0; c < 3; ++c) {
    const double value = is_given ? args.Numbers("glass")[c] : args.Number(kGlassKeys[c], 255);
    density[c] = cpu::OpticalDensity(static_cast<int>(std::lround(value)));
  }
  return density;
}

Type TypeOfDensity(const Signature& step) {
  DensityOfGlass(step.args);
  return {.kind = Kind::kGray16, .encoding = kDensity, .is_over_glass = AsksForGlass(step.args)};
}

}  // namespace slidemill
