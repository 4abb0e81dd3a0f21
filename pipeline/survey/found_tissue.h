// What the survey finds on a slide's overview. That is most of its time, so previews keep it in the user's cache.
#pragma once

#include <optional>
#include <string>

#include <map>
#include "pipeline/survey/tissue.h"

namespace slidemill {

struct FoundTissue {
  Tissue tissue;
  double cell_width = 0;  // in level-0 pixels
  double cell_height = 0;
  std::optional<int> damaged_level;  // of the pyramid. Nothing is kept of such an overview.
  Rgb thumbnail;                     // The thumbnail is there if it came at no cost, and is never kept.

  FoundTissue Share() const;
};

// What a slide's other sets, or the other values of a sweep, have found, by the key below.
using KnownTissue = std::map<std::string, FoundTissue>;

// The key stands for all that the tissue depends on. These never throw.
std::optional<FoundTissue> RecallTissue(const std::string& key);
// Only the latest few slides stay.
void KeepTissue(const std::string& key, const FoundTissue& found);

}  // namespace slidemill
