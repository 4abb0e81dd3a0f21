// What `slidemill preview` writes: a picture of each step, and a page that shows them in order.
#pragma once

#include "pipeline/plan.h"

#include <map>
#include "core/file.h"

namespace slidemill {

struct Preview {
  std::string slide_name;
  Rect region;  // in level-0 pixels
  const Pipeline& pipeline;
  const Plan& plan;
  Rect view;                         // the region, in the window
  const std::vector<Value>& values;  // of every step
  Rgb tissue;                        // the view at `zoom` times the analysis resolution
  double zoom;
  size_t objects;  // with their centroid in the region
  std::vector<std::string> warnings;
  std::map<int, Value> illustrations;  // by step: where it has measured
};

inline constexpr const char* kPreviewPageName = "index.html";

// Draws into `draft`, which may already hold the table and the outlines, and then moves all that to `folder`, in place
// of the files that the page of an earlier preview lists. Throws UsageError if any other file or one of `inputs` is in
// the way, and OutputError.
void PublishPreview(Preview preview, const Path& draft, const Path& folder, const std::vector<Path>& inputs);

}  // namespace slidemill
