// `slidemill schema`: a JSON Schema of pipeline files, from the declarations, with which editors complete and check
// them.
#include <cmath>
#include "cli/commands.h"
#include "core/json.h"
#include "ops/catalog.h"
#include "pipeline/outputs.h"
#include "pipeline/plan.h"
#include "pipeline/settings.h"

namespace slidemill {
namespace {

using enum Parameter::Form;

Json Measure(const char* units) {
  return {{"type", "string"}, {"pattern", fmt::format(R"(^[-+0-9.eE]+\s*({})$)", units)}};
}

Json SchemaOf(const Parameter& parameter) {
  Json forms = Json::array();
  for (const std::string& word : parameter.words) {
    const Json plain = Json::parse(word, nullptr, false);  // as YAML reads 8 or true
    forms.push_back({{"const", plain.is_discarded() ? Json(word) : plain}});
  }
  if (std::ranges::count(std::array{kFile, kModel, kColumn, kCondition, kText, kNames}, parameter.form) > 0)
    forms.push_back({{"type", "string"}});
  if (parameter.form == kRules) forms.push_back({{"type", "object"}});
  if (parameter.form == kNumbers || parameter.form == kLengths || parameter.form == kNames)
    forms.push_back({{"type", "array"}});
  if (parameter.form == kLength || parameter.form == kLevel)
    forms.push_back(Measure("(um|µm|μm|mm)( or [0-9.]+px)?|px"));
  if (parameter.form == kArea) forms.push_back(Measure("(um|µm|μm|mm|px)(2|²)"));
  if (parameter.IsQuantity()) {
    Json& number = forms.emplace_back(Json{{"type", parameter.form == kInteger ? "integer" : "number"}});
    if (std::isfinite(parameter.least)) number["minimum"] = parameter.least;
    if (std::isfinite(parameter.most)) number["maximum"] = parameter.most;
  }
  const std::string fallback = parameter.fallback.empty() ? "" : ". Default: " + parameter.fallback;
  return {{"description", fmt::format("{}. It takes {}{}", parameter.help, DescribeValues(parameter), fallback)},
          {"anyOf", forms}};
}

Json Map(Json properties, Json required = Json::array()) {
  return {{"type", "object"},
          {"properties", std::move(properties)},
          {"required", std::move(required)},
          {"additionalProperties", false}};
}

Json Text(const char* description) { return {{"type", "string"}, {"description", description}}; }

Json Names(const char* description) {
  return {{"type", Json::array({"string", "array"})}, {"items", {{"type", "string"}}}, {"description", description}};
}

Json StepSchema() {
  Json step{{"type", "object"}, {"required", {"op"}}};
  Json& shared = step["properties"];
  for (const Operation* operation : AllOperations())
    shared["op"]["oneOf"].push_back({{"const", operation->name}, {"description", operation->summary}});
  shared["in"] = Names("slide, labels, objects, or the `out` of earlier steps. Default: the step before");
  shared["out"] = Names("A name, for later steps and for --set; a list of them for several outputs");
  for (const Parameter& parameter : PlacementParameters()) shared[parameter.name] = SchemaOf(parameter);

  Json cases = Json::array();
  for (const Operation* operation : AllOperations()) {
    Json keys = Map(Json::object());
    for (const auto& entry : shared.items()) keys["properties"][entry.key()] = true;
    for (const Parameter& parameter : operation->parameters) {
      keys["properties"][parameter.name] = SchemaOf(parameter);
      if (parameter.required) keys["required"].push_back(parameter.name);
    }
    cases.push_back(
        {{"if", {{"properties", {{"op", {{"const", operation->name}}}}}, {"required", {"op"}}}}, {"then", keys}});
  }
  step["allOf"] = cases;
  return step;
}

}  // namespace

int SchemaCommand() {
  Json keys{{"resolution",
             {{"description", "Microns per analysis pixel, such as 0.5um. Default: native"},
              {"anyOf", {Json{{"const", "native"}}, Measure("um|µm|μm")}}}}};
  for (const Parameter& parameter : TopLevelParameters()) keys[parameter.name] = SchemaOf(parameter);
  keys["composite"] = {{"type", "object"},
                       {"description", "For each channel that pictures show, a colour and perhaps a range"}};
  const Json stage = Map({{"name", Text("For messages")},
                          {"resolution", keys["resolution"]},
                          {"max_object_size", keys["max_object_size"]},
                          {"steps", {{"type", "array"}, {"items", StepSchema()}}}},
                         {"steps"});
  keys["stages"] = {{"type", "array"}, {"items", stage}};
  Json outputs{{"objects", Names("The labels that are reported and measured. Each further set has files of its own")}};
  for (const OutputKey& key : SingleOutputs()) outputs[key.name] = Text(key.description);
  keys["outputs"] = Map(outputs);
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A slidemill pipeline"}};
  schema.update(Map(keys, {"outputs"}));
  fmt::print("{}", Dump(schema, 1));
  return kExitDone;
}

}  // namespace slidemill
