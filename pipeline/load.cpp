// Reads the steps and the outputs of a pipeline file, with their names and types.
#include "core/file.h"
#include "core/text.h"
#include "ops/catalog.h"
#include "ops/models/user_model.h"
#include "pipeline/document.h"
#include "pipeline/outputs.h"
#include "pipeline/pipeline.h"
#include "pipeline/plan.h"
#include "pipeline/sets.h"
#include "pipeline/settings.h"
#include "pipeline/top_level.h"

namespace slidemill {
namespace {

constexpr size_t kMostSteps = 256;
constexpr size_t kLargestAttachment = 16 << 20;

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

// A model that knows its own comes before the operation's.
std::optional<double> UsualResolutionOf(const Pipeline::Step& step) {
  for (const auto& [name, setting] : step.settings) {
    const auto* file = std::get_if<Attachment>(&setting.value);
    if (file != nullptr && file->model && file->model->mpp()) return file->model->mpp();
  }
  return step.operation->usual_resolution;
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
    ReadSettings(root, pipeline_);
    names_resolution_ = root.Find("resolution") != nullptr;
    if (const Node* stages = root.Find("stages")) {
      for (const Node& stage : stages->Items("stages")) ReadStage(stage);
    }
    if (!source_.last_stage.empty()) ReadStage(ParseYaml(source_.last_stage, source_.name));
    ReadOutputs(*root.Find("outputs"));
    ReadChannelSettings(root, pipeline_);
    WarnOfUnusedSteps(pipeline_);
    return std::move(pipeline_);
  }

 private:
  using Step = Pipeline::Step;

  void ReadStage(const Node& stage) {
    stage.ExpectKeys("a stage", {"name", "steps", "resolution", "max_object_size"});
    if (const Node* node = stage.Find("resolution"); node != nullptr && node->scalar == "native")
      node->Fail("a stage's resolution is in microns; only that at the top of the file can be native");
    pipeline_.stage_settings.push_back(ReadSetSettings(stage));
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
    step.resolution = pipeline_.stage_settings.back().resolution;
    for (const int input : step.inputs) {
      if (!step.resolution) step.resolution = pipeline_.steps[input].resolution;
    }
    if (!step.resolution && !names_resolution_ && step.operation->usual_resolution)
      pipeline_.resolution = UsualResolutionOf(step);
    Signature signature =
        Bind(pipeline_, step, step.resolution ? Scale{.level0_mpp = step.resolution} : NominalScale(pipeline_));
    if (const Node* out = node.Find("out")) signature.name = out->scalar;
    step.type = OutputType(step, signature);
    if (step.operation->resolution) step.resolution = step.operation->resolution(signature.args);
    const std::string warning = step.operation->warning ? step.operation->warning(signature) : "";
    if (!warning.empty()) pipeline_.warnings.push_back(fmt::format("{}: {}: {}", node.place, op.scalar, warning));
    if (step.type.kind == Kind::kSeveral) return AddWithSeveralOutputs(node, step);
    if (const Node* out = node.Find("out")) step.name = ReadName(*out);
    Add(step);
    if (step.other) AddCountOfChildren(step, NamesIn(*node.Find("in"))[0].scalar);
  }

