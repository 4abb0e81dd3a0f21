// Reads a pipeline file: its keys, its overrides, and the names and types of its steps.
#include <set>

#include "core/file.h"
#include "core/text.h"
#include "ops/catalog.h"
#include "ops/models/user_model.h"
#include "pipeline/document.h"
#include "pipeline/pipeline.h"
#include "pipeline/plan.h"
#include "pipeline/settings.h"
#include "pipeline/slide_pass.h"
#include "pipeline/table.h"

namespace slidemill {
namespace {

constexpr size_t kMostSteps = 256;
constexpr size_t kLargestAttachment = 16 << 20;

std::vector<std::string> SettingKeys() {
  return {"resolution",   "resampling",    "tile_size", "max_object_size", "tissue",   "exclude_marks",
          "exclude_blur", "channel_names", "z_plane",   "time_point",      "composite"};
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

// `in` and `out` take one name, or a list of them.
std::span<const Node> NamesIn(const Node& node) {
  return node.shape == Node::Shape::kList ? std::span(node.children) : std::span(&node, 1);
}

// An override edits the tree, so that it is checked like anything that the file says.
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
  if (path[0] == "outputs" && root.Find("outputs")->shape == Node::Shape::kMap) return root.Find("outputs")->Put(value);
  value.Fail("no step has \"out: {}\"; {}", path[0], Suggest(path[0], names));
}

// Whether the pipeline reads something of that name which none of its steps makes.
bool Imports(Node& root, std::string_view wanted) {
  const auto has_name = [&](const Node& name) { return name.scalar == wanted; };
  const auto names_it = [&](const Node* node) {
    return node != nullptr && (has_name(*node) || std::ranges::any_of(node->children, has_name));
  };
  const auto any_step_has = [&](const char* key) {
    return std::ranges::any_of(StepNodes(root), [&](Node* step) { return names_it(step->Find(key)); });
  };
  return !any_step_has("out") && (any_step_has("in") || names_it(root.Find("outputs")));
}

// `labels` and `objects` are two names for what the user imports. This gives those that the pipeline uses so.
std::vector<std::string> NamesOfImport(Node& root) {
  std::vector<std::string> names{"labels", "objects"};
  std::erase_if(names, [&](const std::string& name) { return !Imports(root, name); });
  return names;
}

bool IsIdentifier(const std::string& name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; };
  const auto is_later = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '-'; };
  return is_letter(name[0]) && std::ranges::all_of(name, is_later);
}

// The operation that turns what a step was given into what it wants.
std::string HintAtConversion(Kind given, Kind wanted) {
  if (given == Kind::kRgb && Includes(wanted, Kind::kGray)) return "; put grayscale or channel before it";
  if (given == Kind::kMaps && Includes(wanted, Kind::kGray)) return "; put channel before it";
  if (wanted == Kind::kMaps) return "; give the network a model that was trained with classes";
  if (Includes(Kind::kGray, given) && Includes(wanted, Kind::kMask)) return "; put threshold before it";
  if (given == Kind::kMask && Includes(wanted, Kind::kLabels | Kind::kObjects)) return "; put label before it";
  return "; name another step";
}

Placement ReadPlacement(const Node& step) {
  Placement placement;
  if (const Node* node = step.Find("device")) {
    placement.device = std::get<std::string>(ReadSetting(*node, ParameterNamed(node->key)).value);
  }
  if (const Node* node = step.Find("speedup")) {
    placement.speedup = std::get<Quantity>(ReadSetting(*node, ParameterNamed(node->key)).value).value;
  }
  return placement;
}

class Loader {
 public:
  Loader(const PipelineSource& source, std::vector<std::string> names_of_import)
      : source_(source), names_of_import_(std::move(names_of_import)) {
    const std::string& name = source.name;
    pipeline_.name = pipeline_.max_object_size.place = name;
    pipeline_.steps.push_back({.name = "slide", .place = name});
    if (names_of_import_.empty()) return;
    pipeline_.labels = 1;
    pipeline_.steps.push_back({.operation = &kImportLabels,
                               .name = names_of_import_[0],
                               .place = name,
                               .inputs = {0},
                               .type = {Kind::kLabels},
                               .placement = {"cpu"}});
  }

