// Any step's result, as a picture.
#pragma once

#include <optional>
#include <string>

#include "ops/value.h"

namespace slidemill {

struct StepPicture {
  Rgb image;
  std::string legend;  // how to read it, or how much it holds
};

// Of the part `view` of the value. Features have none.
std::optional<StepPicture> PictureOf(const Value& value, const Type& type, const Rect& view);

}  // namespace slidemill
