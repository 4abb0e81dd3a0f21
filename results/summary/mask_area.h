// The area of a pipeline's mask within the tissue, for the slide, for each region and for groups of them.
#pragma once

#include "pipeline/plan.h"
#include "results/summary/summary.h"

namespace slidemill {

// The runs lie in the frame's core. The counts come in pairs, of studied pixels and of those in the mask: first outside
// all regions, and then in each region. A pixel is where its centre is.
StepCounts CountMaskPixels(std::vector<Run> mask, const Frame& frame, const StudiedArea& studied);

// Takes what is damaged out of the studied pixels. `lost` is as StudiedArea::AreasWithin gives it.
void LeaveOutDamage(const std::vector<double>& lost, const Scale& scale, StepCounts& counts);

// The counts are those of all tiles. The summary must have its last regions.
void AddMaskArea(const std::string& step, const Scale& scale, StepCounts counts, Summary& summary);

// The mask in some tissue, in a form that adds up over regions and slides.
class MaskArea {
 public:
  // The area, and its share of the tissue.
  static const std::array<Column, 2>& Columns();
  template <class ByName>
  static bool IsAmong(const ByName& figures) {
    return figures.contains(Columns()[1].name);
  }

  MaskArea() = default;
  // From a summary's figures of a step or of a region.
  MaskArea(const StepFigures& figures, double tissue_mm2);

  void Add(const MaskArea& other);
  // The figures are NaN if those of any part are unknown.
  std::array<double, 2> Figures() const { return {mm2_, tissue_times_share_ / tissue_mm2_}; }

 private:
  double mm2_ = 0;
  double tissue_mm2_ = 0;
  double tissue_times_share_ = 0;
};

}  // namespace slidemill
