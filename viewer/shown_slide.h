// All that the viewer has of one slide of a run.
#pragma once

#include "core/json.h"
#include "objects/layout.h"
#include "slide/composite.h"
#include "study/stored_study.h"
#include "viewer/shown_objects.h"

namespace slidemill {

// Whatever cannot be had is left out, and a note says why.
struct ShownSlide {
  ShownSlide(const StoredStudy& study, const StoredSlide& stored);

  // For the page. Its positions are in level 0, from the slide's corner.
  Json Describe() const;

  SlideFolder folder;
  SlideRow row;
  Scale scale;  // Its size is zero if nothing tells it.
  Point bounds_origin;
  std::unique_ptr<Slide> pixels;
  std::shared_ptr<const ChannelSource> channels;  // if the run has read any
  std::vector<ChannelDisplay> composite;
  std::unique_ptr<ShownObjects> objects;
  SlideLayout layout;
  std::vector<Region> hot_spot;
  std::vector<std::string> notes;
};

}  // namespace slidemill
