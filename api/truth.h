// What a manifest's row says is really in its image: outlines, marked nuclei and their classes, regions, and what to
// ignore.
#pragma once

#include "api/cohort.h"
#include "input/labels/label_file.h"
#include "study/evaluate/class_accuracy.h"
#include "study/evaluate/region_accuracy.h"

namespace slidemill {

// Reads the tables at once and the images when they are asked for.
class Truth {
 public:
  // Throws UsageError.
  Truth(const Cohort& cohort, size_t slide, const Path& manifest, const std::string& class_column);

  bool HasOutlines() const { return !labels_.empty(); }
  bool HasMarks() const { return has_marks_; }
  bool HasRegions() const { return !regions_.empty(); }
  const std::map<uint32_t, std::string>& region_names() const { return region_names_; }
  bool HasClass(const std::string& lowercase_name) const;

  // The readers throw SlideError, also if an image has another size.
  std::optional<LabelPlane> ReadOutlines(const Scale& scale) const;
  std::optional<LabelPlane> ReadIgnored(const Scale& scale) const;
  // Where the manifest names regions. An ignored pixel has a number without a name.
  ClassImage ReadRegions(const Scale& scale) const;

  // A nucleus that has only an id lies at its outline's centroid, and is left out if there is no such outline.
  std::vector<ClassedPoint> Marks(const LabelPlane* outlines) const;
  // For an image that has failed. They lie nowhere.
  std::vector<ClassedPoint> MarksWithoutPlaces() const;

 private:
  std::string labels_;
  std::string ignore_;
  std::string regions_;
  std::map<uint32_t, std::string> region_names_;  // by the value of a pixel
  bool has_marks_ = false;
  std::vector<ClassedPoint> points_;
  std::map<uint32_t, std::string> classes_;  // by the id of an outline
};

}  // namespace slidemill
