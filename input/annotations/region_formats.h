// The readers behind ReadRegionFile, and what they share. All of it throws UsageError, or SlideError for want of
// memory.
#pragma once

#include <functional>

#include "input/annotations/region_file.h"

namespace slidemill {

// Takes the regions as a reader finds them, and counts what is left out.
class RegionCollector {
 public:
  // With a visitor, it hands each feature on and keeps none.
  RegionCollector(RegionFile& file, MemoryLimit memory, std::function<void(DrawnFeature)> visit = {})
      : file_(file), memory_(memory), visit_(std::move(visit)) {}

  const std::string& file_name() const { return file_.name; }
  size_t count() const { return file_.regions.size(); }

  // For so many bytes beside the regions.
  void RequireMemory(int64_t bytes) const { memory_.Require(bytes + file_.bytes, "reading its regions"); }
  // The region goes to that place in the list, without its slivers. `where` names it in a message.
  void Add(Region region, size_t place, const std::string& where);
  bool wants_all_features() const { return visit_ != nullptr; }
  void Visit(DrawnFeature feature) const { visit_(std::move(feature)); }
  void SkipDetection() { ++detections_; }
  void SkipMissingCore() { ++missing_cores_; }
  void CountOtherPlane() { ++of_other_planes_; }
  void SetNanometres() { file_.is_in_nanometres = true; }
  void CountOpenRing() { ++open_rings_; }
  void Finish();

 private:
  void DropSlivers(std::vector<Region::Polygon>& polygons, const std::string& where);
  void Warn(const std::string& what);

  RegionFile& file_;
  MemoryLimit memory_;
  std::function<void(DrawnFeature)> visit_;
  int64_t detections_ = 0;
  int64_t missing_cores_ = 0;
  int64_t of_other_planes_ = 0;
  int64_t without_area_ = 0;
  int64_t open_rings_ = 0;
  int64_t slivers_ = 0;
  std::string first_sliver_;
};

inline constexpr double kFarthestCorner = 1e9;

// A collection, a list, one feature or one geometry. `read` gives one piece of the text after another, and then none.
void ReadGeoJson(const std::function<std::string()>& read, RegionCollector& regions);
void ReadAnnotationXml(std::string text, RegionCollector& regions);

}  // namespace slidemill
