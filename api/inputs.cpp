#include "api/inputs.h"

#include "api/cohort.h"
#include "core/error.h"
#include "core/log.h"
#include "core/text.h"
#include "core/url.h"
#include "input/annotations/region_file.h"
#include "input/zarr/zarr_image.h"
#include "results/drawings.h"
#include "results/readers/stored_objects.h"

namespace slidemill {
namespace {

bool AnyHas(const Cohort& cohort, std::string SlideInput::*file) {
  return std::ranges::any_of(cohort.slides, [file](const SlideInput& slide) { return !(slide.*file).empty(); });
}

// A manifest's cell comes first.
void FillIn(Cohort& cohort, std::string SlideInput::*file, const std::string& path) {
  for (SlideInput& slide : cohort.slides) {
    if (!(slide.*file).empty()) continue;
    slide.*file = IsUrl(path) ? RegisterUrl(path) : std::filesystem::absolute(path).string();
    if (IsUrl(path)) slide.urls.push_back(path);
  }
}

void CheckIsFile(const char* flag, const std::string& path) {
  if (IsUrl(path)) throw UsageError("{} needs a local file; download {}", flag, WithoutSecrets(path));
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    throw UsageError("{} {}: {}", flag, path,
                     error ? error.message() : "expected a regular file, which every rank can read");
  }
}

void ChooseRegions(const std::optional<std::string>& flag, const Pipeline& pipeline, MemoryLimit memory,
                   Cohort& cohort) {
  if (!pipeline.CanHaveRegions()) {
    if (flag) throw UsageError("--roi chooses among objects, but {} has none among its outputs", pipeline.name);
    if (AnyHas(cohort, &SlideInput::roi))
      log::Warning("the roi column has no effect, since {} finds no objects", pipeline.name);
    for (SlideInput& slide : cohort.slides) slide.roi.clear();
  } else if (flag) {
    GiveRegions(*flag, memory, cohort);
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
    if (!IsUrl(*options.labels) && !IsZarr(*options.labels)) CheckIsFile("--labels", *options.labels);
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

void ChooseEarlierSet(const std::string& set, const Pipeline& pipeline, Cohort& cohort) {
  if (!AnyHas(cohort, &SlideInput::earlier))
    throw UsageError("--of needs an earlier run as the input, and a pipeline that reads `objects`, such as `spatial`");
  if (pipeline.AppliesCorrections()) throw UsageError("corrections are made on a run's first set; leave out --of");
  for (SlideInput& slide : cohort.slides) {
    if (!slide.earlier.empty()) slide.earlier_set = FolderOfSet({slide.earlier}, set).set;
  }
}

// Whether the pipeline's results depend on where the regions lie. One that only gives each object a class keeps all.
bool TakesDrawnRegions(const Pipeline& pipeline) {
  if (!pipeline.ReportsImport()) return pipeline.CanHaveRegions();
  const auto sums_up_slide = [](const Pipeline::Step& step) { return !step.operation->figures.empty(); };
  return !pipeline.IsGivenRegions() &&
         (pipeline.LooksAtRegions() || std::ranges::any_of(pipeline.slide_steps, sums_up_slide));
}

// What was drawn in the viewer goes with its run. A later run takes the regions, and `correct` the corrections too.
void ChooseDrawings(const JobOptions& options, const Pipeline& pipeline, Cohort& cohort) {
  if (options.corrections && !pipeline.AppliesCorrections())
    throw UsageError("--corrections is for the pipeline `correct`; run that on the results of this one");
  if (options.corrections && !std::filesystem::is_directory(*options.corrections))
    throw UsageError("--corrections {}: expected the output folder in which the corrections were made",
                     *options.corrections);
  const auto count_without_regions = [&] { return std::ranges::count(cohort.slides, "", &SlideInput::roi); };
  const int64_t without_regions = count_without_regions();
  for (const std::string& run : options.corrections ? std::vector{*options.corrections} : options.inputs) {
    GiveDrawings({run}, kDrawnCorrections, &SlideInput::corrections, cohort);
    if (TakesDrawnRegions(pipeline)) GiveDrawings({run}, kDrawnRegions, &SlideInput::roi, cohort);
  }
  if (const int64_t drawn = without_regions - count_without_regions(); drawn > 0 && !pipeline.LooksAtRegions())
    log::Warning("{} slide(s) have regions from the viewer, so only the objects in those regions count", drawn);
  if (!pipeline.AppliesCorrections()) {
    if (AnyHas(cohort, &SlideInput::corrections))
      log::Warning("the input has corrections that are not applied; run `correct` on it, and {} on that",
                   pipeline.name);
    for (SlideInput& slide : cohort.slides) slide.corrections.clear();
    return;
  }
  for (SlideInput& slide : cohort.slides) {
    if (!slide.corrections.empty() && slide.exclusion.empty()) slide.exclusion = ExclusionIn(slide.corrections);
  }
  if (!AnyHas(cohort, &SlideInput::corrections) && !AnyHas(cohort, &SlideInput::roi))
    log::Warning("no slide has corrections; make them in `slidemill view`, or name their run with --corrections");
}

// A run that does not go on with an earlier one's objects still keeps to its regions.
void KeepEarlierRegions(const Pipeline& pipeline, Cohort& cohort) {
  for (SlideInput& slide : cohort.slides) {
    if (!slide.earlier.empty() && pipeline.ReportsImport()) continue;
    if (slide.roi.empty() && pipeline.CanHaveRegions()) slide.roi = slide.earlier_roi;
    slide.earlier_roi.clear();
  }
}

// A manifest's cell comes first. For a pipeline in brightfield, columns of these names are the user's own.
PlaneChoice PlanesOf(const Cohort& cohort, size_t slide, PlaneChoice planes) {
  const auto cell = [&](std::string_view column) {
    const size_t place = std::ranges::find(cohort.column_names, column, Lowercase) - cohort.column_names.begin();
    return place < cohort.cells[slide].size() && !IsMissing(cohort.cells[slide][place]) ? cohort.cells[slide][place]
                                                                                        : "";
  };
  if (!cell("channel_names").empty()) planes.channel_names = cell("channel_names");
  for (const auto& [column, index] : {std::pair("z_plane", &planes.z_plane), {"time_point", &planes.time_point}}) {
    if (cell(column).empty()) continue;
    const bool wants_all = index == &planes.time_point && Lowercase(cell(column)) == "all";
    const double number = ParseLocalNumber(cell(column)).value_or(wants_all ? PlaneChoice::kAllTimePoints : -1);
    if (number < 0 || number > INT32_MAX || number != static_cast<int>(number)) {
      throw UsageError("the {} of {} cannot be \"{}\"; it takes a whole number from 0", column, cohort.slides[slide].id,
                       cell(column));
    }
    *index = static_cast<int>(number);
  }
  return planes;
}

}  // namespace

void GiveRegions(const std::string& file, MemoryLimit memory, Cohort& cohort) {
  CheckIsFile("--roi", file);
  ReadRegionFile(file, memory);  // so that a mistake in it shows before any work
  FillIn(cohort, &SlideInput::roi, file);
}

void GiveDrawings(const JobFolder& run, const char* purpose, std::string SlideInput::*file, Cohort& cohort) {
  if (std::error_code absent; !std::filesystem::is_directory(run.path, absent)) return;
  for (SlideInput& slide : cohort.slides) {
    const Path drawn = DrawnFile(run.Slide(slide.id), purpose);
    if ((slide.*file).empty() && !ReadDrawnFeatures(drawn).empty()) slide.*file = std::filesystem::absolute(drawn);
  }
}

PipelineSource SourceOf(const JobOptions& options) {
  PipelineSource source = FindPipeline(options.pipeline);
  source.overrides = options.overrides;
  return source;
}

Cohort CohortOf(const JobOptions& options, const PipelineFile& file, MemoryLimit memory) {
  const Pipeline& pipeline = file.sets[0];
  for (const std::string& warning : pipeline.warnings) log::Warning("{}", warning);
  Cohort cohort =
      ListCohort(options.inputs, options.listing, pipeline.labels != kNoStep && !options.labels && !options.objects);
  for (const std::string& warning : cohort.warnings) log::Warning("{}", warning);
  ChooseRegions(options.roi, pipeline, memory, cohort);
  ChooseImports(options, pipeline, cohort);
  if (options.of) ChooseEarlierSet(*options.of, pipeline, cohort);
  ChooseDrawings(options, pipeline, cohort);
  KeepEarlierRegions(pipeline, cohort);
  if (pipeline.IsGivenRegions() && pipeline.ReportsImport() && AnyHas(cohort, &SlideInput::roi))
    throw UsageError("{} makes regions for imported objects, so those cannot have drawn ones too; leave out the roi",
                     pipeline.name);
  for (size_t slide = 0; slide < cohort.slides.size(); ++slide) {
    std::optional<PlaneChoice>& planes =
        cohort.slides[slide].planes;  // An earlier run's choice holds unless there is a new one.
    const PlaneChoice usual = pipeline.planes == PlaneChoice() ? planes.value_or(PlaneChoice()) : pipeline.planes;
    planes = file.whole.ReadsChannels() ? std::optional(PlanesOf(cohort, slide, usual)) : std::nullopt;
  }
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
