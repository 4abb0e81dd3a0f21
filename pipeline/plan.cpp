#include "pipeline/plan.h"

#include <cmath>
#include <set>

#include "core/error.h"
#include "kernels/cpu/resample.h"
#include "ops/catalog.h"
#include "ops/models/embedding.h"
#include "pipeline/any_size.h"
#include "pipeline/settings.h"

namespace slidemill {
namespace {

void AddColumns(const Pipeline::Step& source, Plan::Step& step, Plan& plan) {
  step.first_column = plan.columns.size();
  for (Column& column : source.operation->columns(step.signature)) {
    if (step.inputs[0] != plan.objects) column.name.insert(0, step.signature.input_names[0] + "_");  // a ring's
    if (std::ranges::count(plan.columns, column.name, &Column::name) > 0) {
      throw UsageError("{}: an earlier step already makes the column \"{}\"; remove one of the two", source.place,
                       column.name);
    }
    if (column.names_places && !column.classes.empty()) plan.compartments = step.inputs[1];
    plan.columns.push_back(std::move(column));
  }
}

Plan::Step OwnObjectsStep(const Pipeline& pipeline) {
  Plan::Step step{&kOwnObjects,      kOwnObjects.name, {}, {Kind::kObjects}, pipeline.steps[pipeline.objects].stage,
                  {pipeline.objects}};
  if (pipeline.labels != kNoStep) {
    step.inputs.push_back(pipeline.labels);
    step.placement.device = "cpu";
  }
  return step;
}

// The step follows the choice of the tile's own objects, which must then hold whole patches.
void AddEmbeddingStep(Plan& plan) {
  const Plan::Step& patches = plan.steps[plan.objects - 1];
  Plan::Step step{&kEmbedPatches,    kEmbedPatches.name, patches.signature,
                  {Kind::kFeatures}, patches.stage,      {plan.objects, patches.inputs[0]}};
  step.placement.device = "cpu";
  plan.max_object_size = SideOfEmbeddedPatch(step.signature.args);
  plan.columns = kEmbedPatches.columns(step.signature);
  plan.features.push_back(plan.objects + 1);
  plan.steps.push_back(std::move(step));
}

// A device would have to know beforehand how many maps a user's model gives.
bool NeedsCpu(const Plan::Step& step) {
  return !step.operation->on_device || std::ranges::any_of(step.signature.input_types, &Type::IsUsersMaps);
}

// Copies the pipeline's steps, and puts the choice of the tile's own objects after the labels that are reported.
void AddSteps(const Pipeline& pipeline, Plan& plan) {
  if (pipeline.objects != kNoStep) {
    plan.added_steps = pipeline.Embeds() ? 2 : 1;
    plan.objects = pipeline.objects + 1;
    plan.objects_name = pipeline.NameOf(pipeline.objects);
    if (const std::vector<ObjectClass>& classes = pipeline.steps[pipeline.objects].type.classes; !classes.empty())
      plan.columns.push_back({.name = "class", .definition = "The class of its pixels", .classes = classes});
  }
  plan.image = plan.PlaceOf(pipeline.image);
  plan.area_mask = plan.PlaceOf(pipeline.area_mask);
  plan.labels = pipeline.labels;
  plan.steps.push_back({.name = "slide"});
  for (int i = 1; i < std::ssize(pipeline.steps); ++i) {
    const Pipeline::Step& source = pipeline.steps[i];
    Plan::Step step{source.operation, pipeline.NameOf(i), Bind(pipeline, source, plan.scale)};
    step.signature.channels = plan.channels;
    step.type = OutputType(source, step.signature);
    step.stage = source.stage;
    step.place = source.place;
    step.placement = source.placement;
    if (NeedsCpu(step) || source.ReadsChannels()) step.placement.device = "cpu";
    for (size_t port = 0; port < source.inputs.size(); ++port) {
      const bool takes_own =
          source.operation->inputs[port].accepts == Kind::kObjects && source.inputs[port] == pipeline.objects;
      step.inputs.push_back(takes_own ? plan.objects : plan.PlaceOf(source.inputs[port]));
    }
    if (source.operation->sees_neighbours) step.inputs.push_back(pipeline.objects);
    if (step.type.kind == Kind::kFeatures) {
      plan.features.push_back(plan.PlaceOf(i));
      AddColumns(source, step, plan);
    }
    plan.steps.push_back(std::move(step));
    if (i != pipeline.objects) continue;
    plan.steps.push_back(OwnObjectsStep(pipeline));
    if (pipeline.Embeds()) AddEmbeddingStep(plan);
  }
}

void AddSlideSteps(const Pipeline& pipeline, Plan& plan) {
  for (const Pipeline::Step& source : pipeline.slide_steps) {
    Plan::Step step{source.operation, source.name.empty() ? source.operation->name : source.name,
                    Bind(pipeline, source, plan.scale), source.type};
    step.signature.name = source.name;
    step.place = source.place;
    step.subset = source.subset;
    step.other = source.other;
    if (source.other) step.signature.other_name = source.other->name;
    plan.slide_steps.push_back(std::move(step));
  }
  plan.reported_subset = pipeline.reported_subset;
}

// An image that only features read, and only under their objects, need not be computed anywhere else.
bool IsReadOnlyUnderObjects(const Plan& plan, int index) {
  return plan.objects != kNoStep && index > plan.objects &&
         std::ranges::all_of(plan.steps, [&](const Plan::Step& reader) {
           if (std::ranges::count(reader.inputs, index) == 0) return true;
           return reader.type.kind == Kind::kFeatures && reader.inputs[0] == plan.objects &&
                  reader.operation->reach(reader.signature.args) == 0;
         });
}

// The reaches summed along the longest path to an output.
int LongestReach(const Plan& plan) {
  const auto own_reach = [&](int index) {
    return plan.steps[index].operation->reach(plan.steps[index].signature.args);
  };
  std::vector<int> reach(plan.steps.size());
  for (int i = 1; i < std::ssize(plan.steps); ++i) {
    const Plan::Step& step = plan.steps[i];
    const bool is_measure = step.type.kind == Kind::kFeatures;
    // Features look into their image beyond an object, or beyond its ring, but not into the labels.
    int further = own_reach(i) + (is_measure ? own_reach(step.inputs[0]) : 0);
    // A neighbour that steps have made is right only if the window holds all of it.
    if (step.operation->sees_neighbours && !plan.ReportsImportedLabels()) further += plan.max_object_size;
    for (const int input : step.inputs) {
      reach[i] = std::max(reach[i], reach[input] + (is_measure && input == step.inputs[0] ? 0 : further));
    }
  }
  return *std::ranges::max_element(reach);
}

std::vector<int> StepsThatShowClumps(const Plan& plan) {
  std::set<int> steps;
  bool minds_cuts = false;
  for (int i = 1; i < std::ssize(plan.steps); ++i) {
    const Plan::Step& step = plan.steps[i];
    const Spread spread = step.SpreadOfChanges();
    minds_cuts = minds_cuts || spread == Spread::kOverClump || spread == Spread::kOverSummit;
    if (spread == Spread::kByReach) continue;
    if (spread == Spread::kOverSummit || step.type.kind == Kind::kGray16) steps.insert(i);
    for (const int input : step.inputs) {
      if (plan.steps[input].type.kind == Kind::kMask) steps.insert(input);
    }
  }
  if (plan.objects != kNoStep)
    steps.insert(plan.steps[plan.objects].inputs.begin(), plan.steps[plan.objects].inputs.end());
  return minds_cuts ? std::vector(steps.begin(), steps.end()) : std::vector<int>();
}

// Even objects of any size have a limit up to which a user's model stitches them from its patches.
int LargestObject(const Pipeline& pipeline, const Scale& scale) {
  constexpr double kLargestStitched = 256;
  const Arguments::Argument size = ToArgument(pipeline.max_object_size, ParameterNamed("max_object_size"), scale);
  return static_cast<int>(std::holds_alternative<double>(size) ? std::get<double>(size) : kLargestStitched);
}

}  // namespace

Signature Bind(const Pipeline& pipeline, const Pipeline::Step& step, const Scale& scale) {
  Signature signature;
  for (const Parameter& parameter : step.operation->parameters) {
    const auto setting = step.settings.find(parameter.name);
    if (setting != step.settings.end()) {
      signature.args.Set(parameter.name, ToArgument(setting->second, parameter, scale));
    }
  }
  for (const int input : step.inputs) {
    signature.input_types.push_back(pipeline.steps[input].type);
    signature.input_names.push_back(pipeline.NameOf(input));
  }
  return signature;
}

Type OutputType(const Pipeline::Step& step, const Signature& signature) {
  try {
    return step.operation->output(signature);
  } catch (const UsageError& error) {
    throw UsageError("{}: {}: {}", step.place, step.operation->name, error.what());
  }
}

Plan MakePlan(const Pipeline& pipeline, const Scale& scale, std::vector<std::string> channels) {
  Plan plan{.scale = scale, .channels = std::move(channels), .reads_colors = pipeline.ReadsColors()};
  plan.max_object_size = LargestObject(pipeline, scale);
  AddSteps(pipeline, plan);
  if (pipeline.JoinsObjects()) PlanForAnySize(pipeline, plan);
  AddSlideSteps(pipeline, plan);
  for (int i = 1; i < std::ssize(plan.steps); ++i) {
    Plan::Step& step = plan.steps[i];
    step.under_objects = step.operation->works_under_objects && IsReadOnlyUnderObjects(plan, i);
    step.needs = step.inputs;
    if (step.under_objects) step.needs.push_back(plan.objects);
  }
  plan.clumps = StepsThatShowClumps(plan);
  const bool has_regions = std::ranges::any_of(
      plan.steps, [](const Plan::Step& step) { return Includes(Kind::kMask | Kind::kLabels, step.type.kind); });
  plan.halo = LongestReach(plan) + (has_regions && !plan.joins ? plan.max_object_size : 0);
  if (plan.halo > Plan::kLargestHalo) {
    throw UsageError(
        "{}: the steps' reaches and max_object_size add up to a halo of {}px, over the limit of {}px; use smaller "
        "sizes or a coarser resolution",
        pipeline.name, plan.halo, Plan::kLargestHalo);
  }
  return plan;
}

Spread Plan::Step::SpreadOfChanges() const {
  if (operation == nullptr || operation->spread == Spread::kByReach || operation->reach(signature.args) > 0)
    return Spread::kByReach;
  const bool has_mask = signature.input_types[operation->clump_input].kind == Kind::kMask;
  return has_mask || operation->spread == Spread::kOverSummit ? operation->spread : Spread::kByReach;
}

std::vector<int> Plan::Results() const {
  std::vector<int> results = features;
  results.insert(results.end(), {objects, area_mask, compartments, image, image != kNoStep ? 0 : kNoStep});
  std::erase(results, kNoStep);
  return results;
}

Frame Plan::FrameAround(const Rect& core, const TissueMask& tissue) const {
  return {WindowAround(core), core, scale, max_object_size, &tissue, GlassMargin()};
}

Call Plan::CallOf(int step, const Frame& frame, const std::vector<Value>& values) const {
  Call call{steps[step].signature, frame};
  call.step = step;
  for (const int input : steps[step].inputs) call.inputs.push_back(&values[input]);
  if (steps[step].under_objects) call.under = &std::get<Objects>(values[objects]);
  return call;
}

// Within a stage steps may run in any order, so all that a stage makes or still needs counts as alive.
int64_t Plan::BytesPerTile(int tile_size) const {
  double scratch = Operation().scratch_per_pixel;  // of the hungriest operation, or of the record
  std::vector<int> last_stage(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    if (i > 0) scratch = std::max(scratch, steps[i].operation->scratch_per_pixel);
    last_stage[i] = steps[i].stage;
    for (const int need : steps[i].needs) last_stage[need] = steps[i].stage;
  }
  for (const int result : Results()) last_stage[result] = steps.back().stage;
  for (const int shows_clumps : clumps) last_stage[shows_clumps] = steps.back().stage;
  double most = 0;
  for (int stage = 0; stage <= steps.back().stage; ++stage) {
    double alive = 0;
    for (size_t i = 0; i < steps.size(); ++i) {
      if (steps[i].stage <= stage && stage <= last_stage[i]) alive += BytesPerPixel(steps[i].type);
    }
    most = std::max(most, alive);
  }
  const double side = tile_size + 2 * halo + 2 * Gray8::kSlack;
  return static_cast<int64_t>((most + scratch) * side * side);
}

std::vector<Value> ComputeEveryStep(const Plan& plan, const Frame& frame, Rgb slide) {
  std::vector<Value> values(plan.steps.size());
  values[0] = std::move(slide);
  for (int step = 1; step < std::ssize(values); ++step) {
    Call call = plan.CallOf(step, frame, values);
    call.under = nullptr;
    values[step] = plan.steps[step].operation->on_cpu(call);
  }
  return values;
}

void ComputeSteps(const Plan& plan, const std::vector<int>& wanted, const Frame& frame,
                  const std::function<Rgb()>& read, std::vector<Value>& values) {
  std::vector<int> readers(values.size());
  for (const int step : wanted) ++readers[step];
  const auto is_due = [&](int step) {
    return readers[step] > 0 && std::holds_alternative<std::monostate>(values[step]);
  };
  for (int step = static_cast<int>(values.size()) - 1; step > 0; --step) {
    if (!is_due(step)) continue;
    for (const int need : plan.steps[step].needs) ++readers[need];
  }
  if (is_due(0)) values[0] = read();
  for (int step = 1; step < std::ssize(values); ++step) {
    if (!is_due(step)) continue;
    values[step] = plan.steps[step].operation->on_cpu(plan.CallOf(step, frame, values));
    for (const int need : plan.steps[step].needs) {
      if (--readers[need] == 0) values[need] = {};
    }
  }
}

Scale ChooseScale(const Pipeline& pipeline, Size level0, std::optional<double> level0_mpp) {
  constexpr double kLargestEnlargement = 16;
  const double wanted = pipeline.resolution && level0_mpp ? *pipeline.resolution / *level0_mpp : 1;
  // Resampling 0.499 um to 0.5 would cost time and sharpness, and change no count.
  constexpr double kNegligibleDeviation = 0.005;
  const double whole = std::max(1.0, std::round(wanted));
  const double factor =
      pipeline.resamples_exactly && std::abs(wanted / whole - 1) > kNegligibleDeviation ? wanted : whole;
  if (factor < 1 / kLargestEnlargement) {
    throw SlideError("the resolution asks for an enlargement by {:.4g}, over the limit of {}; check --mpp", 1 / factor,
                     kLargestEnlargement);
  }
  if (factor > cpu::kLargestReduction) {
    throw SlideError("the resolution asks for a reduction by {:.6g}, over the limit of {}; check --mpp", factor,
                     cpu::kLargestReduction);
  }
  return {level0, factor, level0_mpp};
}

Scale NominalScale(const Pipeline& pipeline) { return {.level0_mpp = pipeline.resolution.value_or(0.5)}; }

std::vector<Plan> NominalPlans(const PipelineFile& file) {
  std::vector<Plan> plans;
  for (const Pipeline& set : file.sets) plans.push_back(MakePlan(set, NominalScale(set)));
  return plans;
}

int64_t BytesPerTile(std::span<const Plan> plans, int tile_size) {
  int64_t most = 0;
  for (const Plan& plan : plans) most = std::max(most, plan.BytesPerTile(tile_size));
  return most;
}

}  // namespace slidemill
