// How a step on optical densities learns the colour of the slide's glass, which is to have none.
#pragma once

#include "kernels/cpu/stains.h"
#include "ops/operation.h"

namespace slidemill {

// The arguments under which the survey gives a step the glass that it has found.
inline constexpr std::array kGlassKeys{"glass_red", "glass_green", "glass_blue"};

Parameter GlassParameter();
// Whether the step leaves the glass to the survey.
inline bool AsksForGlass(const Arguments& args) { return args.Is("glass", "auto"); }
// The optical density of each channel. Where no glass is known, it is zero. Throws UsageError.
cpu::Vector3 DensityOfGlass(const Arguments& args);
// The type of a density over that glass.
Type TypeOfDensity(const Signature& step);

}  // namespace slidemill
