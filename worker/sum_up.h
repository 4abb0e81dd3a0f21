// All of a slide's files but those of its data.
#pragma once

#include "worker/slide_context.h"

namespace slidemill {

// Publishes the pictures and the layout, and drafts the summary. It calls `before_writing` first.
void SumUpSlide(SlideContext& slide, const std::function<void()>& before_writing);

}  // namespace slidemill
