// A slide's results are defined on a fixed grid of blocks: they are what a tile that is just one block gives. A tile of
// another size mostly gives the same. Where it has cut a clump and might not, that place is done again in a window
// that grows until the clump is whole, or until it is the block's.
#pragma once

#include <mutex>

#include "pipeline/plan.h"

namespace slidemill {

inline constexpr int kBlockSide = 4096;

// The plan's results in some window, and which of a tile's pixels they serve.
struct TilePart {
  const Frame& frame;
  const std::vector<Value>& values;
  const Mask* served =
      nullptr;  // The part of the window that the values serve. Without it, they serve all of the frame's core.

  bool Serves(Point in_analysis_image) const {
    if (!frame.core.Contains(in_analysis_image)) return false;
    const auto [x, y] = in_analysis_image + -frame.window.origin();
    return served == nullptr || (*served)(x, y);
  }
};

// Any number of threads may use it.
class Blocks {
 public:
  struct Source {
    std::function<Frame(const Rect& core)> frame_around;
    std::function<Rgb(const Rect& window)> read;
    // A frame for each reported label that is anchored in the core and too large for a tile, which has that one alone.
    std::function<std::vector<Frame>(const Rect& core)> frames_of_large_labels;
  };

  // The plan must outlive it.
  Blocks(const Plan& plan, Source source) : plan_(plan), source_(std::move(source)) {}

  // The steps whose values ForEachPart needs for this tile, beside the plan's results.
  std::vector<int> StepsToKeep(const Frame& tile) const;
  // The parts serve each pixel of the tile's core once. With an image, each serves whole tiles of image.tif.
  void ForEachPart(const Frame& tile, const std::vector<Value>& values,
                   const std::function<void(const TilePart&)>& visit) const;
  // A part for each label that is too large for the parts of ForEachPart. Only its object counts.
  void ForEachLargeLabel(const Frame& tile, const std::function<void(const TilePart&)>& visit) const;

 private:
  struct View {
    Frame frame;
    std::vector<Value> values;
    std::shared_ptr<const Mask> affected;

    bool IsSureOf(const Rect& area) const;
  };

  std::vector<Rect> BlocksUnder(const Rect& area) const;
  std::vector<Rect> AffectedCells(const Frame& tile, const std::vector<Value>& values, const Rect& block) const;
  std::shared_ptr<const View> Compute(const Rect& core, const Rect& block) const;
  std::shared_ptr<const View> ViewThatIsSureOf(const Rect& cell, const Rect& block) const;

  const Plan& plan_;
  Source source_;
  // One large view is made at a time, and the last is kept, since a sheet of tissue puts many tiles in doubt.
  mutable std::mutex making_large_;
  mutable std::mutex keeping_large_;
  mutable std::shared_ptr<const View> last_large_;
};

}  // namespace slidemill
