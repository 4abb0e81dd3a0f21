#include "api/evaluation.h"

#include <cmath>
#include <set>

#include "api/inputs.h"
#include "core/text.h"
#include "pipeline/plan.h"
#include "results/readers/stored_objects.h"
#include "results/summary/summary_file.h"
#include "study/evaluate/accuracy.h"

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

// Without such a column, the objects have no class.
ObjectsById ReadCentroids(const ObjectSource& source, const std::string& class_column) {
  const Schema& schema = source.schema();
  const std::optional<size_t> class_field = schema.Find(class_column);
  Selection selection = Selection::None(schema);
  for (const size_t field : {Schema::kId, Schema::kX, Schema::kY, class_field.value_or(Schema::kId)}) {
    selection.columns[field] = true;
  }
  const Batch batch = source.ReadAll(selection);
  ObjectsById objects;
  for (size_t row = 0; row < batch.size(); ++row) {
    ClassedPoint& object = objects[static_cast<uint32_t>(batch.columns[Schema::kId][row])];
    object.at = {batch.columns[Schema::kX][row], batch.columns[Schema::kY][row]};
    if (!class_field || std::isnan(batch.columns[*class_field][row])) continue;
    object.class_name = schema.fields[*class_field].classes[static_cast<size_t>(batch.columns[*class_field][row])].name;
  }
  return objects;
}

std::vector<Truth> ReadTruths(const Cohort& cohort, const Path& manifest, const std::string& class_column) {
  std::vector<Truth> truths;
  for (size_t slide = 0; slide < cohort.slides.size(); ++slide)
    truths.emplace_back(cohort, slide, manifest, class_column);
  return truths;
}

// The Dice of each class that both the pipeline and the table of regions name.
Json ToJson(const RegionAccuracy& accuracy, const std::set<std::string>& classes) {
  Json json = Json::object();
  for (const std::string& name : classes) json[name] = {{"dice", accuracy.Dice(name)}};
  return json;
}

struct ImageScores {
  Accuracy outlines;
  RegionAccuracy regions;
};

// Scores one image after another.
class Scorer {
 public:
  Scorer(const Column& column, ClassNames names)
      : class_column_(column.name), names_(std::move(names)), classes_(names_.Of(column)) {}

  const ClassAccuracy& classes() const { return classes_; }

  // Throws SlideError.
  ImageScores Add(const Truth& truth, const SlideFolder& folder) {
    const SlideRow row = LoadSummary(folder).value_or(Summary()).row;
    if (!row.HasResults()) throw SlideError("{}", row.message);
    const auto figure = [&](std::string_view name) { return row.Figure(name).value_or(kTypicalMpp); };
    const Size size{static_cast<int>(figure("width")), static_cast<int>(figure("height"))};
    const Scale scale{size, 1, row.Figure("mpp")};
    std::optional<LabelPlane> outlines = truth.ReadOutlines(scale);
    const std::optional<LabelPlane> ignored = truth.ReadIgnored(scale);
    LabelPlane found = LabelsAtLevel0(ReadWhole(*OpenLabelFile(folder.path / kLabelsName)), size,
                                      figure("analysis_mpp") / figure("mpp"));
    if (truth.HasMarks()) {
      ObjectsById objects = ReadCentroids(*OpenStoredObjects(folder), class_column_);
      const std::vector<ClassedPoint> marks = truth.Marks(outlines ? &*outlines : nullptr);
      const std::vector<uint32_t> pairs = PairMarks(marks, objects, found, kPairingMicrons / figure("mpp"));
      if (ignored) ForgetUnmarked(*ignored, pairs, objects);
      AddMarks(marks, std::move(objects), pairs);
    }
    ImageScores scores;
    if (truth.HasRegions()) scores.regions = ScoreRegions(truth.ReadRegions(scale), found, folder);
    if (!outlines) return scores;
    if (ignored) {
      LeaveOut(*ignored, *outlines);
      LeaveOut(*ignored, found);
    }
    scores.outlines = Score(*outlines, found);
    return scores;
  }

  void AddFailure(const Truth& truth) {
    const std::vector<ClassedPoint> marks = truth.MarksWithoutPlaces();
    AddMarks(marks, {}, std::vector<uint32_t>(marks.size()));
  }

