// The pieces of objects of any size, as a tile's record holds them. docs/programmers/journal.md gives the layout.
#pragma once

#include "objects/piece_joiner.h"
#include "pipeline/plan.h"

namespace slidemill {

// `values` holds the plan's results.
std::string EncodePieces(const Plan& plan, const Frame& frame, const std::vector<Value>& values);
// The bytes have been checked against their checksum.
TilePieces DecodePieces(const Plan& plan, std::string_view bytes);

}  // namespace slidemill
