#include "viewer/live_step.h"

#include "core/json.h"
#include "input/resampling.h"
#include "kernels/cpu/components.h"
#include "ops/catalog.h"

namespace slidemill {

std::unique_ptr<LiveStep> LiveStep::OfRun(const JobFolder& run, const Named<double>& surveyed, const Slide& slide,
                                          const Scale& scale) try {
  const Json described = Json::parse(ReadIfPresent(run.RunRecord()).value_or("")).at("pipeline");
  const auto illustrates = [](const Json& step) {
    const Operation* operation = FindOperation(step.at("op").get<std::string>());
    return operation != nullptr && operation->illustrate;
  };
  const auto has_it = [&](const Json& stage) {
    return std::any_of(stage.at("steps").begin(), stage.at("steps").end(), illustrates);
  };
  const std::string text = Dump(described);
  if (std::none_of(described.at("stages").begin(), described.at("stages").end(), has_it) ||
      text.find("xxh3:") != std::string::npos)
    return nullptr;

  Plan plan = MakePlan(LoadPipeline({"run.json", text}).sets[0], scale);
  for (const auto& [key, value] : surveyed) {
    const auto step = std::ranges::find(plan.steps, key.substr(0, key.find('.')), &Plan::Step::name);
    if (step != plan.steps.end()) step->signature.args.Set(key.substr(key.find('.') + 1), value);
  }
  const auto found =
      std::ranges::find_if(plan.features, [&](int step) { return plan.steps[step].operation->illustrate != nullptr; });
  if (found == plan.features.end() || plan.labels != kNoStep) return nullptr;
  const int step = *found;
  return std::unique_ptr<LiveStep>(new LiveStep(std::move(plan), step, slide));
} catch (const Json::exception&) {
  return nullptr;
} catch (const UsageError&) {
  return nullptr;  // The pipeline is another release's.
}

LiveStep LiveStep::OfPixelModel(const Path& model, const Slide& slide, const Scale& scale) {
  PipelineSource source = FindPipeline("classify-pixels");
  source.overrides = {"compartments.model=" + Dump(model.string())};
  const Pipeline pipeline = LoadPipeline(source).sets[0];
  if (!scale.level0_mpp) throw SlideError("the slide has no scale");
  return {MakePlan(pipeline, ChooseScale(pipeline, scale.level0, scale.level0_mpp)), pipeline.objects, slide};
}

std::string LiveStep::Draw(const ViewTile& tile) const {
  constexpr double kCoarsest = 2.2;  // pixels of the analysis to one of the view
  constexpr Color kMeasuredColor{255, 0, 200};
  const Scale& scale = plan_.scale;
  const Rect core = scale.FromLevel0(Scale{scale.level0, tile.factor}.ToLevel0(tile.Area()))
                        .Grown(plan_.joins ? 2 : plan_.max_object_size / 2)
                        .Intersection(Rect::Of(scale.AnalysisSize()));
  if (core.empty() || tile.factor > kCoarsest * scale.factor) return DrawRunsTile({}, {}, scale.factor, 0, tile);
  const TissueMask everywhere = TissueMask::Everywhere(scale.AnalysisSize());
  const Frame frame = plan_.FrameAround(core, everywhere);
  const Plan::Step& step = plan_.steps[step_];
  const bool is_measure = step.operation->illustrate != nullptr;
  std::vector<Value> values(plan_.steps.size());
  Damage damage;
  ComputeSteps(
      plan_, is_measure ? step.inputs : std::vector{step_}, frame,
      [&] { return ReadResampled(slide_, scale.factor, frame.window, &damage); }, values);

  std::vector<Run> runs = is_measure ? cpu::FindRuns(step.operation->illustrate(plan_.CallOf(step_, frame, values)))
                                     : std::get<Labels>(values[step_]).runs;
  for (Run& run : runs) {
    const uint32_t index = is_measure ? 0 : std::get<Labels>(values[step_]).sources[run.label].id;
    run = {run.y + frame.window.y0, run.x0 + frame.window.x0, run.x1 + frame.window.x0, index};
  }
  return DrawRunsTile(runs, is_measure ? std::vector<ObjectClass>{{"", kMeasuredColor}} : step.type.classes,
                      scale.factor, is_measure ? 255 : 70, tile);
}

}  // namespace slidemill
