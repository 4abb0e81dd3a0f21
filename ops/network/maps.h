// What the operations that read a network's maps have in common.
#pragma once

#include "core/error.h"
#include "ops/operation.h"

namespace slidemill {

// A model of format 1 gives its three maps as a colour image.
inline constexpr Kind kNetworkMaps = Kind::kMaps | Kind::kRgb;

// Throws UsageError if the input at `port` is not from `network`.
inline const MapLayout& LayoutOfMaps(const Signature& step, size_t port) {
  const std::optional<MapLayout>& layout = step.input_types[port].layout;
  if (layout) return *layout;
  throw UsageError(
      "it needs the maps of a `network`, and \"{}\" is {}; for a model of your own, use channel and then watershed or "
      "pixel_stats",
      step.input_names[port], Describe(step.input_types[port]));
}

inline const Gray8& MapOf(const Value& maps, int index) {
  const auto* image = std::get_if<Rgb>(&maps);
  return image != nullptr ? image->channels[index] : std::get<Maps>(maps).planes[index];
}

}  // namespace slidemill
