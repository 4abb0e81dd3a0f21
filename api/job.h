// Runs a pipeline on slides, into an output folder.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/log.h"
#include "core/progress.h"
#include "transport/communicator.h"

namespace slidemill {

struct ListingOptions {
  std::optional<double> mpp;  // `mpp` and `series` are for slides whose manifest gives none.
  std::optional<int> series;
  bool is_recursive = false;
  std::optional<std::string> with;  // a table that gives the slides more columns
};

// Each is the flag of `slidemill run` that has its name, and has the same default.
struct JobOptions {
  std::string pipeline;             // a built-in pipeline's name, or a YAML file
  std::vector<std::string> inputs;  // slides, folders of them, manifests, or earlier output folders
  std::string out;
  std::vector<std::string> write;
  std::vector<std::string> overrides;  // --set
  std::optional<std::string> sweep;
  std::vector<std::string> devices;
  std::optional<std::string> scheduler;
  std::optional<std::string> trace;
  std::optional<std::string> roi;
  std::optional<std::string> labels;
  std::optional<std::string> objects;
  ListingOptions listing;
  std::optional<int> tile_size;
  std::optional<int> jpeg_quality;  // Zero stands for Deflate.
  std::optional<int> threads;
  std::optional<int64_t> memory;  // in bytes
  std::optional<double> worker_timeout;
  bool skip_damaged = false;
  bool overwrite = false;
  std::vector<std::string> command;  // what run.json gives as the command line
  std::vector<std::string> report_columns;
  std::optional<std::string> corrections;
  std::optional<std::string> of;

  static constexpr int kMostThreads = 1024;
  static constexpr int kLongestTimeout = 86400;
};

// Any of them may be left empty. No two run at once, and none runs after RunJob has returned. Only `on_progress` is
// sure to run on the caller's thread, and only it may throw, which stops the job.
struct JobCallbacks {
  log::Sink on_message;
  // Called a few times a second, on rank 0.
  std::function<void(const Progress& progress, double seconds)> on_progress;
  // Any text but an empty one stops the job in good order. The same job then goes on where this one has stopped.
  std::function<std::string()> stop_reason;
};

// As much of run.json as `slidemill status` shows.
struct JobStatus {
  std::string state;  // running, done or stopped
  std::string stop_reason;
  std::string started;
  std::string pipeline_fingerprint;
  double seconds = 0;
  Progress progress;
  std::map<std::string, int> slides;  // by status
  int64_t objects = 0;
  std::string table_checksum;  // of slides.csv, once the job has written that for the last time
  std::string region_table_checksum;
};

struct JobResult {
  JobStatus status;  // On any rank but 0 it has only a state, which is "done" unless rank 0 has gone silent.
  // If they have not, a thread or a rank hangs, and waiting for the other ranks might never end.
  bool all_ranks_left = true;
};

// With a communicator, all ranks call it together. Throws UsageError, before any work and on rank 0 alone. A slide that
// fails is no error, and slides.csv tells of it. A sweep's status adds up the slides and the objects of its values.
JobResult RunJob(const JobOptions& options, const JobCallbacks& callbacks = {},
                 std::shared_ptr<Communicator> communicator = nullptr);

// The status of the job that runs or last ran in the folder. One that was killed counts as stopped. Throws UsageError.
JobStatus StatusOfJob(const std::string& out);

}  // namespace slidemill
