// `slidemill evaluate`: an ordinary run that writes labels, and then their scores.
#include <cmath>
#include <set>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/truth.h"
#include "core/log.h"
#include "core/text.h"
#include "pipeline/plan.h"
#include "results/accuracy.h"
#include "results/json.h"
#include "results/summary.h"
#include "transport/network.h"

namespace slidemill {
namespace {

constexpr double kPairingMicrons = 4;
constexpr double kTypicalMpp = 0.5;

Json ToJson(const Accuracy& scores) {
  return {{"aji", scores.aji}, {"dice", scores.dice}, {"f1", scores.f1}, {"pq", scores.pq}};
}

// The column that gives an object its class in QuPath. It has no name if there is none.
Column ClassColumnOf(const Pipeline& pipeline) {
  const std::vector<Column> columns = MakePlan(pipeline, NominalScale(pipeline)).columns;
  const auto found = std::ranges::find_if(columns, [](const Column& column) { return !column.classes.empty(); });
  return found != columns.end() ? *found : Column();
}

// Gives the marks' classes and the pipeline's one set of names. Case makes no difference to those that it knows.
class ClassNames {
 public:
  ClassNames(const Column& column, const std::vector<std::string>& renames, const std::vector<Truth>& truths) {
    for (const ObjectClass& one : column.classes) names_[Lowercase(one.name)] = one.name;
    if (std::ranges::any_of(truths, [](const Truth& truth) { return truth.HasClass("positive"); })) {
      for (const char* grade : {"1+", "2+", "3+"}) names_[grade] = "positive";
      names_.try_emplace("positive", "positive");
    }
    for (const std::string& rename : renames) {
      const std::vector<std::string_view> sides = Split(rename, '=');
      if (sides.size() != 2) throw UsageError("--rename cannot be \"{}\"; write OLD=NEW", rename);
      names_[Lowercase(Trim(sides[0]))] = Trim(sides[1]);
    }
  }

  std::string Of(const std::string& name) const {
    const auto found = names_.find(Lowercase(name));
    return found != names_.end() ? found->second : name;
  }

  std::vector<std::string> Of(const Column& column) const {
    std::set<std::string> names;
    for (const ObjectClass& one : column.classes) names.insert(Of(one.name));
    return {names.begin(), names.end()};
  }

 private:
  std::map<std::string, std::string> names_;
};

// Scores one image after another.
class Scorer {
 public:
  Scorer(const Column& column, ClassNames names)
      : class_column_(column.name), names_(std::move(names)), classes_(names_.Of(column)) {}

  const ClassAccuracy& classes() const { return classes_; }

  // Throws SlideError.
  Accuracy Add(const Truth& truth, const SlideFolder& folder) {
    const SlideRow row = LoadSummary(folder).value_or(StoredSummary{}).row;
    if (!row.HasResults()) throw SlideError("{}", row.message);
    const auto figure = [&](std::string_view name) { return row.figures[IndexOfFigure(name)].value_or(kTypicalMpp); };
    const Size size{static_cast<int>(figure("width")), static_cast<int>(figure("height"))};
    const Scale scale{size, 1, row.figures[IndexOfFigure("mpp")]};
    std::optional<LabelPlane> outlines = truth.ReadOutlines(scale);
    const std::optional<LabelPlane> ignored = truth.ReadIgnored(scale);
    LabelPlane found = LabelsAtLevel0(ReadWhole(*OpenLabelFile(folder.DataFile(Output::kLabels))), size,
                                      figure("analysis_mpp") / figure("mpp"));
    if (truth.HasMarks()) {
      ObjectsById objects = ReadObjects(folder.DataFile(Output::kTable), class_column_);
      const std::vector<ClassedPoint> marks = truth.Marks(outlines ? &*outlines : nullptr);
      const std::vector<uint32_t> pairs = PairMarks(marks, objects, found, kPairingMicrons / figure("mpp"));
      if (ignored) ForgetUnmarked(*ignored, pairs, objects);
      AddMarks(marks, std::move(objects), pairs);
    }
    if (!outlines) return {};
    if (ignored) {
      LeaveOut(*ignored, *outlines);
      LeaveOut(*ignored, found);
    }
    return Score(*outlines, found);
  }

  void AddFailure(const Truth& truth) {
    const std::vector<ClassedPoint> marks = truth.MarksWithoutPlaces();
    AddMarks(marks, {}, std::vector<uint32_t>(marks.size()));
  }

 private:
  // An object where nothing is known counts only if it has a mark.
  static void ForgetUnmarked(const LabelPlane& ignored, const std::vector<uint32_t>& pairs, ObjectsById& objects) {
    const std::set<uint32_t> paired(pairs.begin(), pairs.end());
    std::erase_if(objects, [&](const auto& entry) {
      const auto [x, y] = entry.second.at;
      return !paired.contains(entry.first) &&
             ignored.ClampedRow(static_cast<int>(y))[std::min(static_cast<int>(x), ignored.width() - 1)] != 0;
    });
  }

