// The commands, once their flags are parsed. Each returns the exit code, or throws UsageError.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/registration.h"
#include "api/slidemill.h"

namespace slidemill {

struct ClassOptions;

enum ExitCode : uint8_t {
  kExitDone = 0,
  kExitSlideFailed = 1,
  kExitBadUsage = 2,
  kExitStopped = 75,  // EX_TEMPFAIL: the same command resumes
};

// Parses the command line, and runs one of the others. Under a launcher, only `run` has work for the ranks beside 0.
int Dispatch(int argc, char** argv, bool is_rank_0);

// Whether a run ends with a line that sums it up.
enum class Epilogue : uint8_t { kSummary, kNone };

int RunCommand(const JobOptions& options, Epilogue epilogue = Epilogue::kSummary);
int ExportCommand(const std::string& out, const ExportOptions& options);
int SummarizeCommand(const std::string& out, const SummaryOptions& options);
int FitCommand(const std::string& out, const FitOptions& options, bool as_json);
int FitPixelsCommand(const FitPixelsOptions& options, bool as_json);
int MicroarrayCommand(const MicroarrayOptions& options);
int RegisterCommand(const RegistrationOptions& options);
int CompareCommand(const std::string& out_a, const std::string& out_b, const CompareOptions& options, bool as_json);
int ViewCommand(const std::vector<std::string>& outs, int port, bool opens_browser);
int DemoCommand(const std::string& out, const std::vector<std::string>& command);
int InspectCommand(const std::vector<std::string>& inputs, const ListingOptions& listing, bool as_json);
int PreviewCommand(const JobOptions& options, const Rect& wanted);
int EvaluateCommand(JobOptions options, const ClassOptions& classes, bool as_json);
// Returns only by throwing.
int TrainCommand(std::span<char* const> arguments);
int StatusCommand(const std::string& out);

int DevicesCommand();
int CalibrateCommand(const std::vector<std::string>& devices, std::optional<int> tile_size);

// With an empty name, they list all.
int OpsCommand(const std::string& name, bool as_markdown);
int PipelinesCommand(const std::string& name);
// Without a pipeline, the reference page of them all.
int ColumnsCommand(const JobOptions& options);
int SchemaCommand();

}  // namespace slidemill
