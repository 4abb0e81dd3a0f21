// All that the viewer has of one slide of a run.
#pragma once

#include "core/json.h"
#include "input/channels/composite.h"
#include "objects/layout.h"
#include "viewer/live_step.h"
#include "viewer/shown_folder.h"
#include "viewer/shown_objects.h"

namespace slidemill {

// Whatever cannot be had is left out, and a note says why.
struct ShownSlide {
  ShownSlide(const ShownFolder& within, size_t slide);

  // For the page. Its positions are in level 0, from the slide's corner.
  Json Describe() const;

  SlideFolder folder;
  SlideRow row;
  Scale scale;  // The size is zero if nothing tells it.
  Point bounds_origin;
  std::unique_ptr<Slide> pixels;
  std::shared_ptr<const ChannelSource> channels;  // if the run has read any
  std::vector<ChannelDisplay> composite;
  std::unique_ptr<ShownObjects> objects;
  std::map<std::string, std::unique_ptr<ShownObjects>> further_sets;
  SlideLayout layout;
  std::vector<std::vector<Region>> outlined;  // by the GeoJSON files that steps have added
  std::optional<Transform> transform;         // of a section
  std::unique_ptr<LiveStep> measured;         // if a step can draw what it has measured
  std::vector<std::string> notes;
};

}  // namespace slidemill