  Pipeline Load(const Node& root) {
    ReadSettings(root);
    if (const Node* stages = root.Find("stages")) {
      for (const Node& stage : stages->Items("stages")) ReadStage(stage);
    }
    ReadOutputs(*root.Find("outputs"));
    ReadChannelSettings(root);
    WarnOfUnusedSteps();
    return std::move(pipeline_);
  }

 private:
  using Step = Pipeline::Step;

  void ReadSettings(const Node& root) {
    if (const Node* node = root.Find("resolution"); node != nullptr && node->Scalar("resolution") != "native") {
      const Quantity length = ParseQuantity(node->scalar).value_or(Quantity{});
      if (length.unit != Unit::kMicrons || length.value < 0.01 || length.value > 1000) {
        node->Fail(
            "resolution cannot be \"{}\"; give microns per pixel with the unit, from 0.01um to 1000um, or native",
            node->scalar);
      }
      pipeline_.resolution = length.value;
    }
    if (const Node* node = root.Find("tile_size")) {
      const auto size = std::get<Quantity>(ReadSetting(*node, ParameterNamed(node->key)).value);
      if (size.NeedsScale() || size.value != static_cast<int>(size.value)) {
        node->Fail("tile_size must be a whole number of pixels");
      }
      pipeline_.tile_size = static_cast<int>(size.value);
    }
    if (const Node* node = root.Find("max_object_size")) {
      pipeline_.max_object_size = {std::get<Quantity>(ReadSetting(*node, ParameterNamed(node->key)).value),
                                   node->place};
    }
    const auto says = [&root](const char* key, const char* word) {
      const Node* node = root.Find(key);
      return node != nullptr && std::get<std::string>(ReadSetting(*node, ParameterNamed(key)).value) == word;
    };
    pipeline_.resamples_exactly = says("resampling", "exact");
    pipeline_.find_tissue = !says("tissue", "all");
    pipeline_.exclude_marks = !says("exclude_marks", "false");
    pipeline_.exclude_blur = says("exclude_blur", "true");
  }

  void ReadChannelSettings(const Node& root) {
    const auto find = [&](const char* key) {
      const Node* node = root.Find(key);
      if (node != nullptr && !pipeline_.ReadsChannels())
        node->Fail("{} is for a pipeline that reads channels, such as cells-fluorescence", key);
      return node;
    };
    PlaneChoice& planes = pipeline_.planes;
    if (const Node* node = find("channel_names"))
      planes.channel_names = std::get<std::string>(ReadSetting(*node, ParameterNamed(node->key)).value);
    for (const auto& [key, index] : {std::pair("z_plane", &planes.z_plane), {"time_point", &planes.time_point}}) {
      if (const Node* node = find(key))
        *index = static_cast<int>(std::get<Quantity>(ReadSetting(*node, ParameterNamed(key)).value).value);
    }
    const Node* composite = find("composite");
    if (composite == nullptr) return;
    composite->ExpectMap("composite");
    for (const Node& entry : composite->children) {
      const std::string& text = entry.Scalar("a colour");
      try {
        pipeline_.composite.push_back(ParseChannelDisplay(entry.key, text));
      } catch (const UsageError& error) {
        entry.Fail("{}", error.what());
      }
    }
  }

  void ReadStage(const Node& stage) {
    stage.ExpectKeys("a stage", {"name", "steps"});
    const Node* name = stage.Find("name");
    pipeline_.stages.push_back(name != nullptr ? name->Scalar("name")
                                               : fmt::format("stage{}", pipeline_.stages.size() + 1));
    for (const Node& step : stage.Require("a stage", "steps").Items("steps")) ReadStep(step);
  }

  void ReadStep(const Node& node) {
    if (pipeline_.steps.size() + pipeline_.slide_steps.size() > kMostSteps)
      node.Fail("the pipeline exceeds the limit of {} steps", kMostSteps);
    const Node& op = node.Require("a step", "op");
    Step step{.operation = FindOperation(op.Scalar("op")),
              .place = node.place,
              .stage = static_cast<int>(pipeline_.stages.size()) - 1};
    if (step.operation == nullptr) {
      op.Fail("there is no operation \"{}\"; {}", op.scalar, Suggest(op.scalar, OperationNames()));
    }
    ReadInputs(node, step);
    ReadParameters(node, step);
    step.placement = ReadPlacement(node);
    if ((!step.operation->on_device || step.ReadsChannels()) && !step.placement.device.empty() &&
        step.placement.device != "cpu") {
      node.Fail("{} runs only on the CPU; remove its `device`", op.scalar);
    }
    const Signature signature = Bind(pipeline_, step, NominalScale(pipeline_));
    step.type = OutputType(step, signature);
    const std::string warning = step.operation->warning ? step.operation->warning(signature) : "";
    if (!warning.empty()) pipeline_.warnings.push_back(fmt::format("{}: {}: {}", node.place, op.scalar, warning));
    if (step.type.kind == Kind::kSeveral) return AddWithSeveralOutputs(node, step);
    if (const Node* out = node.Find("out")) step.name = ReadName(*out);
    Add(std::move(step));
  }

