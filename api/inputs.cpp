#include "api/inputs.h"

#include "api/cohort.h"
#include "core/error.h"
#include "core/log.h"
#include "slide/region_file.h"

namespace slidemill {
namespace {

bool AnyHas(const Cohort& cohort, std::string SlideInput::*file) {
  return std::ranges::any_of(cohort.slides, [file](const SlideInput& slide) { return !(slide.*file).empty(); });
}

// A manifest's cell comes first.
void FillIn(Cohort& cohort, std::string SlideInput::*file, const std::string& path) {
  for (SlideInput& slide : cohort.slides) {
    if ((slide.*file).empty()) slide.*file = std::filesystem::absolute(path).string();
  }
}

void CheckIsFile(const char* flag, const std::string& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    throw UsageError("{} {}: {}", flag, path,
                     error ? error.message() : "expected a regular file, which every rank can read");
  }
}

void ChooseRegions(const std::optional<std::string>& flag, const Pipeline& pipeline, MemoryLimit memory,
                   Cohort& cohort) {
  if (pipeline.objects == kNoStep) {
    if (flag) throw UsageError("--roi chooses among objects, but {} has none among its outputs", pipeline.name);
    if (AnyHas(cohort, &SlideInput::roi))
      log::Warning("the roi column has no effect, since {} finds no objects", pipeline.name);
    for (SlideInput& slide : cohort.slides) slide.roi.clear();
  } else if (flag) {
    CheckIsFile("--roi", *flag);
    ReadRegionFile(*flag, memory);  // so that a mistake in it shows before any work
    FillIn(cohort, &SlideInput::roi, *flag);
  }
}

void ChooseImports(const JobOptions& options, const Pipeline& pipeline, Cohort& cohort) {
  if (options.labels && options.objects) throw UsageError("give either --labels or --objects");
  if (pipeline.labels == kNoStep) {
    if (options.labels)
      throw UsageError("--labels: no step of {} reads `labels`; the pipeline `measure` does", pipeline.name);
    if (options.objects)
      throw UsageError("--objects: no step of {} reads `objects`; the pipelines `measure` and `spatial` do",
                       pipeline.name);
    for (SlideInput& slide : cohort.slides) slide.labels = slide.objects = "";
  } else if (options.labels) {
    CheckIsFile("--labels", *options.labels);
    for (SlideInput& slide : cohort.slides) slide.objects.clear();
    FillIn(cohort, &SlideInput::labels, *options.labels);
  } else if (options.objects) {
    CheckIsFile("--objects", *options.objects);
    for (SlideInput& slide : cohort.slides) slide.labels.clear();
    FillIn(cohort, &SlideInput::objects, *options.objects);
  } else if (!AnyHas(cohort, &SlideInput::labels) && !AnyHas(cohort, &SlideInput::objects) &&
             !AnyHas(cohort, &SlideInput::earlier)) {
    throw UsageError(
        "{} reads `{}`; give a label image with --labels, or in a manifest's labels column. Or give outlines with "
        "--objects, or an earlier run's output folder as the input",
        pipeline.name, pipeline.NameOf(pipeline.labels));
  }
}

// A run that does not go on with an earlier one's objects still keeps to its regions.
void KeepEarlierRegions(const Pipeline& pipeline, Cohort& cohort) {
  for (SlideInput& slide : cohort.slides) {
    if (!slide.earlier.empty() && pipeline.ReportsImport()) continue;
    if (slide.roi.empty() && pipeline.objects != kNoStep) slide.roi = slide.earlier_roi;
    slide.earlier_roi.clear();
  }
}

}  // namespace

PipelineSource SourceOf(const JobOptions& options) {
  PipelineSource source = FindPipeline(options.pipeline);
  source.overrides = options.overrides;
  return source;
}

Cohort CohortOf(const JobOptions& options, const Pipeline& pipeline, MemoryLimit memory) {
  for (const std::string& warning : pipeline.warnings) log::Warning("{}", warning);
  Cohort cohort =
      ListCohort(options.inputs, options.listing, pipeline.labels != kNoStep && !options.labels && !options.objects);
  for (const std::string& warning : cohort.warnings) log::Warning("{}", warning);
  ChooseRegions(options.roi, pipeline, memory, cohort);
  ChooseImports(options, pipeline, cohort);
  KeepEarlierRegions(pipeline, cohort);
  return cohort;
}

void RequireWithin(std::string_view name, std::optional<double> value, double least, double most) {
  if (!value || (*value >= least && *value <= most)) return;
  throw UsageError("{} cannot be {}; it takes a number from {} to {}", name, *value, least, most);
}

void RequirePossibleMpp(std::optional<double> mpp) {
  if (!mpp || ParseMpp(fmt::format("{}", *mpp))) return;
  throw UsageError("mpp cannot be {}; it takes microns per pixel, such as 0.25", *mpp);
}

}  // namespace slidemill
