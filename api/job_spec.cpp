#include "api/job_spec.h"

#include <set>

#include "api/inputs.h"
#include "core/error.h"
#include "core/url.h"
#include "pipeline/passes.h"
#include "pipeline/plan.h"
#include "pipeline/slide_pass.h"
#include "pipeline/table.h"
#include "results/readers/outline_file.h"
#include "results/readers/stored_objects.h"
#include "results/summary/summary_file.h"
#include "results/writers/format.h"
#include "worker/devices.h"

namespace slidemill {
namespace {

// The command line has refused these already, but another program may give anything.
void CheckRanges(const JobOptions& options) {
  RequireWithin("threads", options.threads, 1, JobOptions::kMostThreads);
  RequireWithin("tile_size", options.tile_size, Pipeline::kSmallestTile, Pipeline::kLargestTile);
  RequireWithin("jpeg_quality", options.jpeg_quality, 0, 100);
  RequireWithin("worker_timeout", options.worker_timeout, 1, JobOptions::kLongestTimeout);
  RequireWithin("series", options.listing.series, 0, INT32_MAX);
  RequirePossibleMpp(options.listing.mpp);
  if (options.inputs.empty()) throw UsageError("a job needs at least one input");
  if (options.scheduler && options.scheduler != "pats" && options.scheduler != "fcfs") {
    throw UsageError("scheduler cannot be \"{}\"; it takes pats or fcfs", *options.scheduler);
  }
}

// Results do not depend on the tile size, so unless a flag has fixed it, it gives way to memory.
int ChooseTileSize(const JobOptions& options, const PipelineFile& file, const Resources& resources,
                   std::vector<std::string>& warnings) {
  constexpr int kSmallestWorthwhile = 256;
  const std::vector<Plan> plans = NominalPlans(file);
  const int wanted = options.tile_size.value_or(file.whole.tile_size);
  int size = wanted;
  while (!resources.Holds(BytesPerTile(plans, size))) {
    if (options.tile_size || size / 2 < kSmallestWorthwhile) {
      throw UsageError(
          "a rank's {} MiB of memory cannot hold the program and a tile of {} pixels, which takes {} MiB; raise "
          "--memory or lower --tile-size",
          resources.memory >> 20, size, BytesPerTile(plans, size) >> 20);
    }
    size /= 2;
  }
  if (size != wanted) {
    warnings.push_back(fmt::format("tiles of {} pixels are used, since those of {} do not fit {} MiB of memory", size,
                                   wanted, resources.memory >> 20));
    log::Warning("{}", warnings.back());
  }
  return size;
}

// A slide whose results cannot be read tells of that itself.
std::optional<Schema> SchemaOfEarlierRun(const Cohort& cohort) {
  for (const SlideInput& slide : cohort.slides) {
    try {
      if (!slide.earlier.empty()) return SchemaOfStored(FolderOfEarlierRun(slide));
    } catch (const SlideError&) {
      continue;
    }
  }
  return std::nullopt;
}

// The loader could not check the steps on objects, since it did not know the columns of those that are imported.
void DryRunOnImports(const Pipeline& pipeline, const Cohort& cohort) {
  if (pipeline.labels == kNoStep || pipeline.slide_steps.empty() || pipeline.ReadsChannels() || pipeline.sets > 1)
    return;
  const SlideInput& first = cohort.slides[0];
  if (!pipeline.ReportsImport() || (first.earlier.empty() && first.objects.empty())) {
    const Plan plan = MakePlan(pipeline, NominalScale(pipeline));
    return DryRunSlidePass(plan, NominalSchema(plan), 0);
  }
  const std::optional<Schema> imported =
      first.earlier.empty() ? SchemaOfOutlines(NominalScale(pipeline)) : SchemaOfEarlierRun(cohort);
  if (!imported || (pipeline.NeedsScale() && !imported->scale.level0_mpp)) return;
  const Plan plan = MakePlan(pipeline, imported->scale);
  DryRunSlidePass(plan, SchemaOfMeasuredImport(plan, *imported), imported->fields.size());
}

void ProtectEarlierRuns(const Cohort& cohort, const Path& out) {
  std::set<Path> folders;
  for (const SlideInput& slide : cohort.slides) {
    if (!slide.earlier.empty()) folders.insert({slide.earlier, Path(slide.earlier).parent_path()});
  }
  for (const Path& folder : folders) {
    if (std::error_code absent; !std::filesystem::equivalent(folder, out, absent)) continue;
    throw UsageError("{} is an input of this run, and is never changed; choose another folder with -o", out.string());
  }
}

std::vector<size_t> FindReportColumns(const std::vector<std::string>& names, const Cohort& cohort) {
  std::vector<size_t> columns;
  for (const std::string& name : names) {
    columns.push_back(std::ranges::find(cohort.column_names, Lowercase(Trim(name)), Lowercase) -
                      cohort.column_names.begin());
    if (columns.back() == cohort.column_names.size())
      throw UsageError("--report-columns: the manifest has no column \"{}\"; {}", name,
                       Suggest(name, cohort.column_names));
  }
  return columns;
}

}  // namespace

std::vector<std::string> ChooseOutputs(std::vector<std::string> words, const Pipeline& pipeline) {
  const bool has_objects = pipeline.objects != kNoStep || pipeline.sets > 1;
  if (words.empty()) {
    if (has_objects) words = {"table", "geojson"};
    if (pipeline.Embeds()) words = {"parquet"};
    if (pipeline.image != kNoStep) words.emplace_back("image");
  }
  std::vector<std::string> outputs;
  for (const Format* format : FormatsNamed(words)) {
    if (format->is_of_objects ? !has_objects : pipeline.image == kNoStep) {
      throw UsageError("--write {}: {} has no {} among its outputs", format->word, pipeline.name,
                       format->is_of_objects ? "objects" : "image");
    }
    format->check();
    outputs.push_back(format->word);
  }
  return outputs;
}

JobSpec SpecifyJob(const JobOptions& options, const Resources& resources) {
  if (options.out.empty()) throw UsageError("-o needs the name of a folder");
  CheckRanges(options);
  Job job{SourceOf(options), std::filesystem::absolute(options.out).string()};
  job.skip_damaged = options.skip_damaged;
  job.overwrite = options.overwrite;
  job.worker_timeout = options.worker_timeout.value_or(job.worker_timeout);
  job.scheduler = options.scheduler.value_or(job.scheduler);
  job.keeps_trace = options.trace.has_value();

  PipelineFile file = LoadPipeline(job.pipeline);
  CheckPinnedDevices(file.whole, resources.accelerators);
  job.outputs = ChooseOutputs(options.write, file.sets[0]);
  if (std::ranges::count(job.outputs, "image") > 0) job.jpeg_quality = options.jpeg_quality.value_or(0);
  std::vector<std::string> warnings = file.whole.warnings;
  job.tile_size = ChooseTileSize(options, file, resources, warnings);
  if (file.whole.image != kNoStep) job.tile_size = RoundToImageTiles(job.tile_size);
  Cohort cohort = CohortOf(options, file, {resources.MemoryForWork()});
  const auto has_transform = [](const SlideInput& slide) { return !slide.transform.empty(); };
  if (file.whole.objects != kNoStep && std::ranges::any_of(cohort.slides, has_transform)) {
    job.pipeline.last_stage = fmt::format("steps: [{{op: reference_position, in: {}}}]", file.sets[0].NameOfObjects());
    file = LoadPipeline(job.pipeline);
  }
  job.fingerprint = FingerprintOf(file);
  ProtectEarlierRuns(cohort, job.out);
  DryRunOnImports(file.sets[0], cohort);
  warnings.insert(warnings.end(), cohort.warnings.begin(), cohort.warnings.end());
  std::vector<std::string> command;
  for (const std::string& word : options.command) command.push_back(WithoutSecretsWithin(WithoutSecrets(word)));
  std::vector<size_t> report_columns = FindReportColumns(options.report_columns, cohort);
  return {std::move(job),     std::move(file),     std::move(cohort),
          std::move(command), std::move(warnings), std::move(report_columns)};
}

std::vector<PassShape> ShapesOfPasses(const PipelineFile& file) {
  std::vector<PassShape> shapes;
  for (const auto [pass, set] : PassesOf(file)) {
    shapes.push_back(pass == Pass::kTiles ? PassShape{file.sets[set].StageTasksPerTile(), true} : PassShape{});
  }
  return shapes;
}

}  // namespace slidemill
