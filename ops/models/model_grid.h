// Calls a user's model on a grid of patches that is fixed to the slide, so that no answer depends on the tiles.
#pragma once

#include "ops/operation.h"

namespace slidemill {

// Gives labels, a mask or maps for the window, as the step's `makes` says. Throws SlideError.
Value ApplyModelOnGrid(const Call& call);

}  // namespace slidemill
