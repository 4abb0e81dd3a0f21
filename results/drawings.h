// What users draw on a slide, as GeoJSON that QuPath opens. The files are theirs, and no run changes them.
#pragma once

#include "core/json.h"
#include "objects/layout.h"
#include "results/folders.h"

namespace slidemill {

// The viewer keeps a file for each of these in a slide's folder.
inline constexpr const char* kDrawnRegions = "regions";
inline constexpr const char* kDrawnCorrections = "corrections";
inline constexpr const char* kDrawnMarks = "marks";      // on cells, for `fit`
inline constexpr const char* kDrawnStrokes = "strokes";  // on areas, for `fit-pixels`
inline constexpr const char* kDrawnLandmarks = "landmarks";

inline Path DrawnFile(const SlideFolder& folder, const std::string& purpose) {
  return folder.path / "drawn" / (purpose + ".geojson");
}

// Among the corrections, a feature of this class excludes the slide. Its name is the reason.
inline constexpr const char* kExclusionClass = "Excluded slide";

// A file's annotations, in level-0 pixels.
struct Annotations {
  std::vector<Region> regions;
  std::vector<Mark> marks;
};

// The three readers below throw UsageError.
Annotations ReadAnnotations(const Path& path, Point bounds_origin);
// The file's corrections join the earlier ones.
void AddCorrections(const Path& path, Point bounds_origin, SlideLayout::Corrections& corrections);
// The reason, or an empty text.
std::string ExclusionIn(const Path& corrections);

// The regions are in level-0 pixels, and have no cut-outs.
std::string RegionsAsGeoJson(const std::vector<Region>& regions, Point bounds_origin);

// The file's features. There are none if it is absent. Throws UsageError.
Json ReadDrawnFeatures(const Path& path);

// The changes are GeoJSON. A feature replaces the one with its `id` or else is added, and one without a geometry
// removes that. When this returns the file is on the disk. Any threads and processes may call it at once. Returns all
// features. Throws UsageError and OutputError.
Json ChangeDrawnFeatures(const Path& path, const std::string& changes);

}  // namespace slidemill
