// `slidemill evaluate`: an ordinary run that writes labels, and then their scores.
#include "cli/commands.h"
#include "core/log.h"
#include "core/text.h"
#include "manager/cohort.h"
#include "results/accuracy.h"
#include "results/json.h"
#include "results/summary.h"
#include "slide/label_file.h"
#include "transport/network.h"

namespace slidemill {
namespace {

void CheckAllAreLabelled(const Cohort& cohort, const std::string& manifest) {
  for (const SlideInput& slide : cohort.slides) {
    if (!slide.labels.empty()) continue;
    throw UsageError("{} names no label image for {}; evaluate needs a manifest with the columns path and labels",
                     manifest, slide.path);
  }
}

// Throws SlideError.
Accuracy ScoreSlide(const SlideFolder& folder, const Path& true_labels) {
  const SlideRow row = LoadSummary(folder).value_or(StoredSummary{}).row;
  if (!row.HasResults()) throw SlideError("{}", row.message);
  const auto figure = [&](std::string_view name) { return row.figures[IndexOfFigure(name)].value_or(1); };
  const LabelPlane truth = ReadWholeLabelFile(true_labels);
  if (truth.width() != figure("width") || truth.height() != figure("height")) {
    throw SlideError("{} has {} x {} pixels, but the image has {} x {}", true_labels.string(), truth.width(),
                     truth.height(), figure("width"), figure("height"));
  }
  const auto factor = static_cast<int>(std::lround(figure("analysis_mpp") / figure("mpp")));
  return Score(truth, ReadWholeLabelFile(folder.DataFile(Output::kLabels)), factor);
}

Json ToJson(const Accuracy& scores) {
  return {{"aji", scores.aji}, {"dice", scores.dice}, {"f1", scores.f1}, {"pq", scores.pq}};
}

void PrintTable(const Json& report) {
  size_t width = 4;
  for (const Json& image : report["images"]) width = std::max(width, image["id"].get<std::string>().size());
  const auto print = [&](const std::string& name, const Json& entry) {
    fmt::print("{:<{}}", name, width);
    for (const char* key : {"aji", "dice", "f1", "pq"}) fmt::print("{:>8.4f}", entry[key].get<double>());
    fmt::print("{}\n", entry.contains("error") ? "  failed" : "");
  };
  fmt::print("{:<{}}{:>8}{:>8}{:>8}{:>8}\n", "id", width, "AJI", "Dice", "F1", "PQ");
  for (const Json& image : report["images"]) print(image["id"], image);
  print("mean", report["mean"]);
}

// An image that fails counts as zero, so that failing never improves the mean.
int ReportScores(const Cohort& cohort, const JobFolder& out, bool as_json) {
  Json report{{"images", Json::array()}, {"mean", ToJson(Accuracy{})}};
  int exit_code = kExitDone;
  for (size_t i = 0; i < cohort.slides.size(); ++i) {
    const std::string& id = cohort.slides[i].id;
    Json& entry = report["images"].emplace_back(Json{{"id", id}});
    try {
      entry.update(ToJson(ScoreSlide(out.Slide(id), cohort.slides[i].labels)));
    } catch (const SlideError& error) {
      log::Write(log::Level::kError, fmt::format("{} counts as zero: {}", id, error.what()));
      entry.update(ToJson(Accuracy{}));
      entry["error"] = error.what();
      exit_code = kExitSlideFailed;
    }
    for (const auto& [key, mean] : report["mean"].items())
      mean = mean.get<double>() + entry[key].get<double>() / static_cast<double>(cohort.slides.size());
  }
  as_json ? fmt::print("{}", Dump(report)) : PrintTable(report);
  return exit_code;
}

}  // namespace

int EvaluateCommand(RunOptions options, bool as_json) {
  const Cohort cohort = ListCohort(options.inputs, options.mpp);
  CheckAllAreLabelled(cohort, options.inputs[0]);
  const ScratchFolder scratch;
  if (options.out.empty()) options.out = scratch.path.string();
  options.write = {"labels"};
  options.prints_outcome = false;
  log::SetThreshold(log::Level::kWarning);
  const int exit_code = RunCommand(options);
  if (RankFromLauncher().value_or(0) != 0 || exit_code == kExitStopped) return exit_code;
  return ReportScores(cohort, JobFolder{options.out}, as_json);
}

}  // namespace slidemill
