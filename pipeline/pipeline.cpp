#include "pipeline/pipeline.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/hash.h"
#include "ops/catalog.h"
#include "ops/models/user_model.h"
#include "pipeline/outputs.h"

namespace slidemill {
namespace {

using Json = nlohmann::ordered_json;

// As `Operation::version`, for what all pipelines share: reading, the survey and the text of the files.
constexpr int kEngineVersion = 2;

Json ToJson(const Setting& setting) {
  if (const auto* word = std::get_if<std::string>(&setting)) return *word;
  if (const auto* numbers = std::get_if<std::vector<double>>(&setting)) return *numbers;
  if (const auto* file = std::get_if<Attachment>(&setting)) return fmt::format("xxh3:{:016x}", Hash(*file->bytes));
  if (const auto* rules = std::get_if<Rules>(&setting)) return Json::object_t(rules->begin(), rules->end());
  if (const auto* lengths = std::get_if<std::vector<Quantity>>(&setting)) {
    Json list = Json::array();
    for (const Quantity& length : *lengths) list.push_back(ToString(length));
    return list;
  }
  const auto& quantity = std::get<Quantity>(setting);
  return quantity.unit == Unit::kNone ? Json(quantity.value) : Json(ToString(quantity));
}

// An operation with several outputs is followed by the steps that pick them, which hold their names. So is
// `parent` by the step that counts children.
Json ToJson(const Pipeline& pipeline, const Pipeline::Step& step) {
  Json json{{"op", step.operation->name}};
  // A step without a name can only be read by the next, as its default input.
  for (const int input : step.inputs) {
    if (!pipeline.steps[input].name.empty()) json["in"].push_back(pipeline.steps[input].name);
  }
  if (step.subset != kNoStep) json["in"] = {pipeline.slide_steps[step.subset].name};
  if (step.subset != kNoStep && pipeline.slide_steps[step.subset].name.empty()) json.erase("in");
  if (step.other) json["in"] = Json::array({(&step + 1)->other->name, step.other->name});
  for (const auto& [name, setting] : step.settings) json[name] = ToJson(setting.value);
  json.erase("files");  // A step's files may name the user's folders, and the model's hash covers them.
  if (!step.name.empty()) json["out"] = step.name;
  for (const Pipeline::Step& pick : std::span(&step + 1, step.type.outputs.size())) json["out"].push_back(pick.name);
  return json;
}

std::string NameOfSet(const Pipeline& pipeline, Pipeline::Reported set) {
  return set.subset != kNoStep ? pipeline.slide_steps[set.subset].name : pipeline.NameOf(set.labels);
}

Json OutputsToJson(const Pipeline& pipeline) {
  Json json;
  if (pipeline.objects != kNoStep) json["objects"] = pipeline.NameOfObjects();
  if (!pipeline.further_sets.empty()) json["objects"] = Json::array({json["objects"]});
  for (const Pipeline::Reported& set : pipeline.further_sets) json["objects"].push_back(NameOfSet(pipeline, set));
  for (const OutputKey& key : SingleOutputs()) {
    if (pipeline.*key.step != kNoStep) json[key.name] = pipeline.NameOf(pipeline.*key.step);
  }
  return json;
}

Json StageToJson(const std::string& name, const SetSettings& settings) {
  Json json{{"name", name}};
  if (settings.resolution) json["resolution"] = ToString({*settings.resolution, Unit::kMicrons});
  if (settings.max_object_size) json["max_object_size"] = ToJson(settings.max_object_size->value);
  return json;
}

// The composite counts only where results are made from it.
void AddChannelSettings(const Pipeline& pipeline, Json& json) {
  const auto& [channel_names, z_plane, time_point] = pipeline.planes;
  if (!channel_names.empty()) json["channel_names"] = channel_names;
  if (z_plane) json["z_plane"] = *z_plane;
  if (time_point) json["time_point"] = time_point == PlaneChoice::kAllTimePoints ? Json("all") : Json(*time_point);
  if (!pipeline.ReadsColors()) return;
  for (const ChannelDisplay& display : pipeline.composite) json["composite"][display.channel] = ToString(display);
}

bool HasSizeInMicrons(const Pipeline::Step& step) {
  return std::ranges::any_of(step.settings, [](const auto& entry) {
    const auto* quantity = std::get_if<Quantity>(&entry.second.value);
    const auto* lengths = std::get_if<std::vector<Quantity>>(&entry.second.value);
    return lengths != nullptr ? std::ranges::any_of(*lengths, &Quantity::NeedsScale)
                              : quantity != nullptr && quantity->NeedsScale();
  });
}

std::string VersionLine(std::string_view name, int version) { return fmt::format("\n{} {}", name, version); }

std::string DescribeVersions(const Pipeline::Step& step) {
  std::string lines = VersionLine(step.operation->name, step.operation->version);
  for (const Parameter& parameter : step.operation->parameters) {
    const auto setting = step.settings.find(parameter.name);
    if (parameter.built_in == nullptr || setting == step.settings.end()) continue;
    const auto* word = std::get_if<std::string>(&setting->second.value);
    if (word != nullptr) lines += fmt::format("\n{} {:016x}", *word, Hash(parameter.built_in(*word)));
  }
  return lines;
}

}  // namespace

bool Pipeline::NeedsScale() const {
  const auto* largest = std::get_if<Quantity>(&max_object_size.value);
  return resolution || (largest != nullptr && largest->NeedsScale()) || std::ranges::any_of(steps, HasSizeInMicrons) ||
         std::ranges::any_of(slide_steps, HasSizeInMicrons);
}

std::string Pipeline::NameOfObjects() const { return NameOfSet(*this, {objects, reported_subset}); }

bool Pipeline::PartsTissue() const {
  return std::ranges::count(steps, FindOperation("compartments"), &Step::operation) > 0;
}

bool Pipeline::JoinsObjects() const {
  return objects != kNoStep &&
         (std::holds_alternative<std::string>(max_object_size.value) || !steps[objects].type.classes.empty());
}

bool Pipeline::LooksAtRegions() const {
  return std::ranges::any_of(slide_steps, [](const Step& step) { return step.operation->looks_at_regions; });
}

bool Pipeline::AppliesCorrections() const {
  return std::ranges::any_of(slide_steps, [](const Step& step) { return step.operation->applies_corrections; });
}

bool Pipeline::Step::MakesEmbedding() const {
  const auto makes = settings.find("makes");
  return makes != settings.end() && std::get<std::string>(makes->second.value) == "embedding";
}

bool Pipeline::Step::ReadsChannels() const {
  return operation != nullptr && operation->reads_channels &&
         operation->reads_channels([this](const char* parameter) { return settings.contains(parameter); });
}

bool Pipeline::ReadsChannels() const { return std::ranges::any_of(steps, &Step::ReadsChannels); }

bool Pipeline::ReadsColors() const {
  const auto reads_colors = [](const Step& step) {
    return std::ranges::count(step.inputs, 0) > 0 && !step.ReadsChannels() && step.operation != &kImportLabels;
  };
  return !ReadsChannels() || image != kNoStep || std::ranges::any_of(steps, reads_colors);
}

std::optional<std::string> Pipeline::LeadingChannel() const {
  for (const Step& step : steps) {
    if (step.ReadsChannels() && step.settings.contains("name"))
      return std::get<std::string>(step.settings.at("name").value);
  }
  return std::nullopt;
}

std::string Pipeline::ExpectedStain() const {
  if (LeadingChannel()) return "fluorescence";
  for (const Step& step : steps) {
    const auto stains = step.settings.find("stains");
    const auto* word = stains != step.settings.end() ? std::get_if<std::string>(&stains->second.value) : nullptr;
    if (word != nullptr && (*word == "he" || *word == "hdab")) return *word;
  }
  return {};
}

bool Pipeline::Embeds() const { return objects != kNoStep && steps[objects].MakesEmbedding(); }

std::vector<std::shared_ptr<UserModel>> Pipeline::UsersModels() const {
  std::vector<std::shared_ptr<UserModel>> models;
  for (const Step& step : steps) {
    for (const auto& [parameter, setting] : step.settings) {
      const auto* file = std::get_if<Attachment>(&setting.value);
      if (file != nullptr && file->model) models.push_back(file->model);
    }
  }
  return models;
}

bool Pipeline::RunsUsersCode() const {
  return std::ranges::any_of(UsersModels(), [](const auto& model) { return model->kind() == "python"; });
}

std::string Pipeline::NameOf(int step) const {
  return steps[step].name.empty() ? steps[step].operation->name : steps[step].name;
}

std::string DescribeAsJson(const PipelineFile& file) {
  const Pipeline& pipeline = file.whole;
  Json json{{"resolution", pipeline.resolution ? ToString({*pipeline.resolution, Unit::kMicrons}) : "native"},
            {"max_object_size", ToJson(pipeline.max_object_size.value)},
            {"tissue", pipeline.find_tissue ? "auto" : "all"},
            {"exclude_marks", pipeline.exclude_marks}};
  json["resampling"] = pipeline.resamples_exactly ? "exact" : "blocks";
  if (pipeline.exclude_blur) json["exclude_blur"] = true;
  if (!pipeline.imports_nuclei) json["outlines"] = "cells";
  AddChannelSettings(pipeline, json);
  for (size_t i = 0; i < pipeline.stages.size(); ++i)
    json["stages"].push_back(StageToJson(pipeline.stages[i], pipeline.stage_settings[i]));
  for (const Pipeline::Step& step : std::span(pipeline.steps).subspan(pipeline.labels == kNoStep ? 1 : 2)) {
    if (step.operation != &kPickOutput) json["stages"][step.stage]["steps"].push_back(ToJson(pipeline, step));
  }
  for (const Pipeline::Step& step : pipeline.slide_steps) {
    if (step.operation != &kCountChildren) json["stages"][step.stage]["steps"].push_back(ToJson(pipeline, step));
  }
  json["outputs"] = OutputsToJson(pipeline);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string FingerprintOf(const PipelineFile& file) {
  const Pipeline& pipeline = file.whole;
  std::string text = DescribeAsJson(file) + VersionLine("engine", kEngineVersion);
  if (pipeline.objects != kNoStep) text += VersionLine(kOwnObjects.name, kOwnObjects.version);
  for (const Pipeline::Step& step : std::span(pipeline.steps).subspan(1)) text += DescribeVersions(step);
  for (const Pipeline::Step& step : pipeline.slide_steps) text += DescribeVersions(step);
  return fmt::format("{:016x}", Hash(text));
}

}  // namespace slidemill
