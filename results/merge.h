// Reads one section of all of a slide's records as a single stream. Memory follows the slide's width, not its area.
#pragma once

#include <functional>

#include "results/survey.h"

namespace slidemill {

// Both throw SlideError if a tile's record is missing or corrupt.

// Gives the section's readers for one row of tiles after another.
void ForEachRowOfTiles(const StoredSurvey& stored, size_t section,
                       const std::function<void(std::vector<SectionReader>&)>& visit);

// Gives the section's entries in the order of their anchors, numbered from 1.
void ForEachEntry(const StoredSurvey& stored, size_t section,
                  const std::function<void(uint64_t number, Point anchor, std::string_view bytes)>& visit);

}  // namespace slidemill
