// The stains that a step names, or that the survey finds on a slide.
#pragma once

#include "kernels/cpu/stains.h"
#include "ops/operation.h"

namespace slidemill {

// The bins for entropy are 1/64 wide, from a density of -1 to one of 3.
inline constexpr Encoding kDensity{.meaning = Meaning::kDensity,
                                   .step = 1.0 / cpu::kDensitySteps,
                                   .zero = cpu::kDensityZero,
                                   .bins = {.first = cpu::kDensityZero - cpu::kDensitySteps, .shift = 4}};

// The 99th percentiles of hematoxylin and eosin in the reference image of Macenko's method.
inline constexpr std::array kUsualLevels{0.856, 0.448};

// Of a parameter that holds vectors or a word. Before the survey, `auto` is `he`. Throws UsageError.
std::vector<cpu::Vector3> StainsOf(const Arguments& args, const std::string& parameter);

// The weights that give stain `index`. Throws UsageError.
cpu::Vector3 WeightsOf(const std::vector<cpu::Vector3>& stains, int index);

// The 99th percentile of stain 0 or 1 on the slide.
double LevelOf(const Arguments& args, int stain);

// Finds those levels and, if `stains` is `auto`, the vectors, by Macenko's method.
std::unique_ptr<Estimator> MakeStainEstimator(const Arguments& args);

}  // namespace slidemill
