// Where the places of a block's reference section lie on another section. All is in level-0 pixels.
#pragma once

#include <vector>

#include "core/units.h"

namespace slidemill {

// The map is bilinear between the nodes of a grid on the reference, and goes on straight beyond them. It never folds.
struct Transform {
  Size nodes{2, 2};
  Level0Position first_node;
  Level0Position spacing{1, 1};
  std::vector<Level0Position> places{{0, 0}, {1, 0}, {0, 1}, {1, 1}};  // on the section, row by row

  Level0Position ToSection(Level0Position on_reference) const;
  Level0Position ToReference(Level0Position on_section) const;
};

}  // namespace slidemill
