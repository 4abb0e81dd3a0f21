// Lays the user's map of a microarray on the grid that was found.
#pragma once

#include "study/microarrays/core_grid.h"

namespace slidemill {

// Which patient each core is from, as the map is drawn.
struct CoreMap {
  struct Entry {
    std::string name;
    std::string patient;
    bool is_blank = false;  // The map says that there is no core, where a list only says nothing.
  };

  Size size;
  std::vector<Entry> entries;  // row by row

  const Entry& At(Point place) const { return entries[place.y * size.width + place.x]; }
};

struct NamedCore {
  const Core* core;
  std::string name;
  std::string patient;
  std::optional<Point> in_map;
  std::string patient_in_map;  // The patient is there also where the map's orientation is in doubt.
};

// Rows have letters and columns numbers, from A1 at the top left. After Z comes AA.
std::string NameOfCore(Point place);

// The map's empty places tell whether the block is turned or flipped. The grid gets the warnings. Throws SlideError if
// the map fits in no way.
std::vector<NamedCore> NameCores(CoreGrid& grid, const std::optional<CoreMap>& map);

}  // namespace slidemill
