// `slidemill tma`: finds the cores of tissue microarrays, and writes them as regions with a manifest for a run.
#pragma once

#include "api/job.h"

namespace slidemill {

struct MicroarrayOptions {
  std::vector<std::string> inputs;  // as for a job
  ListingOptions listing;
  std::optional<std::string> map;
  std::string out;
  bool overwrite = false;
  std::optional<int> threads;
};

struct MicroarraySlide {
  std::string id;
  bool has_failed = false;
  std::string message;  // Sums up the grid, or tells why there is none.
  std::vector<std::string> warnings;
};

// A slide that fails is no error. Throws UsageError and OutputError.
std::vector<MicroarraySlide> FindCores(const MicroarrayOptions& options, const log::Sink& on_message = {});

}  // namespace slidemill
