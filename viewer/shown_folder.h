// A folder that the viewer shows: the results of a run, or what `tma` or `register` has prepared for one.
#pragma once

#include "api/manifest.h"
#include "core/json.h"
#include "study/stored_study.h"

namespace slidemill {

struct ShownFolder {
  enum class Kind : uint8_t { kRun, kMicroarrays, kSections };

  // Throws UsageError.
  explicit ShownFolder(const Path& path);

  // For the page.
  Json Describe() const;
  // The rows of a prepared folder's table that are of that slide, each as an object.
  Json RowsOf(const std::string& id) const;
  // The file that holds what is drawn on a slide for that purpose.
  Path DrawnFileOf(const std::string& id, const std::string& purpose) const;

  Kind kind = Kind::kRun;
  bool is_running = false;
  StoredStudy study;
  std::vector<SlideInput> inputs;  // of a prepared folder, by slide
  Manifest table;                  // its cores.csv or registration.csv
};

}  // namespace slidemill