  std::string ReadName(const Node& out) const {
    const std::string& name = out.Scalar("out");
    if (!IsIdentifier(name)) {
      out.Fail("\"{}\" cannot be a name; begin with a letter, and use letters, digits and _", name);
    }
    if (std::ranges::count(pipeline_.steps, name, &Step::name) > 0 ||
        std::ranges::count(pipeline_.slide_steps, name, &Step::name) > 0) {
      out.Fail("the name \"{}\" is taken; choose another", name);
    }
    return name;
  }

  void Add(Step step) {
    const auto is_hot_spot = [](const Step& one) { return one.operation->name == "hotspot"; };
    if (is_hot_spot(step) && std::ranges::any_of(pipeline_.slide_steps, is_hot_spot)) {
      throw UsageError("{}: a pipeline can have one hot spot; find another in a second run", step.place);
    }
    if (step.operation->on_slide) return pipeline_.slide_steps.push_back(std::move(step));
    if (!pipeline_.slide_steps.empty()) {
      throw UsageError("{}: {} works on pixels, so it must come before {}, which works on the whole slide's objects",
                       step.place, step.operation->name, pipeline_.slide_steps[0].operation->name);
    }
    pipeline_.steps.push_back(std::move(step));
  }

  // Each output becomes a step of its own, so the rest of the engine knows only steps with one result.
  void AddWithSeveralOutputs(const Node& node, const Step& step) {
    const Node* out = node.Find("out");
    const std::vector<Type>& types = step.type.outputs;
    if (out == nullptr || NamesIn(*out).size() != types.size()) {
      node.Fail("{0} has {1} outputs; give \"out:\" a list of {1} names", step.operation->name, types.size());
    }
    const int source = static_cast<int>(pipeline_.steps.size());
    Add(step);
    for (size_t i = 0; i < types.size(); ++i) {
      Add({.operation = &kPickOutput,
           .name = ReadName(NamesIn(*out)[i]),
           .place = step.place,
           .settings = {{"output", {Quantity{static_cast<double>(i)}, step.place}}},
           .inputs = {source},
           .type = types[i],
           .stage = step.stage});
    }
  }

  // The labels that a step has made or measured, or whose ring it has.
  int ObjectsBehind(int step) const {
    while (Includes(Kind::kFeatures | Kind::kObjects, pipeline_.steps[step].type.kind))
      step = pipeline_.steps[step].inputs[0];
    return step;
  }

  const Step* FindSlideStep(const Node& name) const {
    const auto found = std::ranges::find(pipeline_.slide_steps, name.scalar, &Step::name);
    return found != pipeline_.slide_steps.end() && !name.scalar.empty() ? &*found : nullptr;
  }

  // A filter passes on the objects that it keeps, and any other step those that it was given.
  int SubsetAfter(const Step& step) const {
    return step.type.kind == Kind::kLabels ? static_cast<int>(&step - pipeline_.slide_steps.data()) : step.subset;
  }

  // Returns whether the step takes its objects from an earlier one of the slide pass.
  bool FollowSlideStep(const Node* in, Step& step) const {
    if (pipeline_.slide_steps.empty() || (in != nullptr && NamesIn(*in).size() != 1)) return false;
    const Step* before = in == nullptr ? &pipeline_.slide_steps.back() : FindSlideStep(NamesIn(*in)[0]);
    if (before == nullptr) return false;
    step.inputs = before->inputs;
    step.subset = SubsetAfter(*before);
    return true;
  }

