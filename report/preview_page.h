// What `slidemill preview` writes: a picture of each step, and a page that shows them in order.
#pragma once

#include <map>

#include "core/file.h"
#include "pipeline/plan.h"

namespace slidemill {

// Of one set of objects.
struct Preview {
  const Pipeline& pipeline;
  const Plan& plan;
  Rect view;                  // the region, in the window
  std::vector<Value> values;  // of every step
  Rgb tissue;                 // the view at `zoom` times the analysis resolution
  double zoom;
  size_t objects;                      // with their centroid in the region
  std::map<int, Value> illustrations;  // by step: where it has measured
};

struct PreviewPage {
  std::string slide_name;
  Rect region;  // in level-0 pixels
  std::vector<std::string> warnings;
  std::vector<Preview> sets;
};

inline constexpr const char* kPreviewPageName = "index.html";

// Draws into `draft`, which may already hold the table and the outlines, and then moves all that to `folder`, in place
// of the files that the page of an earlier preview lists. Throws UsageError if any other file or one of `inputs` is in
// the way, and OutputError.
void PublishPreview(PreviewPage& page, const Path& draft, const Path& folder, const std::vector<Path>& inputs);

}  // namespace slidemill
