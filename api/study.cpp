#include "api/study.h"

#include <set>

#include "api/call_scope.h"
#include "api/cohort.h"
#include "api/joined_table.h"
#include "api/open_study.h"
#include "api/stored_pixels.h"
#include "core/parallel.h"
#include "input/channels/composite.h"
#include "input/fingerprint.h"
#include "report/comparison_page.h"
#include "results/drawings.h"
#include "results/ledger.h"
#include "results/readers/stored_objects.h"
#include "results/summary/summary_file.h"
#include "study/fit/fit.h"
#include "study/fit/pixel_examples.h"
#include "study/summarize/summarize.h"

namespace slidemill {
namespace {

// Only a file of the same kind may be replaced. This comes before the work.
void CheckCanWrite(const Path& path, std::string_view kind,
                   const std::function<bool(std::string_view start)>& is_of_kind) {
  if (!path.has_filename() || std::filesystem::is_directory(path)) throw UsageError("-o needs the name of a file");
  if (!std::filesystem::is_directory(std::filesystem::absolute(path).parent_path()))
    throw UsageError("-o {}: there is no such folder", path.string());
  if (!IsOccupied(path) || (std::filesystem::is_regular_file(path) && is_of_kind(InputFile(path).ReadAt(0, 4 << 20))))
    return;
  throw UsageError("{} is no earlier {}, and would be replaced; move it, or give -o another name", path.string(), kind);
}

// Gives their places. Where the manifest has such a column too, its cells stay for the slides that the table lacks.
std::vector<size_t> AddColumns(const JoinedTable& table, StoredStudy& study) {
  std::vector<size_t> places;
  for (const std::string& name : table.columns) {
    places.push_back(study.FindColumn(name).value_or(study.column_names.size()));
    if (places.back() == study.column_names.size()) study.column_names.push_back(name);
  }
  for (size_t slide = 0; slide < study.slides.size(); ++slide) {
    std::vector<std::string>& cells = study.slides[slide].cells;
    cells.resize(study.column_names.size());
    const std::vector<std::string> joined = table.cells[slide].value_or(std::vector<std::string>());
    for (size_t i = 0; i < joined.size(); ++i) cells[places[i]] = joined[i];
  }
  return places;
}

bool IsPixelModel(const Path& path) try {
  return Classifier::Decode(ReadIfPresent(path).value_or("")).resolution.has_value();
} catch (const UsageError& error) {
  throw UsageError("{} would be replaced, and {}", path.string(), error.what());
}

FitReport PublishModel(const Fitted& fitted, const std::string& group, const Path& path) {
  PublishFile(path, fitted.model.Encode());
  FitReport report{fitted.model.features, {},    fitted.examples, fitted.model.centres, fitted.model.spreads,
                   fitted.confusion,      group, fitted.groups};
  for (const ObjectClass& one : fitted.model.classes) report.classes.push_back(one.name);
  return report;
}

std::unique_ptr<ObjectSource> OpenForComparison(const StoredStudy& study, const std::string& id) {
  const auto slide = std::ranges::find(study.slides, id, &StoredSlide::id);
  if (slide == study.slides.end()) throw SlideError("{} has no such slide", study.folder.path.string());
  if (!slide->row.HasResults())
    throw SlideError("it is {} in {}", NameOf(slide->row.status), study.folder.path.string());
  return OpenStoredObjects(study.folder.Slide(id));
}

// The result is null unless the very file is still there.
std::unique_ptr<Slide> PixelsIfThere(const StoredStudy& study, const std::string& id) try {
  return OpenPixelsOf(study, *std::ranges::find(study.slides, id, &StoredSlide::id)).picture;
} catch (const SlideError&) {
  return nullptr;
}

SlideComparison CompareSlide(const StoredStudy& a, const StoredStudy& b, const std::string& id,
                             SlideDifferences* shown) try {
  const std::unique_ptr<ObjectSource> of_a = OpenForComparison(a, id);
  const std::unique_ptr<ObjectSource> of_b = OpenForComparison(b, id);
  const Matching matching = MatchObjects(*of_a, *of_b);
  if (shown != nullptr)
    shown->pictures =
        DrawDifferences(matching, *of_a, *of_b, LoadStoredLayout(a.folder.Slide(id)), PixelsIfThere(a, id).get());
  return {id,
          "",
          matching.matched,
          std::ssize(matching.only_a),
          std::ssize(matching.only_b),
          matching.split,
          matching.merged,
          matching.f1,
          matching.aji};
} catch (const SlideError& error) {
  return {id, error.what()};
}

// The page stays small enough to open, since only the slides that agree least keep their pictures.
void PublishDifferences(const StoredStudy& a, const StoredStudy& b, std::vector<SlideComparison> slides,
                        const Path& folder) {
  constexpr size_t kSlidesWithPictures = 40;
  std::ranges::stable_sort(slides, {}, &SlideComparison::f1);
  std::vector<SlideDifferences> shown;
  std::vector<size_t> pictured;
  for (const SlideComparison& slide : slides) {
    if (slide.error.empty() && slide.f1 < 1 && pictured.size() < kSlidesWithPictures) pictured.push_back(shown.size());
    shown.push_back(
        {slide.id,
         !slide.error.empty()
             ? slide.error
             : fmt::format("{} matched, {} only in A, {} only in B, {} split and {} merged. F1 {:.3f}, AJI {:.3f}.",
                           slide.matched, slide.only_a, slide.only_b, slide.split, slide.merged, slide.f1, slide.aji)});
  }
  SlideCounter counter("drawing", pictured.size());
  ForEachPiece(pictured.size(), 1, [&](size_t i, size_t /*first*/, size_t /*count*/) {
    CompareSlide(a, b, shown[pictured[i]].id, &shown[pictured[i]]);
    counter.CountOne();
  });
  PublishComparison(a.folder.path, b.folder.path, shown, folder);
}

}  // namespace

std::string Summarize(const std::string& out, const SummaryOptions& options, const log::Sink& on_message) {
  const CallScope scope(options.threads, on_message);
  if (options.file) {
    CheckCanWrite(*options.file, "summary", [](std::string_view start) {
      return Split(start, '\n')[0].ends_with(",failed_slides,partial_slides");
    });
  }
  StoredStudy study = OpenStudy(out);
  study.set = options.of;
  const auto is_corrected = [&](const StoredSlide& slide) {
    return !ReadDrawnFeatures(DrawnFile(study.folder.Slide(slide.id), kDrawnCorrections)).empty();
  };
  if (std::ranges::any_of(study.slides, is_corrected))
    log::Warning("{} has corrections that are not applied; run `correct` on it, and summarize that run", out);
  SummaryRequest request{options.by, options.across, options.features};
  if (options.with) request.joined = AddColumns(JoinTable(*options.with, study), study);
  std::string table = SummarizeStudy(study, request, scope.threads());
  if (options.file) PublishUnlessEdited(*options.file, table);
  return table;
}

FitReport Fit(const std::string& out, const FitOptions& options, const log::Sink& on_message) {
  constexpr size_t kMostOfClass = 10'000;
  constexpr size_t kMostToCluster = 100'000;
  const CallScope scope(options.threads, on_message);
  const std::optional<int> clusters = options.clusters ? options.clusters : options.neighborhoods;
  if (std::ranges::count(
          std::array{options.annotations.has_value(), options.clusters.has_value(), options.neighborhoods.has_value()},
          true) != 1)
    throw UsageError("give either --annotations, --clusters or --neighborhoods");
  RequireWithin("--clusters", clusters, 2, 64);
  CheckCanWrite(options.model, "model of `fit`",
                [&](std::string_view start) { return Classifier::IsInFile(start) && !IsPixelModel(options.model); });
  const StoredStudy study = OpenStudy(out);
  const std::string group = ChooseGroup(study, options.group);
  const std::vector<std::string> groups = GroupsOfSlides(study, group);
  ExampleRequest request{options.annotations, options.features, clusters ? kMostToCluster : kMostOfClass};
  if (options.neighborhoods)
    std::ranges::copy(FeaturesOfNeighbourhoods(SchemaOfStudy(study)), std::back_inserter(request.features));
  const Examples examples = GatherExamples(study, std::move(request));
  const Fitted fitted = clusters ? FitClusters(examples, *clusters) : FitClasses(examples, groups);
  return PublishModel(fitted, group, options.model);
}

FitReport FitPixels(const FitPixelsOptions& options, const log::Sink& on_message) {
  constexpr size_t kMostOfClass = 10'000;
  // The forest is small, since it classes every cell of a slide.
  constexpr ForestSize kForest{.trees = 24, .depth = 10};
  const CallScope scope(options.threads, on_message);
  RequireWithin("--resolution", options.resolution, 0.01, 1000);
  CheckCanWrite(options.model, "model of `fit-pixels`",
                [&](std::string_view start) { return Classifier::IsInFile(start) && IsPixelModel(options.model); });
  Cohort cohort = ListCohort(options.inputs, options.listing);
  for (const std::string& warning : cohort.warnings) log::Warning("{}", warning);
  if (options.roi) GiveRegions(*options.roi, {}, cohort);
  for (const std::string& input : options.inputs) GiveDrawings({input}, kDrawnStrokes, &SlideInput::roi, cohort);

  const StoredStudy manifest = ManifestOf(cohort);
  const std::string group = ChooseGroup(manifest, options.group);
  const std::vector<std::string> groups = GroupsOfSlides(manifest, group);
  Fitted fitted = FitClasses(GatherPixelExamples(cohort, options.resolution, kMostOfClass), groups, kForest);
  fitted.model.resolution = options.resolution;
  return PublishModel(fitted, group, options.model);
}

std::vector<SlideComparison> Compare(const std::string& out_a, const std::string& out_b, const CompareOptions& options,
                                     const log::Sink& on_message) {
  const CallScope scope(options.threads, on_message);
  if (options.pictures) CheckComparisonFolder(*options.pictures);
  const StoredStudy a = OpenStudy(out_a);
  const StoredStudy b = OpenStudy(out_b);
  std::vector<SlideComparison> slides;
  std::set<std::string> ids;
  for (const StoredStudy* study : {&a, &b}) {
    for (const StoredSlide& slide : study->slides) {
      if (ids.insert(slide.id).second) slides.push_back({slide.id});
    }
  }
  SlideCounter counter("comparing", slides.size());
  ForEachPiece(slides.size(), 1, [&](size_t i, size_t /*first*/, size_t /*count*/) {
    slides[i] = CompareSlide(a, b, slides[i].id, nullptr);
    counter.CountOne();
  });
  if (options.pictures) PublishDifferences(a, b, slides, *options.pictures);
  return slides;
}

}  // namespace slidemill
