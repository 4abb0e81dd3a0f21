// Analyses an image that is in memory, and writes no file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/progress.h"
#include "objects/batch.h"

namespace slidemill {

struct Pixels {
  const uint8_t* bytes = nullptr;  // The bytes are red, green and blue for one pixel after another, row by row.
  Size size;
  std::optional<double> mpp;  // microns per pixel
  size_t bytes_per_row = 0;   // Zero means that the rows have no padding.
};

struct AnalysisOptions {
  std::string pipeline;                // a built-in pipeline's name, or a YAML file
  std::vector<std::string> overrides;  // KEY=VALUE, as for --set
  std::optional<int> threads;          // By default it takes all cores.
  // Called a few times a second, on the caller's thread, and may throw to stop the analysis.
  std::function<void(const Progress&)> on_progress;
};

struct Analysis {
  ObjectsInMemory objects;
  std::vector<std::string> warnings;
  std::map<std::string, ObjectsInMemory> further_sets;  // by name
};

// The objects are those of a run on a lossless file of these pixels. It works on the CPU, and throws UsageError or
// SlideError.
Analysis AnalyzePixels(const Pixels& pixels, const AnalysisOptions& options);

}  // namespace slidemill