 private:
  RegionAccuracy ScoreRegions(ClassImage drawn, const LabelPlane& labels, const SlideFolder& folder) const {
    for (auto& entry : drawn.names) entry.second = names_.Of(entry.second);
    ClassImage found{labels.Share()};
    for (const auto& [id, object] : ReadCentroids(*OpenStoredObjects(folder), class_column_))
      found.names[id] = names_.Of(object.class_name);
    return {drawn, found};
  }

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
    std::vector<std::string>& names = accuracy.IsKnown(name) ? known : unknown;
    if (!name.empty()) names.push_back(name);
  }
  if (known.empty() || unknown.empty()) return;
  log::Warning("marks of {} count only as found or missed, since the pipeline gives {}; --rename OLD=NEW joins them",
               Join(unknown, ", "), Join(known, ", "));
}

// An image that fails counts as zero, so that failing never improves the mean.
Json ScoreAll(const Cohort& cohort, const std::vector<Truth>& truths, const JobFolder& out, Scorer scorer,
              const std::set<std::string>& region_classes) {
  RegionAccuracy regions;
  double drawn = 0;
  double scored = 0;
  Json report{{"images", Json::array()}};
  const auto outlined = static_cast<double>(std::ranges::count_if(truths, &Truth::HasOutlines));
  if (outlined > 0) report["mean"] = ToJson(Accuracy{});
  for (size_t i = 0; i < truths.size(); ++i) {
    const std::string& id = cohort.slides[i].id;
    ImageScores scores;
    std::string failure;
    try {
      scores = scorer.Add(truths[i], out.Slide(id));
    } catch (const SlideError& error) {
      log::Error("{} counts as zero: {}", id, error.what());
      scorer.AddFailure(truths[i]);
      failure = error.what();
    }
    Json& entry = report["images"].emplace_back(Json{{"id", id}});
    if (truths[i].HasOutlines()) {
      entry.update(ToJson(scores.outlines));
      for (const auto& [key, mean] : report["mean"].items())
        mean = mean.get<double>() + entry[key].get<double>() / outlined;
    }
    if (truths[i].HasRegions()) {
      entry["regions"] = ToJson(scores.regions, region_classes);
      regions.Add(scores.regions);
      drawn += 1;
      scored += failure.empty() ? 1 : 0;
    }
    if (!failure.empty()) entry["error"] = failure;
  }
  if (std::ranges::any_of(truths, &Truth::HasMarks)) report["classes"] = ToJson(scorer.classes());
  for (const std::string& name : region_classes)
    report["regions"][name]["dice"] = scored > 0 ? regions.Dice(name) * scored / drawn : 0;
  WarnOfUnknownClasses(scorer.classes());
  return report;
}

}  // namespace

ClassNames::ClassNames(const Column& column, const std::vector<std::string>& renames,
                       const std::vector<Truth>& truths) {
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

std::string ClassNames::Of(const std::string& name) const {
  const auto found = names_.find(Lowercase(name));
  return found != names_.end() ? found->second : name;
}

std::vector<std::string> ClassNames::Of(const Column& column) const {
  std::set<std::string> names;
  for (const ObjectClass& one : column.classes) names.insert(Of(one.name));
  return {names.begin(), names.end()};
}

Evaluation::Evaluation(const JobOptions& options, const ClassOptions& classes)
    : cohort_(ListCohort(options.inputs, options.listing)),
      truths_(ReadTruths(cohort_, options.inputs[0], classes.column)),
      class_column_(ClassColumnOf(LoadPipeline(SourceOf(options)).sets[0])),
      names_(class_column_, classes.renames, truths_) {
  const std::vector<std::string> known = names_.Of(class_column_);
  std::set<std::string> drawn;
  for (const Truth& truth : truths_) {
    for (const auto& entry : truth.region_names()) drawn.insert(names_.Of(entry.second));
  }
  std::ranges::set_intersection(known, drawn, std::inserter(region_classes_, region_classes_.end()));
  if (!std::ranges::any_of(truths_, &Truth::HasRegions)) return;
  const std::string named = Join(std::vector(drawn.begin(), drawn.end()), ", ");
  if (region_classes_.empty()) {
    throw UsageError("regions.csv names the classes {}, but the pipeline gives {}; --rename OLD=NEW joins them", named,
                     known.empty() ? "none" : Join(known, ", "));
  }
  if (region_classes_.size() < known.size()) {
    log::Warning("regions.csv names the classes {}, and the pipeline gives {}; --rename OLD=NEW joins them", named,
                 Join(known, ", "));
  }
}

std::vector<std::string> Evaluation::Outputs() const {
  if (!region_classes_.empty() || std::ranges::any_of(truths_, &Truth::HasMarks)) return {"labels", "table"};
  return {"labels"};
}

Json Evaluation::Score(const std::string& out) const {
  return ScoreAll(cohort_, truths_, JobFolder{out}, Scorer(class_column_, names_), region_classes_);
}

}  // namespace slidemill
