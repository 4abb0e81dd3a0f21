// The page of `slidemill compare`, which shows where two runs differ.
#pragma once

#include "core/file.h"
#include "input/slide.h"
#include "objects/layout.h"
#include "objects/matching.h"

namespace slidemill {

struct SlideDifferences {
  // A map of the objects that are in no pair, and the places with the most of them.
  struct Picture {
    std::string caption;
    std::string data_url;
  };

  std::string id;
  std::string figures;  // in words
  std::vector<Picture> pictures;
};

// Without the slide, outlines are drawn on white. Throws SlideError.
std::vector<SlideDifferences::Picture> DrawDifferences(const Matching& matching, const ObjectSource& a,
                                                       const ObjectSource& b, const std::optional<SlideLayout>& layout,
                                                       const Slide* slide);

// Throws UsageError if a file of the user's is in the way.
void CheckComparisonFolder(const Path& folder);
// Throws OutputError.
void PublishComparison(const std::string& name_of_a, const std::string& name_of_b,
                       const std::vector<SlideDifferences>& slides, const Path& folder);

}  // namespace slidemill
