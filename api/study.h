// From the objects in output folders to a study's results. Each is the command of that name, whose flags are its
// options. They throw the errors of core/error.h, and may call `on_message` from any thread, but from one at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/job.h"

namespace slidemill {

struct SummaryOptions {
  std::vector<std::string> by;
  std::vector<std::string> features;
  std::optional<std::string> file;  // The table is written there too.
  std::optional<int> threads;
  std::string of;  // a further set of objects
  std::vector<std::string> across;
  std::optional<std::string> with;
};

// Gives the table as CSV.
std::string Summarize(const std::string& out, const SummaryOptions& options, const log::Sink& on_message = {});

struct FitOptions {
  std::optional<std::string> annotations;  // Give this, the next, or `neighborhoods`.
  std::optional<int> clusters;
  std::vector<std::string> features;
  std::optional<std::string> group;
  std::string model;  // the file to write
  std::optional<int> threads;
  std::optional<int> neighborhoods;
};

struct FitReport {
  std::vector<std::string> features;
  std::vector<std::string> classes;
  std::vector<int64_t> examples;             // by class
  std::vector<std::vector<double>> centres;  // of clusters, by class and then by feature
  std::vector<double> spreads;               // the features' standard deviations, for clusters
  // Each example is classed by a model that has seen nothing of its group. This is by the true class, and then by the
  // given one. It is empty for clusters, and if there is only one group.
  std::vector<std::vector<int64_t>> confusion;
  std::string group;  // the column that makes the groups
  int groups = 0;
};

FitReport Fit(const std::string& out, const FitOptions& options, const log::Sink& on_message = {});

struct FitPixelsOptions {
  std::vector<std::string> inputs;  // as for a job
  ListingOptions listing;
  std::optional<std::string> roi;
  double resolution = 1;  // in microns
  std::optional<std::string> group;
  std::string model;
  std::optional<int> threads;
};

// The examples are cells of 4 x 4 pixels.
FitReport FitPixels(const FitPixelsOptions& options, const log::Sink& on_message = {});

struct CompareOptions {
  std::optional<std::string> pictures;  // the folder for the page
  std::optional<int> threads;
};

struct SlideComparison {
  std::string id;
  std::string error;  // If it is not empty, the slide could not be compared.
  int64_t matched = 0;
  int64_t only_a = 0;
  int64_t only_b = 0;
  int64_t split = 0;
  int64_t merged = 0;
  double f1 = 0;
  double aji = 0;
};

// The result has every slide of either run.
std::vector<SlideComparison> Compare(const std::string& out_a, const std::string& out_b, const CompareOptions& options,
                                     const log::Sink& on_message = {});

}  // namespace slidemill
