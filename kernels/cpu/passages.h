// The ways in which an object's perimeter passes its border pixels (Benkrid and Crookes).
#pragma once

#include <array>
#include <vector>

#include "core/labels.h"

namespace slidemill::cpu {

enum Passage : uint8_t { kNowhere, kStraight, kDiagonal, kBent };

// By the number of border pixels that share an edge with it, and that share a corner.
inline constexpr std::array<std::array<Passage, 5>, 5> kPassages{{
    {kNowhere, kNowhere, kDiagonal, kNowhere, kNowhere},
    {kNowhere, kBent, kBent, kDiagonal, kNowhere},
    {kStraight, kStraight, kStraight, kNowhere, kNowhere},
    {kStraight, kStraight, kStraight, kNowhere, kNowhere},
    {kNowhere, kNowhere, kNowhere, kNowhere, kNowhere},
}};

// By passage; those that lead nowhere are not counted. `scratch` is kept from object to object.
std::array<int64_t, 4> CountPassages(const Object& object, std::vector<uint64_t>& scratch);

}  // namespace slidemill::cpu
