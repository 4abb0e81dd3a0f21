#include "pipeline/top_level.h"

#include "core/text.h"
#include "pipeline/settings.h"

namespace slidemill {
namespace {

Node* FindStage(Node& root, std::string_view name) {
  Node* stages = root.Find("stages");
  if (stages == nullptr) return nullptr;
  const auto found = std::ranges::find_if(stages->children, [name](const Node& stage) {
    return stage.Find("name") != nullptr && stage.Find("name")->scalar == name;
  });
  return found != stages->children.end() ? &*found : nullptr;
}

}  // namespace

std::vector<std::string> SettingKeys() {
  return {"resolution",   "resampling",    "tile_size", "max_object_size", "tissue",    "exclude_marks",
          "exclude_blur", "channel_names", "z_plane",   "time_point",      "composite", "outlines"};
}

std::vector<std::string> SetSettingKeys() { return {"resolution", "max_object_size"}; }

SetSettings ReadSetSettings(const Node& map) {
  SetSettings settings;
  if (const Node* node = map.Find("resolution"); node != nullptr && node->Scalar("resolution") != "native") {
    const Quantity length = ParseQuantity(node->scalar).value_or(Quantity{});
    if (length.unit != Unit::kMicrons || length.value < 0.01 || length.value > 1000) {
      node->Fail("resolution cannot be \"{}\"; give microns per pixel with the unit, from 0.01um to 1000um, or native",
                 node->scalar);
    }
    settings.resolution = length.value;
  }
  if (const Node* node = map.Find("max_object_size"))
    settings.max_object_size = ReadSetting(*node, ParameterNamed(node->key));
  return settings;
}

void ReadSettings(const Node& root, Pipeline& pipeline) {
  const SetSettings of_sets = ReadSetSettings(root);
  pipeline.resolution = of_sets.resolution;
  if (of_sets.max_object_size) pipeline.max_object_size = *of_sets.max_object_size;
  if (const Node* node = root.Find("tile_size")) {
    const auto size = std::get<Quantity>(ReadSetting(*node, ParameterNamed(node->key)).value);
    if (size.IsInMicrons() || size.value != static_cast<int>(size.value)) {
      node->Fail("tile_size must be a whole number of pixels");
    }
    pipeline.tile_size = static_cast<int>(size.value);
  }
  const auto says = [&root](const char* key, const char* word) {
    const Node* node = root.Find(key);
    return node != nullptr && std::get<std::string>(ReadSetting(*node, ParameterNamed(key)).value) == word;
  };
  pipeline.resamples_exactly = !says("resampling", "blocks");
  pipeline.imports_nuclei = !says("outlines", "cells");
  pipeline.find_tissue = !says("tissue", "all");
  pipeline.exclude_marks = !says("exclude_marks", "false");
  pipeline.exclude_blur = says("exclude_blur", "true");
}

void ReadChannelSettings(const Node& root, Pipeline& pipeline) {
  const auto find = [&](const char* key) {
    const Node* node = root.Find(key);
    if (node != nullptr && !pipeline.ReadsChannels())
      node->Fail("{} is for a pipeline that reads channels, such as cells-fluorescence", key);
    return node;
  };
  PlaneChoice& planes = pipeline.planes;
  if (const Node* node = find("channel_names"))
    planes.channel_names = std::get<std::string>(ReadSetting(*node, ParameterNamed(node->key)).value);
  for (const auto& [key, index] : {std::pair("z_plane", &planes.z_plane), {"time_point", &planes.time_point}}) {
    const Node* node = find(key);
    if (node == nullptr) continue;
    const Setting setting = ReadSetting(*node, ParameterNamed(key)).value;
    const auto* number = std::get_if<Quantity>(&setting);
    *index = number != nullptr ? static_cast<int>(number->value) : PlaneChoice::kAllTimePoints;
  }
  const Node* composite = find("composite");
  if (composite == nullptr) return;
  composite->ExpectMap("composite");
  for (const Node& entry : composite->children) {
    const std::string& text = entry.Scalar("a colour");
    try {
      pipeline.composite.push_back(ParseChannelDisplay(entry.key, text));
    } catch (const UsageError& error) {
      entry.Fail("{}", error.what());
    }
  }
}

std::vector<Node*> StepNodes(Node& root) {
  std::vector<Node*> steps;
  Node* stages = root.Find("stages");
  if (stages == nullptr) return steps;
  for (Node& stage : stages->children) {
    if (Node* list = stage.Find("steps")) {
      for (Node& step : list->children) steps.push_back(&step);
    }
  }
  return steps;
}

std::span<const Node> NamesIn(const Node& node) {
  return node.shape == Node::Shape::kList ? std::span(node.children) : std::span(&node, 1);
}

void ApplyOverride(const std::string& assignment, Node& root) {
  const std::string place = "--set " + assignment;
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) throw UsageError("{}: write KEY=VALUE, or STEP.parameter=VALUE", place);
  Node value = ParseYaml(assignment.substr(equals + 1), place, false);
  const std::vector<std::string_view> path = Split(Trim(std::string_view(assignment).substr(0, equals)), '.');
  value.key = path.back();
  if (path.size() == 1) {
    if (std::ranges::count(SettingKeys(), value.key) == 0) {
      value.Fail("there is no top-level key \"{}\"; {} (a step's parameter is set as STEP.parameter)", value.key,
                 Suggest(value.key, SettingKeys()));
    }
    return root.Put(value);
  }
  if (path.size() > 2) value.Fail("write STEP.parameter=VALUE, with one dot");
  std::vector<std::string> names;
  for (Node* step : StepNodes(root)) {
    const Node* out = step->Find("out");
    if (out == nullptr) continue;
    for (const Node& name : NamesIn(*out)) {
      if (name.scalar == path[0]) return step->Put(value);
      names.push_back(name.scalar);
    }
  }
  if (Node* stage = FindStage(root, path[0]); stage != nullptr && std::ranges::count(SetSettingKeys(), value.key) > 0)
    return stage->Put(value);
  if (path[0] == "outputs" && root.Find("outputs")->shape == Node::Shape::kMap) return root.Find("outputs")->Put(value);
  value.Fail("no step has \"out: {}\"; {}", path[0], Suggest(path[0], names));
}

}  // namespace slidemill
