// The last of a slide's files.
#pragma once

#include "worker/slide_context.h"

namespace slidemill {

// Publishes the pictures, the layout and the summary, and returns the slide's row. It calls `before_writing` first.
SlideRow FinishSlide(SlideContext& slide, const std::function<void()>& before_writing);

}  // namespace slidemill