  void ReadInputs(const Node& node, Step& step) const {
    const Node* in = node.Find("in");
    if (step.operation->on_slide && FollowSlideStep(in, step)) return;
    if (in == nullptr) {
      const int before = static_cast<int>(pipeline_.steps.size()) - 1;
      step.inputs = {before == pipeline_.labels ? 0 : before};
      if (step.operation->on_slide) step.inputs = {ObjectsBehind(before)};
    } else {
      for (const Node& name : NamesIn(*in)) step.inputs.push_back(Resolve(name));
    }
    const Node& culprit = in != nullptr ? *in : node;
    const Operation& operation = *step.operation;
    if (step.inputs.size() != operation.inputs.size()) {
      std::vector<std::string> ports;
      for (const Port& port : operation.inputs) ports.push_back(port.name);
      culprit.Fail("{} takes {} input{}, not {}; write \"in: [{}]\" with the names of those steps", operation.name,
                   ports.size(), ports.size() == 1 ? "" : "s", step.inputs.size(), Join(ports, ", "));
    }
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const auto& [port, accepts] = operation.inputs[i];
      const Type& given = pipeline_.steps[step.inputs[i]].type;
      if (accepts == Kind::kMaps && given.IsUsersMaps()) {
        culprit.Fail(
            "{} needs the maps of a `network` with classes; for a model of your own, use channel and pixel_stats",
            operation.name);
      }
      if (Includes(accepts == Kind::kObjects ? accepts | Kind::kLabels : accepts, given.kind)) continue;
      culprit.Fail("{} needs {} as its {}, but \"{}\" is {}{}", operation.name, Describe(accepts), port,
                   pipeline_.NameOf(step.inputs[i]), Describe(given), HintAtConversion(given.kind, accepts));
    }
  }

  void ReadParameters(const Node& node, Step& step) const {
    const Operation& operation = *step.operation;
    std::vector<std::string> known{"op", "in", "out", "device", "speedup"};
    for (const Parameter& parameter : operation.parameters) known.push_back(parameter.name);
    for (const Node& entry : node.children) {
      if (std::ranges::count(known, entry.key) > 0) continue;
      entry.Fail("{} has no parameter \"{}\"; {}", operation.name, entry.key, Suggest(entry.key, known));
    }
    for (const Parameter& parameter : operation.parameters) {
      const Node fallback{.place = node.place, .scalar = parameter.fallback};
      const Node* given = node.Find(parameter.name);
      if (given == nullptr && parameter.required) {
        node.Fail("{} needs \"{}:\", which takes {}", operation.name, parameter.name, DescribeValues(parameter));
      }
      if (given == nullptr && parameter.fallback.empty()) continue;
      step.settings[parameter.name] =
          ReadSetting(given != nullptr ? *given : fallback, parameter, pipeline_.steps[step.inputs[0]].type);
      auto* file = std::get_if<Attachment>(&step.settings[parameter.name].value);
      if (file != nullptr) Attach(*given, parameter.form, operation, *file);
    }
  }

  void Attach(const Node& node, Parameter::Form form, const Operation& operation, Attachment& file) const try {
    const Path folder = node.place.starts_with("--set ") ? source_.working_folder : source_.folder;
    if (form == Parameter::Form::kModel) {
      file.model =
          std::make_shared<UserModel>(operation.name, file.path, std::vector{folder.string(), source_.working_folder});
    }
    file.bytes = std::make_shared<std::string>(file.model ? file.model->identity()
                                                          : ReadUserFile(folder / file.path, kLargestAttachment));
  } catch (const UsageError& error) {
    node.Fail("{}", error.what());
  }

  int Resolve(const Node& name) const {
    const std::string& wanted = name.Scalar("a step's name");
    if (std::ranges::count(names_of_import_, wanted) > 0) return pipeline_.labels;
    if (FindSlideStep(name) != nullptr) name.Fail("\"{}\" comes after all tiles are done, so it has no pixels", wanted);
    std::vector<std::string> names;
    for (const Step& step : pipeline_.slide_steps) {
      if (!step.name.empty()) names.push_back(step.name);
    }
    for (const Step& step : pipeline_.steps) {
      if (step.name == wanted) return static_cast<int>(&step - pipeline_.steps.data());
      if (!step.name.empty()) names.push_back(step.name);
    }
    name.Fail("no earlier step has \"out: {}\"; {}", wanted, Suggest(wanted, names));
  }

  int ResolveOutput(const Node* name, Kind accepts) const {
    if (name == nullptr) return kNoStep;
    const int step = Resolve(*name);
    const Type& type = pipeline_.steps[step].type;
    if (Includes(accepts, type.kind)) return step;
    name->Fail("{} must be {}, but \"{}\" is {}{}", name->key, Describe(accepts), name->scalar, Describe(type),
               HintAtConversion(type.kind, accepts));
  }

  void ReadOutputs(const Node& outputs) {
    outputs.ExpectKeys("outputs", {"objects", "image"});
    if (outputs.children.empty()) outputs.Fail(R"(outputs needs "objects:", "image:" or both)");
    const Node* objects = outputs.Find("objects");
    if (const Step* last = objects != nullptr ? FindSlideStep(*objects) : nullptr) {
      pipeline_.objects = last->inputs[0];
      pipeline_.reported_subset = SubsetAfter(*last);
      if (pipeline_.reported_subset != kNoStep && pipeline_.slide_steps[pipeline_.reported_subset].name.empty()) {
        objects->Fail("give the filter whose objects are reported an \"out:\"");
      }
    } else {
      pipeline_.objects = ResolveOutput(objects, Kind::kLabels);
    }
    pipeline_.image = ResolveOutput(outputs.Find("image"), Kind::kRgb | Kind::kGray8 | Kind::kMask);
    if (pipeline_.image != kNoStep) pipeline_.find_tissue = false;
    if (pipeline_.image != kNoStep && pipeline_.exclude_blur)
      outputs.Fail("an image covers the whole slide, so remove exclude_blur");
    for (const Step& step : pipeline_.steps) {
      if (step.MakesEmbedding() && &step - pipeline_.steps.data() != pipeline_.objects) {
        throw UsageError(R"({}: an embedding's patches must be what outputs names as "objects:")", step.place);
      }
      const bool measures = Includes(Kind::kFeatures | Kind::kObjects, step.type.kind);
      if (measures && pipeline_.steps[step.inputs[0]].type.kind != Kind::kObjects) RequireReportedObjects(step);
    }
    for (const Step& step : pipeline_.slide_steps) RequireReportedObjects(step);
  }

  void RequireReportedObjects(const Step& step) const {
    if (step.inputs[0] == pipeline_.objects) return;
    throw UsageError(R"({}: {} measures "{}", but only the labels that outputs names as "objects:" can be measured)",
                     step.place, step.operation->name, pipeline_.NameOf(step.inputs[0]));
  }

  void WarnOfUnusedSteps() {
    for (int i = 0; i < std::ssize(pipeline_.slide_steps); ++i) {
      const Step& step = pipeline_.slide_steps[i];
      if (SubsetAfter(step) != i || pipeline_.reported_subset == i ||
          std::ranges::count(pipeline_.slide_steps, i, &Step::subset) > 0)
        continue;
      pipeline_.warnings.push_back(
          fmt::format("{}: nothing uses the result of filter; name it in outputs", step.place));
    }
    std::set<int> used{pipeline_.objects, pipeline_.image};
    for (const Step& step : pipeline_.steps) used.insert(step.inputs.begin(), step.inputs.end());
    for (int i = 1; i < std::ssize(pipeline_.steps); ++i) {
      const Step& step = pipeline_.steps[i];
      if (used.contains(i) || step.type.kind == Kind::kFeatures || step.operation == &kPickOutput) continue;
      pipeline_.warnings.push_back(fmt::format("{}: nothing uses the result of {}", step.place, step.operation->name));
    }
  }

  const PipelineSource& source_;
  std::vector<std::string> names_of_import_;
  Pipeline pipeline_;
};

}  // namespace

Pipeline LoadPipeline(const PipelineSource& source) {
  Node root = ParseYaml(source.text, source.name);
  if (root.shape == Node::Shape::kScalar && root.scalar.empty()) {
    root.Fail("the pipeline is empty; `slidemill pipelines basic` prints one to start from");
  }
  std::vector<std::string> keys = SettingKeys();
  keys.insert(keys.end(), {"stages", "outputs"});
  root.ExpectKeys("a pipeline", keys);
  root.Require("a pipeline", "outputs");
  for (const std::string& assignment : source.overrides) ApplyOverride(assignment, root);
  Pipeline pipeline = Loader(source, NamesOfImport(root)).Load(root);
  // These find the mistakes that show only in the whole.
  const Plan plan = MakePlan(pipeline, NominalScale(pipeline));
  // The columns of imported objects and of channels are known only with the inputs.
  if (pipeline.labels == kNoStep && !pipeline.ReadsChannels()) RehearseSlidePass(plan, NominalSchema(plan), 0);
  return pipeline;
}

}  // namespace slidemill
