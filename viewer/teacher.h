// Learns cell types from the marks in a run's folder while they are made, and tells which cells to mark next.
#pragma once

#include "study/fit/fit.h"
#include "viewer/shown_slide.h"

namespace slidemill {

// Any threads may call it. It throws UsageError and SlideError.
class Teacher {
 public:
  // Reads the marks that have changed, and learns again. `open` is the slide in view, whose objects are at hand.
  Json Learn(const ShownFolder& run, const ShownSlide& open);

  // The latest. It is null until there are marks of two classes.
  std::shared_ptr<const Classifier> model();

  // The cells of which the model is least sure, each with its slide, its place and a picture.
  Json Gallery(const ShownFolder& run);

 private:
  struct MarkedSlide {
    std::string version;  // of its marks and its results
    std::vector<Mark> marks;
    std::vector<std::pair<std::string, std::vector<float>>> examples;
  };

  static MarkedSlide ReadMarks(const Path& file, ShownObjects& objects, const std::vector<std::string>& features);

  std::mutex mutex_;
  std::map<std::string, MarkedSlide> marked_;  // by id
  std::shared_ptr<const Classifier> model_;
  size_t next_in_gallery_ = 0;  // the slide with which it begins
};

}  // namespace slidemill
