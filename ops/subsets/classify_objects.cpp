#include <cmath>

#include "core/error.h"
#include "core/file.h"
#include "core/parallel.h"
#include "objects/classes.h"
#include "objects/classifier.h"
#include "objects/condition.h"
#include "objects/feature_table.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

Classifier ClassifierOf(const Signature& step) try {
  Classifier model = Classifier::Decode(*step.args.File("model")->bytes);
  if (model.resolution) throw UsageError("it is for pixels; use it with classify_pixels");
  return model;
} catch (const UsageError& error) {
  throw UsageError("the model {} cannot be used: {}", step.args.File("model")->path, error.what());
}

std::vector<Condition> ConditionsOfRules(const Signature& step) {
  std::vector<Condition> conditions;
  for (const auto& [name, text] : step.args.RulesIn("rules"))
    conditions.emplace_back(text, *step.schema, step.is_dry_run);
  return conditions;
}

Type CheckRulesOrModel(const Signature& step) {
  if (step.args.Has("rules") == step.args.Has("model"))
    throw UsageError("give either rules or a model, as with --set {}.model=FILE",
                     step.name.empty() ? "STEP" : step.name);
  if (step.args.Has("otherwise") && step.args.Has("model")) throw UsageError("otherwise goes with rules");
  return {Kind::kFeatures};
}

std::vector<std::string> NamesOfRules(const Arguments& args) {
  std::vector<std::string> names;
  for (const auto& [name, text] : args.RulesIn("rules")) names.push_back(name);
  if (args.Has("otherwise") && std::ranges::count(names, args.Word("otherwise")) == 0)
    names.push_back(args.Word("otherwise"));
  return names;
}

std::vector<Column> ColumnsOfClasses(const Signature& step) {
  const std::string name = step.name.empty() ? "object_class" : step.name;
  Column column{.name = name, .definition = "The object's class. The column is named by the step's `out`"};
  if (step.args.Has("rules")) column.classes = WithColors(NamesOfRules(step.args));
  if (!step.args.Has("model")) return {column};
  const Classifier model = ClassifierOf(step);
  column.classes = model.classes;
  if (!model.centres.empty()) return {column};
  return {column, {.name = name + "_probability", .definition = "How sure the model is of that class, up to 1"}};
}

std::vector<size_t> FieldsForClasses(const Signature& step) {
  std::vector<size_t> fields;
  if (step.args.Has("rules")) {
    for (const Condition& condition : ConditionsOfRules(step))
      std::ranges::copy(condition.fields(), std::back_inserter(fields));
    return fields;
  }
  return FeatureTable::FieldsOf(ClassifierOf(step).features, *step.schema);
}

SlideResult ClassifyByRules(const SlideCall& call) {
  const std::vector<Condition> conditions = ConditionsOfRules(call);
  const std::vector<std::string> names = NamesOfRules(call.args);
  double otherwise = kUndefined;
  if (call.args.Has("otherwise"))
    otherwise = static_cast<double>(std::ranges::find(names, call.args.Word("otherwise")) - names.begin());
  const auto class_of = [&](size_t row) {
    for (size_t rule = 0; rule < conditions.size(); ++rule) {
      const double truth = conditions[rule].At(call.objects, row);
      if (truth != 0) return truth == 1 ? static_cast<double>(rule) : kUndefined;
    }
    return otherwise;
  };
  SlideResult result;
  result.columns.resize(1);
  for (size_t row = 0; row < call.objects.size(); ++row) result.columns[0].push_back(class_of(row));
  for (const Condition& condition : conditions) {
    if (!condition.warning().empty()) result.warning = condition.warning();
  }
  return result;
}

// A warning if one of the model's features has another zero here, else an empty text.
std::string DescribeOtherFeatures(const Classifier& model, const SlideCall& call) {
  for (const std::string& name : model.features) {
    const bool is_over_glass = call.schema->fields[call.schema->Find(name).value_or(Schema::kId)].is_over_glass;
    if (is_over_glass == (std::ranges::count(model.over_glass, name) > 0)) continue;
    return fmt::format(
        "the model {} was fitted on other stain features: {} is {}relative to the slide's glass here, so the classes "
        "may be wrong; fit it again on these results",
        Path(call.args.File("model")->path).filename().string(), name, is_over_glass ? "now " : "not ");
  }
  return {};
}

SlideResult ClassifyByModel(const SlideCall& call) {
  const Classifier model = ClassifierOf(call);
  const FeatureTable table(model.features, *call.schema, call.objects);
  SlideResult result{std::vector(2, std::vector(call.objects.size(), kUndefined))};
  ParallelFor(static_cast<int>(call.objects.size()), 1024, [&](size_t first, size_t last) {
    std::vector<float> values(model.features.size());
    for (size_t row = first; row < last; ++row) {
      if (!table.Read(row, values)) continue;
      const auto [index, probability] = model.Classify(values);
      result.columns[0][row] = index;
      result.columns[1][row] = probability;
    }
  });
  if (!model.centres.empty()) result.columns.pop_back();
  result.warning = DescribeOtherFeatures(model, call);
  return result;
}

}  // namespace

extern const Operation kClassifyObjects{
    .name = "classify_objects",
    .summary =
        "Gives each object a class from its columns, which becomes its class in QuPath. An object whose class "
        "depends on an undefined value gets none",
    .inputs = {{"objects", Kind::kObjects}},
    .parameters = {RulesForClasses("rules", "An object gets the first class whose condition it meets").Optional(),
                   NameOfClass("otherwise", "The class of an object that meets no rule").Optional(),
                   File("model", "From `slidemill fit`, in place of rules").Optional()},
    .output = CheckRulesOrModel,
    .columns = ColumnsOfClasses,
    .on_slide =
        [](const SlideCall& call) { return call.args.Has("rules") ? ClassifyByRules(call) : ClassifyByModel(call); },
    .reads = FieldsForClasses,
};

}  // namespace slidemill
