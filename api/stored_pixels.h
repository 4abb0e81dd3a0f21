// The slide that a run's results are of.
#pragma once

#include "input/channels/channels.h"
#include "study/stored_study.h"

namespace slidemill {

struct StoredPixels {
  std::unique_ptr<Slide> picture;
  std::shared_ptr<const ChannelSource> channels;  // if the run has read any
};

// Throws SlideError unless the very file is still there, since outlines on other pixels would mislead.
StoredPixels OpenPixelsOf(const StoredStudy& study, const StoredSlide& slide);

// For a slide that no run has read. What is no bright picture in colours is opened as channels. Throws SlideError.
StoredPixels OpenPixelsOf(const SlideInput& input);

}  // namespace slidemill
