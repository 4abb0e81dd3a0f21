#include "pipeline/sets.h"

#include <set>

#include "ops/catalog.h"
#include "pipeline/slide_pass.h"
#include "pipeline/table.h"

namespace slidemill {
namespace {

using Reported = Pipeline::Reported;

// The regions are a set too, whether or not `objects` names them.
std::vector<Reported> SetsOf(const Pipeline& whole) {
  std::vector<Reported> sets{{whole.objects, whole.reported_subset}};
  sets.insert(sets.end(), whole.further_sets.begin(), whole.further_sets.end());
  if (whole.regions != kNoStep && std::ranges::count(sets, whole.regions, &Reported::labels) == 0)
    sets.push_back({whole.regions});
  return sets;
}

bool Measures(const Pipeline::Step& step) { return Includes(Kind::kFeatures | Kind::kObjects, step.type.kind); }

void RequireReported(const Pipeline& pipeline, const Pipeline::Step& step) {
  if (std::ranges::count(SetsOf(pipeline), step.inputs[0], &Reported::labels) > 0) return;
  throw UsageError(R"({}: {} measures "{}", but only the labels that outputs names as "objects:" can be measured)",
                   step.place, step.operation == &kCountChildren ? "parent" : step.operation->name,
                   pipeline.NameOf(step.inputs[0]));
}

// Makes the pipeline of one set.
class SetCutter {
 public:
  SetCutter(const Pipeline& whole, int set) : whole_(whole), sets_(SetsOf(whole)), part_(whole) {
    part_.set = set;
    part_.sets = static_cast<int>(sets_.size());
    part_.further_sets.clear();
    part_.regions = kNoStep;
    if (set > 0) part_.image = part_.area_mask = kNoStep;
    if (whole.regions != kNoStep) part_.set_of_regions = SetOf(whole.regions);
  }

  Pipeline Cut() && {
    const auto [labels, subset] = sets_[part_.set];
    CopySteps(NeededSteps(labels));
    CopySlideSteps(labels);
    part_.objects = labels;
    for (int* step : {&part_.objects, &part_.image, &part_.area_mask, &part_.labels}) {
      if (*step != kNoStep) *step = places_[*step];
    }
    part_.reported_subset = SlideStepsBefore(subset, labels);
    if (part_.set > 0 && part_.labels != kNoStep) {
      throw UsageError(R"({}: "{}" is made from imported objects, so it must come first among the outputs' objects)",
                       part_.name, part_.NameOfObjects());
    }
    return std::move(part_);
  }

 private:
  int SetOf(int labels) const {
    return static_cast<int>(std::ranges::find(sets_, labels, &Reported::labels) - sets_.begin());
  }

  // So many of the whole's first slide steps are those of these labels.
  int SlideStepsBefore(int end, int labels) const {
    if (end == kNoStep) return kNoStep;
    return static_cast<int>(std::count_if(whole_.slide_steps.begin(), whole_.slide_steps.begin() + end,
                                          [labels](const Pipeline::Step& step) { return step.inputs[0] == labels; }));
  }

  std::set<int> NeededSteps(int labels) const {
    std::set<int> needed{0, labels, part_.image, part_.area_mask};
    needed.erase(kNoStep);
    for (int i = static_cast<int>(whole_.steps.size()) - 1; i > 0; --i) {
      const Pipeline::Step& step = whole_.steps[i];
      if (Measures(step) && ObjectsBehind(whole_, i) == labels) needed.insert(i);
      if (needed.contains(i)) needed.insert(step.inputs.begin(), step.inputs.end());
    }
    return needed;
  }

  void CopySteps(const std::set<int>& needed) {
    part_.steps.clear();
    places_.assign(whole_.steps.size(), kNoStep);
    std::set<int> stages;
    for (const int index : needed) {
      places_[index] = static_cast<int>(part_.steps.size());
      Pipeline::Step& step = part_.steps.emplace_back(whole_.steps[index]);
      for (int& input : step.inputs) input = places_[input];
      if (index == 0 || index == whole_.labels) continue;
      TakeSettingsOf(step);
      stages.insert(step.stage);
      step.stage = static_cast<int>(stages.size()) - 1;
    }
    if (own_.resolution) part_.resolution = own_.resolution;
    if (own_.max_object_size) part_.max_object_size = *own_.max_object_size;
  }

  void TakeSettingsOf(const Pipeline::Step& step) {
    const SetSettings& of_stage = whole_.stage_settings[step.stage];
    if (step.operation->resolution && sets_.size() == 1) TakeResolution(whole_.resolution, step);
    if (step.operation->resolution) part_.resamples_exactly = true;
    TakeResolution(of_stage.resolution, step);
    TakeResolution(step.resolution, step);
    if (!of_stage.max_object_size) return;
    if (own_.max_object_size && own_.max_object_size->place != of_stage.max_object_size->place) {
      throw UsageError("{}: these objects have their max_object_size from {}; give it in one of their stages",
                       of_stage.max_object_size->place, own_.max_object_size->place);
    }
    own_.max_object_size = of_stage.max_object_size;
  }