  void AddMarks(std::vector<ClassedPoint> marks, ObjectsById objects, const std::vector<uint32_t>& pairs) {
    for (ClassedPoint& mark : marks) mark.class_name = names_.Of(mark.class_name);
    for (auto& entry : objects) entry.second.class_name = names_.Of(entry.second.class_name);
    classes_.Add(marks, objects, pairs);
  }

  std::string class_column_;
  ClassNames names_;
  ClassAccuracy classes_;
};

Json ToJson(const ClassAccuracy& accuracy) {
  Json json{{"found", accuracy.FoundShare()},
            {"balanced_accuracy", accuracy.BalancedAccuracy()},
            {"by_class", Json::object()}};
  for (const auto& [name, counts] : accuracy.classes()) {
    json["by_class"][name] = {{"marked", counts.marked},
                              {"found", static_cast<double>(counts.found) / static_cast<double>(counts.marked)},
                              {"correct", accuracy.CorrectShare(name)},
                              {"share_error", accuracy.ShareError(name)},
                              {"taken_for", counts.taken_for}};
  }
  return json;
}

void WarnOfUnknownClasses(const ClassAccuracy& accuracy) {
  std::vector<std::string> known;
  std::vector<std::string> unknown;
  for (const auto& [name, counts] : accuracy.classes()) {
    if (!name.empty()) (accuracy.IsKnown(name) ? known : unknown).push_back(name);
  }
  if (known.empty() || unknown.empty()) return;
  log::Warning("marks of {} count only as found or missed, since the pipeline gives {}; --rename OLD=NEW joins them",
               Join(unknown, ", "), Join(known, ", "));
}

// An image that fails counts as zero, so that failing never improves the mean.
Json ScoreAll(const Cohort& cohort, const std::vector<Truth>& truths, const JobFolder& out, Scorer scorer) {
  Json report{{"images", Json::array()}};
  const auto outlined = static_cast<double>(std::ranges::count_if(truths, &Truth::HasOutlines));
  if (outlined > 0) report["mean"] = ToJson(Accuracy{});
  for (size_t i = 0; i < truths.size(); ++i) {
    const std::string& id = cohort.slides[i].id;
    Accuracy scores;
    std::string failure;
    try {
      scores = scorer.Add(truths[i], out.Slide(id));
    } catch (const SlideError& error) {
      log::Write(log::Level::kError, fmt::format("{} counts as zero: {}", id, error.what()));
      scorer.AddFailure(truths[i]);
      failure = error.what();
    }
    Json& entry = report["images"].emplace_back(Json{{"id", id}});
    if (truths[i].HasOutlines()) {
      entry.update(ToJson(scores));
      for (const auto& [key, mean] : report["mean"].items())
        mean = mean.get<double>() + entry[key].get<double>() / outlined;
    }
    if (!failure.empty()) entry["error"] = failure;
  }
  if (std::ranges::any_of(truths, &Truth::HasMarks)) report["classes"] = ToJson(scorer.classes());
  WarnOfUnknownClasses(scorer.classes());
  return report;
}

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

void PrintScores(const Json& report) {
  if (report.contains("mean")) PrintOutlineScores(report);
  if (report.contains("mean") && report.contains("classes")) fmt::print("\n");
  if (report.contains("classes")) PrintClassScores(report["classes"]);
}

}  // namespace

int EvaluateCommand(RunOptions options, const ClassOptions& classes, bool as_json) {
  const Cohort cohort = ListCohort(options.inputs, options.listing);
  std::vector<Truth> truths;
  for (size_t i = 0; i < cohort.slides.size(); ++i) truths.emplace_back(cohort, i, options.inputs[0], classes.column);
  const Column column = ClassColumnOf(LoadPipeline(SourceOf(options)));
  Scorer scorer(column, {column, classes.renames, truths});

  const ScratchFolder scratch;
  if (options.out.empty()) options.out = scratch.path.string();
  options.write = {"labels"};
  if (std::ranges::any_of(truths, &Truth::HasMarks)) options.write.emplace_back("table");
  options.prints_outcome = false;
  log::SetThreshold(log::Level::kWarning);
  const int exit_code = RunCommand(options);
  if (RankFromLauncher().value_or(0) != 0 || exit_code == kExitStopped) return exit_code;

  const Json report = ScoreAll(cohort, truths, JobFolder{options.out}, std::move(scorer));
  if (as_json) {
    fmt::print("{}", Dump(report));
  } else {
    PrintScores(report);
  }
  const auto has_failed = [](const Json& image) { return image.contains("error"); };
  return std::ranges::any_of(report["images"], has_failed) ? kExitSlideFailed : kExitDone;
}

}  // namespace slidemill
