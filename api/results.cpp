#include "api/results.h"

#include <list>
#include <mutex>

#include "api/claim.h"
#include "api/inputs.h"
#include "api/open_study.h"
#include "api/stored_pixels.h"
#include "core/error.h"
#include "core/parallel.h"
#include "core/text.h"
#include "results/readers/stored_objects.h"
#include "results/summary/slide_table.h"
#include "results/summary/summary_file.h"
#include "results/writers/export.h"
#include "results/written_files.h"
#include "worker/resources.h"

namespace slidemill {
namespace {

std::vector<const Format*> ChooseFormats(const ExportOptions& options) {
  std::vector<const Format*> formats = FormatsNamed(options.write);
  if (formats.empty()) throw UsageError("--write needs at least one of {}", Join(FormatWords(), ", "));
  for (const Format* format : formats) {
    if (!format->is_of_objects)
      throw UsageError("--write {} needs the slide's pixels, so use `slidemill run`", format->word);
    format->check();
  }
  if (!options.measurements.empty() && std::ranges::count(options.write, "geojson") == 0) {
    throw UsageError("--measurements is for the GeoJSON, so add geojson to --write");
  }
  return formats;
}

// All files are drafted before any is published, since the objects may be read from one that is replaced.
void ExportSlide(const SlideFolder& folder, const std::vector<const Format*>& formats, const ExportOptions& options) {
  Summary summary = RequireSummary(folder);
  std::vector<SlideFolder> sets;
  if (summary.row.objects || summary.sets.empty()) sets.push_back(folder);
  for (const Summary& set : summary.sets) sets.push_back({folder.path, set.set_name});
  std::vector<std::string> names;
  for (const SlideFolder& set : sets) {
    for (const Format* format : formats) names.push_back(set.NameOfData(format->file_name));
  }
  const std::string obstacle = WrittenFiles(folder).DescribeObstacleToExport(names);
  if (!obstacle.empty()) throw SlideError("{}", obstacle);
  DraftFile::RemoveLeftovers(folder.path);
  std::list<DraftFile> drafts;
  for (const SlideFolder& set : sets) {
    const std::unique_ptr<ObjectSource> objects = OpenStoredObjects(set);
    ExportSource source{objects.get(), options.measurements};
    if (!set.set.empty())
      std::erase_if(source.measurements,
                    [&](const std::string& name) { return name != "all" && !objects->schema().Find(name); });
    for (const Format* format : formats)
      WriteDataFile(*format, source, drafts.emplace_back(set.Data(format->file_name)));
  }
  MakeFolder(folder.Journal());
  WrittenFiles(folder).CarryOver();
  for (DraftFile& draft : drafts) PublishWithNote(draft, folder, DraftFile::Safety::kDurable);
  const bool has_geojson = std::ranges::count(names, kGeoJsonName) > 0;
  if (has_geojson) summary.measurements = options.measurements;
  PublishSummary(std::move(summary), folder);
  RemoveNotes(folder);
}

}  // namespace

Results::Results(std::string out) : out_(std::move(out)) {
  StoredStudy study = OpenStudy(out_);
  slides_ = std::move(study.slides);
  column_names_ = std::move(study.column_names);
}

std::string Results::SlideTable() const {
  Cohort cohort{.column_names = column_names_};
  std::vector<SlideRow> rows;
  for (const StoredSlide& slide : slides_) {
    cohort.slides.push_back({slide.id, slide.path});
    cohort.cells.push_back(slide.cells);
    rows.push_back(slide.row);
  }
  return FormatSlideTable(cohort, rows);
}

std::unique_ptr<ObjectSource> Results::OpenObjects(const std::string& id, const std::string& set) const {
  if (std::ranges::count(slides_, id, &StoredSlide::id) == 0) throw UsageError("{} has no slide \"{}\"", out_, id);
  return OpenStoredObjects(FolderOfSet(JobFolder{out_}.Slide(id), set));
}

SlideImage Results::OpenImage(const std::string& id) const {
  const auto slide = std::ranges::find(slides_, id, &StoredSlide::id);
  if (slide == slides_.end()) throw UsageError("{} has no slide \"{}\"", out_, id);
  const auto pixels = std::make_shared<StoredPixels>(OpenPixelsOf(OpenStudy(out_), *slide));
  const auto read = [pixels](const Rect& area) {
    std::vector<float> values;
    const auto append = [&](const auto& plane) {
      for (int y = 0; y < plane.height(); ++y) values.insert(values.end(), plane.Row(y), plane.Row(y) + plane.width());
    };
    const ChannelSource* source = pixels->channels.get();
    if (source == nullptr) std::ranges::for_each(ReadReduced(*pixels->picture, 0, 1, area, nullptr).channels, append);
    for (int channel = 0; source != nullptr && channel < std::ssize(source->channels()); ++channel)
      source->type().IsPlain() ? append(source->Read(0, channel, area, nullptr))
                               : append(source->ReadReals(channel, area, nullptr));
    return values;
  };
  if (!pixels->channels) return {.size = pixels->picture->info().size(), .read = read};
  return {pixels->picture->info().size(), pixels->channels->Names(), !pixels->channels->type().IsPlain(), read};
}

ExportCounts Results::Export(const ExportOptions& options, const log::Sink& on_message) const {
  RequireWithin("threads", options.threads, 1, JobOptions::kMostThreads);
  const log::Scope messages(on_message);
  const std::vector<const Format*> formats = ChooseFormats(options);
  const JobFolder folder{out_};
  const Claim claim(folder);
  const std::atomic<int> idle_cores = options.threads.value_or(CoresOfProcess()) - 1;
  const SpareCores spare(idle_cores);

  ExportCounts counts;
  std::mutex mutex;
  const auto note = [&](int& count, log::Level level, const std::string& message) {
    const std::lock_guard lock(mutex);
    ++count;
    if (on_message) on_message(level, message);
  };
  const auto export_slide = [&](const StoredSlide& slide, bool is_first) {
    if (!slide.row.HasResults()) {
      return note(counts.without_results, log::Level::kWarning,
                  fmt::format("{} has no results to export: it is {}", slide.id, NameOf(slide.row.status)));
    }
    try {
      ExportSlide(folder.Slide(slide.id), formats, options);
      note(counts.exported, log::Level::kInfo, fmt::format("{}: {} objects", slide.id, slide.row.objects.value_or(0)));
    } catch (const UsageError& error) {
      if (is_first) throw;
      note(counts.failed, log::Level::kError, fmt::format("{}: {}", slide.id, error.what()));
    } catch (const SlideError& error) {
      note(counts.failed, log::Level::kError, fmt::format("{}: {}", slide.id, error.what()));
    }
  };

  // One slide goes ahead, so that a mistake in --measurements shows before anything has changed. A later slide can
  // still lack a column, as when it has no scale.
  std::span<const StoredSlide> rest = slides_;
  for (; !rest.empty() && counts.exported == 0; rest = rest.subspan(1)) export_slide(rest.front(), true);
  ForEachPiece(rest.size(), 1,
               [&](size_t slide, size_t /*first*/, size_t /*count*/) { export_slide(rest[slide], false); });
  return counts;
}

}  // namespace slidemill
