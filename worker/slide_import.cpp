#include "worker/slide_import.h"

#include <cmath>

#include "core/url.h"
#include "input/calibration.h"
#include "input/fingerprint.h"
#include "pipeline/survey/surveyor.h"
#include "results/drawings.h"
#include "results/journal/epithelium_cells.h"
#include "results/journal/measured_import.h"
#include "results/json.h"
#include "results/readers/stored_objects.h"
#include "results/summary/summary_file.h"
#include "results/transform_file.h"

namespace slidemill {
namespace {

Summary FinishedSummary(const SlideFolder& folder) {
  std::optional<Summary> summary = LoadSummary(folder);
  if (summary && summary->row.HasResults()) return std::move(*summary);
  throw SlideError("the earlier run has no results for it in {}{}", folder.path.string(),
                   summary ? ": " + summary->row.message : "");
}

std::string FingerprintOfOutlines(const Path& path) try {
  return ChecksumOfFile(path);
} catch (const SlideError& error) {
  throw SlideError("{} cannot be used as objects: {}", WithoutSecrets(path.native()), error.what());
}

}  // namespace

SlideInput SlideImport::InputOfTiles() const {
  SlideInput input = input_;
  if (ReadsRegionsLate()) input.roi.clear();
  if (!OpensSlide()) input.file.clear();
  return input;
}

Origin SlideImport::FindOrigin() const {
  Origin origin = OriginOfObjects();
  origin.adjustments = input_.corrections.empty() ? "" : ChecksumOfFile(input_.corrections);
  if (!input_.transform.empty())
    origin.adjustments += fmt::format("+{:016x}", Hash(Dump(ToJson(LoadTransform(input_.transform).map))));
  return origin;
}

Origin SlideImport::OriginOfObjects() const {
  if (input_.earlier.empty()) {
    Origin origin = OriginOf(input_);
    if (HasObjects()) origin.objects = FingerprintOfOutlines(input_.objects);
    return origin;
  }
  const Summary earlier = FinishedSummary(FolderOfEarlierRun(input_));
  if (OpensSlide() && input_.file.empty()) {
    throw SlideError(
        "the pipeline needs pixels, but the earlier run's slide {} is not found; run the command from the folder of "
        "that run",
        input_.path);
  }
  if (OpensSlide() && !HasFingerprint(input_.file, earlier.origin.input))
    throw SlideError("{} has changed since the earlier run", input_.file);
  Origin origin = earlier.origin;
  origin.regions = FingerprintOfSlidesRegions(input_);
  if (input_.planes) origin.planes = input_.planes;
  const std::string described = Dump({ToJson(earlier.origin), earlier.row.objects, NameOf(earlier.row.status)});
  origin.objects = fmt::format("{:016x}", Hash(described + input_.earlier_set));
  return origin;
}

// Our own outlines lie on the grid of their run. Where that is no multiple of level 0's, only it gives the same areas.
Scale SlideImport::ScaleForOutlines(const Slide& slide) const {
  const Calibration calibration = Calibrate(slide.info(), input_.mpp);
  if (!calibration.mpp && pipeline_.NeedsScale()) throw SlideError("{}", calibration.lack);
  Scale scale = ChooseScale(pipeline_, slide.info().size(), calibration.mpp);
  const std::optional<Summary> beside = LoadSummary({Path(input_.objects).parent_path()});
  if (!beside || !beside->schema || pipeline_.resolution) return scale;
  const Scale& own = beside->schema->scale;
  if (own.level0 == scale.level0 && own.factor != std::floor(own.factor)) scale.factor = own.factor;
  return scale;
}

ImportedOutlines SlideImport::ReadObjects(const Scale& scale, Point bounds_origin) const {
  if (!input_.earlier.empty()) return {OpenStoredObjects(FolderOfEarlierRun(input_))};
  PlaneChoice planes = input_.planes.value_or(PlaneChoice());
  if (planes.time_point == PlaneChoice::kAllTimePoints) planes.time_point.reset();
  return ReadOutlineFile(input_.objects, scale, bounds_origin,
                         {pipeline_.imports_nuclei, planes.z_plane, planes.time_point}, memory_.limit);
}

std::shared_ptr<const ObjectSource> SlideImport::OpenObjects(const Survey& survey) const {
  if (OriginOfObjects().objects != survey.origin.objects)
    throw SlideError("the imported objects have changed during the run");
  return ReadObjects(survey.scale, survey.bounds_origin).objects;
}

void SlideImport::GiveLabels(const ObjectSource& objects, SlideFiles& files) const {
  files.imported_scale = objects.schema().scale;
  if (pipeline_.NeedsPixels()) files.labels = LabelsOfObjects(objects, memory_.limit);
}

SlideLayout SlideImport::LayoutOfEarlierRun(const Schema& schema, std::vector<std::string>& warnings) const {
  if (std::optional<SlideLayout> stored = LoadStoredLayout({input_.earlier})) return std::move(*stored);
  SlideLayout layout;
  if (!schema.Find(kRegionField)) return layout;
  const bool is_given = FingerprintOfSlidesRegions(input_) == FinishedSummary({input_.earlier}).origin.regions;
  const std::string& file = is_given ? input_.roi : input_.earlier_roi;
  if (!file.empty()) {
    layout.drawings.push_back(
        {ReadRegionsOnSlide(file, schema.scale.level0, schema.bounds_origin, memory_.limit).regions});
  } else if (!input_.roi.empty()) {
    warnings.emplace_back(
        "the earlier run's regions are not found, so the areas here may include tissue in which it kept no objects");
  } else if (pipeline_.LooksAtRegions()) {
    throw SlideError(
        "the earlier run did not store its regions, and their file has moved or changed; give it with --roi");
  }
  return layout;
}

void SlideImport::AddLateRegions(Survey& survey, SlideLayout& layout) const {
  RegionFile file = ReadRegionsOnSlide(input_.roi, survey.scale.level0, survey.bounds_origin, memory_.limit);
  if (RegionMap(file.regions, survey.scale.level0).BoundsWithin(Rect::Of(survey.scale.level0)).empty()) {
    throw SlideError("no region of {} covers any of the slide", file.name);
  }
  std::ranges::copy(file.warnings, std::back_inserter(survey.warnings));
  layout.drawings.push_back({std::move(file.regions), !pipeline_.LooksAtRegions()});
}

void SlideImport::AddAdjustments(const Survey& survey, SlideLayout& layout) const try {
  layout.corrections.marks.clear();
  if (!input_.corrections.empty()) AddCorrections(input_.corrections, survey.bounds_origin, layout.corrections);
  if (!layout.corrections.left_out.empty() && !layout.tissue)
    throw SlideError("the earlier run did not store where the tissue is, so no area can be left out; run it again");
  if (!input_.transform.empty()) layout.transform = LoadTransform(input_.transform).map;
} catch (const UsageError& error) {
  throw SlideError("{}", error.what());
}

Survey SlideImport::TakeSurvey(Survey survey, KnownTissue& known, Opened& opened, SlideLayout& layout) const {
  if (OpensSlide()) opened.files = std::make_unique<SlideFiles>(InputOfTiles(), memory_, pipeline_.composite);
  ImportedOutlines imported;
  if (!input_.earlier.empty()) {
    imported = ReadObjects({}, {});
    if (pipeline_.NeedsScale() && !imported.objects->schema().scale.level0_mpp) {
      throw SlideError(
          "the pipeline has sizes in microns, but the earlier run had no scale; give them in px, or repeat that run "
          "with --mpp");
    }
  } else if (HasObjects()) {
    imported = ReadObjects(ScaleForOutlines(*opened.files->slide), opened.files->slide->info().bounds_origin);
  }
  opened.objects = imported.objects;
  if (ContinuesEarlierRun()) layout = LayoutOfEarlierRun(opened.objects->schema(), imported.warnings);

  if (opened.files) {
    if (HasObjects()) GiveLabels(*opened.objects, *opened.files);
    survey = slidemill::TakeSurvey(*opened.files, pipeline_, std::move(survey), known);
    if (!ContinuesEarlierRun()) {
      const auto in_level0 = [&](const std::optional<TissueMask>& mask) {
        return mask ? std::optional(mask->Scaled(survey.scale.factor)) : std::nullopt;
      };
      layout.tissue = in_level0(survey.solid_tissue);
      layout.marks = in_level0(survey.marks);
      layout.blurred = in_level0(survey.blurred);
    }
    if (MakePlan(pipeline_, survey.scale, survey.channels).compartments != kNoStep)
      layout.epithelium = BlankEpithelium(survey.scale);
    if (opened.files->region_file) layout.drawings.push_back({opened.files->region_file->regions});
  } else {
    survey.scale = opened.objects->schema().scale;
    survey.bounds_origin = opened.objects->schema().bounds_origin;
    survey.tissue = layout.tissue ? layout.tissue->Scaled(1 / survey.scale.factor)
                                  : TissueMask::Everywhere(survey.scale.AnalysisSize());
    survey.cores.emplace();
  }
  std::ranges::copy(imported.warnings, std::back_inserter(survey.warnings));
  if (ReadsRegionsLate()) AddLateRegions(survey, layout);
  AddAdjustments(survey, layout);
  return survey;
}

}  // namespace slidemill
