// Rounds a column of numbers as the tables do.
#pragma once

#include <span>

namespace slidemill::cpu {

// Each value becomes what RoundToSignificant of core/numbers.h gives.
void RoundAllToSignificant(std::span<double> values);

}  // namespace slidemill::cpu