  // The parents get their columns from a step of their own, which sees the children once those know their parents.
  void AddCountOfChildren(const Step& parent, const std::string& children) {
    Add({.operation = &kCountChildren,
         .place = parent.place,
         .settings = {{"by", {parent.other->name + "_id", parent.place}}},
         .inputs = {parent.other->set},
         .type = parent.type,
         .stage = parent.stage,
         .subset = parent.other->subset,
         .other = SetLink{children, parent.inputs[0], static_cast<int>(pipeline_.slide_steps.size()), parent.subset}});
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
    if (!step.operation->figures.empty() &&
        std::ranges::count(pipeline_.slide_steps, step.operation, &Step::operation) > 0) {
      throw UsageError("{}: a pipeline can have one {}, since its figures have fixed names; use a second run",
                       step.place, step.operation->name);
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
           .stage = step.stage,
           .resolution = step.resolution});
    }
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
    if (before->operation == &kCountChildren) --before;
    step.inputs = before->inputs;
    step.subset = SubsetAfter(*before);
    return true;
  }

  // While the file is whole, a link's set is the step of its labels.
  void ReadTwoSets(const Node& node, Step& step) const {
    const Node* in = node.Find("in");
    if (in == nullptr || NamesIn(*in).size() != 2)
      node.Fail("{} takes two sets of objects; write \"in: [objects, parents]\" with their names",
                step.operation->name);
    const Pipeline::Reported own = ResolveSet(NamesIn(*in)[0], "its input");
    const Pipeline::Reported other = ResolveSet(NamesIn(*in)[1], "its input");
    if (own.labels == other.labels) in->Fail("{} takes two different sets of objects", step.operation->name);
    step.inputs = {own.labels};
    step.subset = own.subset;
    step.other =
        SetLink{NamesIn(*in)[1].scalar, other.labels, static_cast<int>(pipeline_.slide_steps.size()), other.subset};
  }

  void ReadInputs(const Node& node, Step& step) const {
    if (step.operation->on_slide && step.operation->inputs.size() == 2) return ReadTwoSets(node, step);
    const Node* in = node.Find("in");
    if (step.operation->on_slide && FollowSlideStep(in, step)) return;
    if (in == nullptr) {
      const int before = static_cast<int>(pipeline_.steps.size()) - 1;
      step.inputs = {before == pipeline_.labels ? 0 : before};
      if (step.operation->on_slide) step.inputs = {ObjectsBehind(pipeline_, before)};
    } else {
      for (const Node& name : NamesIn(*in)) step.inputs.push_back(Resolve(name));
    }
    CheckInputs(step, in != nullptr ? *in : node);
  }

  void CheckInputs(const Step& step, const Node& culprit) const {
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
      if (file != nullptr) Attach(*given, parameter.form, node, *file);
    }
  }

  void Attach(const Node& node, Parameter::Form form, const Node& step, Attachment& file) const try {
    const Path folder = node.place.starts_with("--set ") ? source_.working_folder : source_.folder;
    if (form == Parameter::Form::kModel) {
      std::vector<std::string> files;
      if (const Node* listed = step.Find("files")) {
        for (const Node& name : NamesIn(*listed)) files.push_back(name.Scalar("a file's name"));
      }
      file.model = std::make_shared<UserModel>(step.Require("a step", "op").scalar, file.path,
                                               std::vector{folder.string(), source_.working_folder}, std::move(files));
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

  int ResolveAs(const Node& name, std::string_view what, Kind accepts) const {
    const int step = Resolve(name);
    const Type& type = pipeline_.steps[step].type;
    if (Includes(accepts, type.kind)) return step;
    name.Fail("{} must be {}, but \"{}\" is {}{}", what, Describe(accepts), name.scalar, Describe(type),
              HintAtConversion(type.kind, accepts));
  }

  Pipeline::Reported ResolveSet(const Node& name, std::string_view what) const {
    const Step* last = FindSlideStep(name);
    return last != nullptr ? Pipeline::Reported{last->inputs[0], SubsetAfter(*last)}
                           : Pipeline::Reported{ResolveAs(name, what, Kind::kLabels)};
  }

  void ReadReportedSets(const Node& objects) {
    constexpr size_t kMostSets = 8;
    std::vector<Pipeline::Reported> sets;
    for (const Node& name : NamesIn(objects)) {
      const Pipeline::Reported set = ResolveSet(name, "objects");
      if (set.subset != kNoStep && pipeline_.slide_steps[set.subset].name.empty())
        name.Fail("give the filter whose objects are reported an \"out:\"");
      if (std::ranges::count(sets, set.labels, &Pipeline::Reported::labels) > 0)
        name.Fail("the objects of \"{}\" are named twice; report each set once", pipeline_.NameOf(set.labels));
      sets.push_back(set);
    }
    if (sets.empty() || sets.size() > kMostSets) objects.Fail("objects takes from 1 to {} names", kMostSets);
    pipeline_.objects = sets[0].labels;
    pipeline_.reported_subset = sets[0].subset;
    pipeline_.further_sets.assign(sets.begin() + 1, sets.end());
  }

  void ReadOutputs(const Node& outputs) {
    std::vector<std::string> keys{"objects"};
    for (const OutputKey& key : SingleOutputs()) keys.emplace_back(key.name);
    outputs.ExpectKeys("outputs", keys);
    if (const Node* objects = outputs.Find("objects")) ReadReportedSets(*objects);
    for (const OutputKey& key : SingleOutputs()) {
      if (const Node* name = outputs.Find(key.name)) pipeline_.*key.step = ResolveAs(*name, key.name, key.accepts);
    }
    if (pipeline_.image != kNoStep) pipeline_.find_tissue = false;
    CheckCombination(pipeline_, outputs);
    CheckMeasuredAreReported(pipeline_);
  }

  const PipelineSource& source_;
  std::vector<std::string> names_of_import_;
  bool names_resolution_ = false;
  Pipeline pipeline_;
};

}  // namespace

PipelineFile LoadPipeline(const PipelineSource& source) {
  Node root = ParseYaml(source.text, source.name);
  if (root.shape == Node::Shape::kScalar && root.scalar.empty()) {
    root.Fail("the pipeline is empty; `slidemill pipelines basic` prints one to start from");
  }
  std::vector<std::string> keys = SettingKeys();
  keys.insert(keys.end(), {"stages", "outputs"});
  root.ExpectKeys("a pipeline", keys);
  root.Require("a pipeline", "outputs");
  for (const std::string& assignment : source.overrides) ApplyOverride(assignment, root);
  PipelineFile file = CutIntoSets(Loader(source, NamesOfImport(root)).Load(root));
  DryRun(file);
  return file;
}

}  // namespace slidemill