  void TakeResolution(std::optional<double> resolution, const Pipeline::Step& step) {
    if (!resolution) return;
    if (own_.resolution.value_or(*resolution) != *resolution) {
      throw UsageError(
          "{}: {} works at {}um, but other steps or keys for the same objects have {}um; one set of objects has one "
          "resolution",
          step.place, step.operation->name, *resolution, *own_.resolution);
    }
    own_.resolution = resolution;
  }

  void CopySlideSteps(int labels) {
    std::erase_if(part_.slide_steps, [labels](const Pipeline::Step& step) { return step.inputs[0] != labels; });
    for (Pipeline::Step& step : part_.slide_steps) {
      step.inputs = {places_[labels]};
      step.subset = SlideStepsBefore(step.subset, labels);
      if (!step.other) continue;
      const auto [name, others, steps, subset] = *step.other;
      step.other = {name, SetOf(others), SlideStepsBefore(steps, others), SlideStepsBefore(subset, others)};
    }
  }

  const Pipeline& whole_;
  std::vector<Reported> sets_;
  Pipeline part_;
  SetSettings own_;
  std::vector<int> places_;  // in the part, by the whole's step
};

Schema DryRunSet(const std::vector<Plan>& plans, int set, const std::optional<SetLink>& until) {
  const Plan& plan = plans[set];
  const auto schema_of = [&plans](const SetLink& link) { return DryRunSet(plans, link.set, link); };
  return SlidePass(plan, {.schema = NominalSchema(plan), .is_dry_run = true, .until = until, .schema_of = schema_of})
      .schema();
}

}  // namespace

int ObjectsBehind(const Pipeline& pipeline, int step) {
  while (Measures(pipeline.steps[step])) step = pipeline.steps[step].inputs[0];
  return step;
}

void CheckMeasuredAreReported(const Pipeline& pipeline) {
  for (const Pipeline::Step& step : pipeline.steps) {
    if (step.MakesEmbedding() && &step - pipeline.steps.data() != pipeline.objects)
      throw UsageError(R"({}: an embedding's patches must be what outputs names as "objects:")", step.place);
    if (Measures(step) && pipeline.steps[step.inputs[0]].type.kind != Kind::kObjects) RequireReported(pipeline, step);
  }
  for (const Pipeline::Step& step : pipeline.slide_steps) RequireReported(pipeline, step);
}

void WarnOfUnusedSteps(Pipeline& pipeline) {
  std::set<int> used{pipeline.image, pipeline.area_mask};
  std::set<int> used_filters;
  for (const auto [labels, subset] : SetsOf(pipeline)) {
    used.insert(labels);
    used_filters.insert(subset);
  }
  for (const Pipeline::Step& step : pipeline.steps) used.insert(step.inputs.begin(), step.inputs.end());
  for (const Pipeline::Step& step : pipeline.slide_steps) used_filters.insert(step.subset);

  for (int i = 0; i < std::ssize(pipeline.slide_steps); ++i) {
    const Pipeline::Step& step = pipeline.slide_steps[i];
    if (step.type.kind != Kind::kLabels || used_filters.contains(i)) continue;
    pipeline.warnings.push_back(fmt::format("{}: nothing uses the result of filter; name it in outputs", step.place));
  }
  for (int i = 1; i < std::ssize(pipeline.steps); ++i) {
    const Pipeline::Step& step = pipeline.steps[i];
    if (used.contains(i) || step.type.kind == Kind::kFeatures || step.operation == &kPickOutput) continue;
    pipeline.warnings.push_back(fmt::format("{}: nothing uses the result of {}", step.place, step.operation->name));
  }
}

PipelineFile CutIntoSets(const Pipeline& whole) {
  const int sets = static_cast<int>(SetsOf(whole).size());
  const auto has_resolution = [](const Pipeline::Step& step) { return step.resolution.has_value(); };
  const auto has_size = [](const SetSettings& stage) { return stage.max_object_size.has_value(); };
  if (sets == 1 && std::ranges::none_of(whole.steps, has_resolution) &&
      std::ranges::none_of(whole.stage_settings, has_size))
    return {whole, {whole}};
  PipelineFile file{whole};
  for (int set = 0; set < sets; ++set) file.sets.push_back(SetCutter(whole, set).Cut());
  return file;
}

// The columns of imported objects and of channels are known only with the inputs.
void DryRun(const PipelineFile& file) {
  const std::vector<Plan> plans = NominalPlans(file);
  if (file.sets[0].labels != kNoStep || file.whole.ReadsChannels()) return;
  for (const Pipeline& one : file.sets) DryRunSet(plans, one.set, std::nullopt);
}

}  // namespace slidemill
