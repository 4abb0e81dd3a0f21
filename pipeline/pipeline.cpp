#include "pipeline/pipeline.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/hash.h"

namespace slidemill {
namespace {

using Json = nlohmann::ordered_json;

Json ToJson(const Setting& setting) {
  if (const auto* word = std::get_if<std::string>(&setting)) return *word;
  if (const auto* numbers = std::get_if<std::vector<double>>(&setting)) return *numbers;
  if (const auto* file = std::get_if<Attachment>(&setting)) return fmt::format("xxh3:{:016x}", Hash(*file->bytes));
  const auto& quantity = std::get<Quantity>(setting);
  return quantity.unit == Unit::kNone ? Json(quantity.value) : Json(ToString(quantity));
}

Json ToJson(const Pipeline& pipeline, const Pipeline::Step& step) {
  Json json{{"op", step.operation->name}};
  // A step without a name can only be read by the next, as its default input.
  for (const int input : step.inputs) {
    if (!pipeline.steps[input].name.empty()) json["in"].push_back(pipeline.steps[input].name);
  }
  for (const auto& [name, setting] : step.settings) json[name] = ToJson(setting.value);
  if (!step.name.empty()) json["out"] = step.name;
  return json;
}

}  // namespace

bool Pipeline::NeedsScale() const {
  if (resolution || max_object_size.value.NeedsScale()) return true;
  for (const Step& step : steps) {
    for (const auto& [key, setting] : step.settings) {
      const auto* quantity = std::get_if<Quantity>(&setting.value);
      if (quantity != nullptr && quantity->NeedsScale()) return true;
    }
  }
  return false;
}

std::string Pipeline::NameOf(int step) const {
  return steps[step].name.empty() ? steps[step].operation->name : steps[step].name;
}

std::string DescribeAsJson(const Pipeline& pipeline) {
  Json json{{"resolution", pipeline.resolution ? ToString({*pipeline.resolution, Unit::kMicrons}) : "native"},
            {"max_object_size", ToString(pipeline.max_object_size.value)},
            {"tissue", pipeline.find_tissue ? "auto" : "all"},
            {"exclude_marks", pipeline.exclude_marks}};
  for (const std::string& stage : pipeline.stages) json["stages"].push_back({{"name", stage}});
  for (const Pipeline::Step& step : std::span(pipeline.steps).subspan(pipeline.labels == kNoStep ? 1 : 2)) {
    json["stages"][step.stage]["steps"].push_back(ToJson(pipeline, step));
  }
  if (pipeline.objects != kNoStep) json["outputs"]["objects"] = pipeline.NameOf(pipeline.objects);
  if (pipeline.image != kNoStep) json["outputs"]["image"] = pipeline.NameOf(pipeline.image);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string FingerprintOf(const Pipeline& pipeline) { return fmt::format("{:016x}", Hash(DescribeAsJson(pipeline))); }

}  // namespace slidemill
