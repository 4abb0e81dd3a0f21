// The order in which a slide's tiles are handed out.
#pragma once

#include "pipeline/survey/survey.h"
#include "transport/messages.h"

namespace slidemill {

// `tiles` are in raster order, and most stay so. The lightest are kept for the end, where they come in falling order,
// so that `slots` that work on this slide end at nearly the same time.
TaskList OrderTiles(std::vector<int> tiles, const Survey& survey, int slots);

}  // namespace slidemill
