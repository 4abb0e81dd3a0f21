// The commands, once their flags are parsed. Each returns the exit code, or throws UsageError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/geometry.h"
#include "manager/cohort.h"

namespace slidemill {

enum ExitCode : uint8_t {
  kExitDone = 0,
  kExitSlideFailed = 1,
  kExitBadUsage = 2,
  kExitStopped = 75,  // EX_TEMPFAIL: the same command resumes
};

struct RunOptions {
  std::vector<std::string> command;  // as typed, for run.json
  std::string pipeline;
  std::vector<std::string> inputs;
  std::string out;
  std::vector<std::string> write;
  std::vector<std::string> overrides;
  std::vector<std::string> devices;
  std::optional<std::string> scheduler;
  std::optional<std::string> trace;
  std::optional<std::string> roi;
  std::optional<std::string> labels;
  ListingOptions listing;
  std::optional<int> tile_size;
  std::optional<int> jpeg_quality;  // zero for Deflate
  std::optional<int> threads;
  std::optional<int64_t> memory;
  std::optional<double> worker_timeout;
  bool skip_damaged = false;
  bool overwrite = false;
  bool prints_outcome = true;
};

// How `evaluate` reads the classes of marked nuclei.
struct ClassOptions {
  std::string column = "class";
  std::vector<std::string> renames;  // OLD=NEW
};

int RunCommand(const RunOptions& options);
int DemoCommand(const std::string& out, const std::vector<std::string>& command);
int InspectCommand(const std::vector<std::string>& inputs, const ListingOptions& listing, bool as_json);
int PreviewCommand(const RunOptions& options, const Rect& wanted);
int EvaluateCommand(RunOptions options, const ClassOptions& classes, bool as_json);
int StatusCommand(const std::string& out);

int DevicesCommand();
int CalibrateCommand(const std::vector<std::string>& devices, std::optional<int> tile_size);

// With an empty name, they list all.
int OpsCommand(const std::string& name, bool as_markdown);
int PipelinesCommand(const std::string& name);
// Without a pipeline, the reference page of them all.
int ColumnsCommand(const RunOptions& options);
int SchemaCommand();

}  // namespace slidemill
