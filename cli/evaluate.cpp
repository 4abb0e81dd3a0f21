// `slidemill evaluate`: an ordinary run that writes labels, and then their scores.
#include <cmath>

#include "api/evaluation.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "core/file.h"
#include "transport/launch.h"

namespace slidemill {
namespace {

std::string Cell(const Json& number, int width) {
  const double value = number;
  return std::isnan(value) ? fmt::format("{:>{}}", "-", width) : fmt::format("{:>{}.4f}", value, width);
}

void PrintOutlineScores(const Json& report) {
  size_t width = 4;
  for (const Json& image : report["images"]) width = std::max(width, image["id"].get<std::string>().size());
  const auto print = [&](const std::string& name, const Json& entry) {
    fmt::print("{:<{}}", name, width);
    for (const char* key : {"aji", "dice", "f1", "pq"}) fmt::print("{}", Cell(entry.value(key, Json(NAN)), 8));
    fmt::print("{}\n", entry.contains("error") ? "  failed" : "");
  };
  fmt::print("{:<{}}{:>8}{:>8}{:>8}{:>8}\n", "id", width, "AJI", "Dice", "F1", "PQ");
  for (const Json& image : report["images"]) print(image["id"], image);
  print("mean", report["mean"]);
}

void PrintClassScores(const Json& classes) {
  size_t width = 10;
  for (const auto& entry : classes["by_class"].items()) width = std::max(width, entry.key().size());
  fmt::print("{:<{}}{:>8}{:>8}{:>9}{:>13}\n", "class", width, "marked", "found", "correct", "share error");
  for (const auto& [name, entry] : classes["by_class"].items()) {
    fmt::print("{:<{}}{:>8}{}{}{}\n", name.empty() ? "(none)" : name, width, entry["marked"].get<int64_t>(),
               Cell(entry["found"], 8), Cell(entry["correct"], 9), Cell(entry["share_error"], 13));
  }
  fmt::print("found {}, balanced accuracy {}\n", Cell(classes["found"], 1), Cell(classes["balanced_accuracy"], 1));
}

void PrintRegionScores(const Json& regions) {
  size_t width = 10;
  for (const auto& entry : regions.items()) width = std::max(width, entry.key().size());
  fmt::print("{:<{}}{:>8}\n", "region", width, "Dice");
  for (const auto& [name, entry] : regions.items()) fmt::print("{:<{}}{}\n", name, width, Cell(entry["dice"], 8));
}

void PrintScores(const Json& report) {
  if (report.contains("mean")) PrintOutlineScores(report);
  if (report.contains("mean") && report.contains("classes")) fmt::print("\n");
  if (report.contains("classes")) PrintClassScores(report["classes"]);
  if (!report.contains("regions")) return;
  if (report.contains("mean") || report.contains("classes")) fmt::print("\n");
  PrintRegionScores(report["regions"]);
}

}  // namespace

int EvaluateCommand(JobOptions options, const ClassOptions& classes, bool as_json) {
  const Evaluation evaluation(options, classes);
  const ScratchFolder scratch;
  if (options.out.empty()) options.out = scratch.path.string();
  options.write = evaluation.Outputs();
  console::SetThreshold(log::Level::kWarning);
  const int exit_code = RunCommand(options, Epilogue::kNone);
  if (RankFromLauncher().value_or(0) != 0 || exit_code == kExitStopped) return exit_code;

  const Json report = evaluation.Score(options.out);
  if (as_json) {
    fmt::print("{}", Dump(report));
  } else {
    PrintScores(report);
  }
  const auto has_failed = [](const Json& image) { return image.contains("error"); };
  return std::ranges::any_of(report["images"], has_failed) ? kExitSlideFailed : kExitDone;
}

}  // namespace slidemill
