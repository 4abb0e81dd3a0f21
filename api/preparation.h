// What `tma` and `register` share. Both look at slides from afar, and write a manifest for a run.
#pragma once

#include <map>

#include "api/stored_pixels.h"
#include "input/overview.h"
#include "pipeline/survey/tissue.h"

namespace slidemill {

inline constexpr const char* kPreparedManifestName = "manifest.csv";
inline constexpr const char* kPreparedPageName = "index.html";
inline constexpr const char* kCoreTableName = "cores.csv";
inline constexpr const char* kRegistrationTableName = "registration.csv";

struct SlideFromAfar {
  SlideInfo info;
  Overview overview;   // For fluorescence, this is the channel of DNA.
  double microns = 0;  // the side of its pixels
  Tissue tissue;
  bool is_fluorescence = false;
};

// The overview has the survey's scale, as far as its longer side stays between the two lengths. Throws SlideError.
SlideFromAfar LookFromAfar(const SlideInput& input, int least_side, int largest_side);

// Throws UsageError if one of the files is an input, or is not known to be slidemill's.
void ProtectPreparedFiles(const Path& folder, const std::vector<std::string>& names,
                          const std::vector<std::string>& inputs);

// The cohort's manifest with more columns, each of which has a cell for every slide. One of the user's that has the
// same name stays, with `given_` in front. Paths that the user gave are whole, so the file can lie anywhere.
std::string ManifestWith(const Cohort& cohort, const std::map<std::string, std::vector<std::string>>& columns);

}  // namespace slidemill
