#include "pipeline/survey/slide_files.h"

#include "core/error.h"
#include "input/canvas.h"
#include "input/channels/composite.h"
#include "input/fingerprint.h"
#include "input/resampling.h"
#include "input/zarr/zarr_image.h"
#include "pipeline/survey/imported_labels.h"

namespace slidemill {
namespace {

// Files of up to 256 MiB are hashed whole, since an edit of a few labels leaves an uncompressed one as large as it was.
constexpr uint64_t kSamplesOfLabels = 4096;

// A mistake in a slide's own file of regions fails that slide alone.
template <class Read>
auto FromRegionFile(const Read& read) try {
  return read();
} catch (const UsageError& error) {
  throw SlideError("{}", error.what());
}

std::string FingerprintOfLabels(const Path& path) try {
  return IsZarr(path) ? FingerprintOfZarr(path, kSamplesOfLabels, true) : FingerprintOf(path, kSamplesOfLabels);
} catch (const SlideError& error) {
  throw SlideError("{} cannot be used as a label image: {}", path.string(), error.what());
}

// For a file that says only what to ignore.
Region WholeSlide(Size size) {
  const double right = size.width;
  const double bottom = size.height;
  return {.name = "slide", .polygons = {Region::Polygon{{{0, 0}, {right, 0}, {right, bottom}, {0, bottom}}}}};
}

// For a file of one image, the choice makes no difference.
std::optional<int> ChosenSeries(const SlideInput& input) {
  if (IsZarr(input.file)) return input.series;
  const bool has_choice = input.series && !OpenAsPicture(input.file, input.series, input.planes)->info().series.empty();
  return has_choice ? input.series : std::nullopt;
}

}  // namespace

SlideFiles::SlideFiles(const SlideInput& input, WorkerMemory room, const std::vector<ChannelDisplay>& composite)
    : memory(room), versions(input) {
  if (input.planes) channels = OpenChannels(input.file, input.series, *input.planes);
  slide = channels ? Compose(channels, composite.empty() ? UsualDisplays(*channels) : composite)
                   : OpenSlideFile(input.file, input.series);
  if (!input.labels.empty()) labels = OpenLabelFile(input.labels, memory.limit);
  if (input.roi.empty()) return;
  region_file = ReadRegionsOnSlide(input.roi, slide->info(), memory.limit);
  regions.emplace(region_file->regions, slide->info().size());
}

Frame SlideFiles::FrameAround(const Rect& core, const Plan& plan, const Survey& survey, Damage* damage) const {
  Frame frame = plan.FrameAround(core, survey.tissue);
  if (regions) frame.regions = &*regions;
  frame.read_labels = [this, &survey](const Rect& window) {
    return ReadLabels(LabelsFor(survey), window, survey.large_labels);
  };
  frame.compute_input = [this, &plan, &survey](int step, const Rect& area) {
    return ComputeInput(step, area, plan, survey);
  };
  const auto reading_by = [this, &survey, damage](auto read) {
    return [=, this, &survey](int channel, double factor, const Rect& area) {
      Damage found;
      auto values = read(*channels, channel, factor, area, survey.skip_damaged ? &found : nullptr);
      const std::lock_guard lock(changing_);  // Several steps of one tile may read at once.
      if (damage != nullptr) damage->insert(damage->end(), found.begin(), found.end());
      return values;
    };
  };
  frame.read_channel = reading_by(ReadResampledChannel);
  if (channels && !channels->type().IsPlain()) frame.read_reals = reading_by(ReadResampledReals);
  frame.recall = std::bind_front(&ModelAnswers::Recall, &model_answers);
  return frame;
}

Blocks::Source SlideFiles::SourceOfBlocks(const Plan& plan, const Survey& survey) const {
  return {[&, this](const Rect& core) { return FrameAround(core, plan, survey); },
          [&, this](const Rect& window) { return ReadColors(window, plan, survey); },
          [&, this](const Rect& core) { return FramesOfLargeLabels(core, plan, survey); }};
}

std::vector<Frame> SlideFiles::FramesOfLargeLabels(const Rect& core, const Plan& plan, const Survey& survey) const {
  std::vector<Frame> frames;
  for (const LargeLabel& label : survey.large_labels) {
    if (!plan.ReportsImportedLabels() || !label.IsMeasured() || !core.Contains(label.anchor)) continue;
    Frame& frame = frames.emplace_back(FrameAround(Rect::At(label.anchor, {1, 1}), plan, survey));
    frame.window = plan.WindowAround(label.box);
    frame.max_object_size = LargeLabel::kLargestMeasured;
    frame.read_labels = [this, &survey](const Rect& window) { return ReadLabels(LabelsFor(survey), window, {}); };
  }
  return frames;
}

Rgb SlideFiles::ReadColors(const Rect& area, const Plan& plan, const Survey& survey) const {
  if (!plan.reads_colors) return {};
  Damage damage;
  return ReadResampled(PixelsFor(survey), plan.scale.factor, area, survey.skip_damaged ? &damage : nullptr);
}

Value SlideFiles::ComputeInput(int step, const Rect& area, const Plan& plan, const Survey& survey) const {
  const int input = plan.steps[step].inputs[0];
  if (input == 0) return ReadColors(area, plan, survey);
  const Frame frame = FrameAround(area, plan, survey);
  std::vector<Value> values(plan.steps.size());
  ComputeSteps(
      plan, {input}, frame, [&] { return ReadColors(frame.window, plan, survey); }, values);
  if (const auto* color = std::get_if<Rgb>(&values[input])) return Crop(*color, frame.CoreInWindow());
  Gray8 gray(area.size());
  CopyPixels(std::get<Gray8>(values[input]), frame.CoreInWindow(), gray, {});
  return gray;
}

const Slide& SlideFiles::PixelsFor(const Survey& survey) const {
  if (!survey.canvas) return *slide;
  const std::lock_guard lock(changing_);
  if (!covered_slide_) covered_slide_ = CoverCanvas(*slide, *survey.canvas);
  return *covered_slide_;
}

const LabelFile& SlideFiles::LabelsFor(const Survey& survey) const {
  const LabelChanges& changes = survey.label_changes;
  const std::lock_guard lock(changing_);
  if (changed_labels_) return *changed_labels_;
  std::shared_ptr<const LabelFile> changed = labels;
  if (changes.is_split) changed = SplitIntoPieces(*changed, memory.limit);
  if (changes.offset != Point()) changed = MoveLabels(changed, changes.offset);
  changed_labels_ = changed;
  return *changed_labels_;
}

Point SlideFiles::OriginOfRegions() const {
  return region_file->counts_from_bounds ? slide->info().bounds_origin : Point();
}

RegionFile ReadRegionsOnSlide(const Path& path, const SlideInfo& slide, MemoryLimit memory) {
  RegionFile file = FromRegionFile([&] { return ReadRegionFile(path, memory); });
  const Point origin = file.counts_from_bounds ? slide.bounds_origin : Point();
  std::function place = [origin](Level0Position& corner) { corner = {corner.x + origin.x, corner.y + origin.y}; };
  if (file.is_in_nanometres) {
    if (!slide.centre_nm || !slide.scale)
      throw SlideError("{} is from NDP.view, and fits only a run on the NDPI file that it was drawn on", file.name);
    place = [centre = *slide.centre_nm, scale = *slide.scale, size = slide.size()](Level0Position& corner) {
      corner = {(corner.x - centre.x) / (1000 * scale.mpp_x) + size.width / 2.0,
                (corner.y - centre.y) / (1000 * scale.mpp_y) + size.height / 2.0};
    };
  }
  for (Region& region : file.regions) ForEachCorner(region, place);
  if (file.regions[0].is_ignored) file.regions.insert(file.regions.begin(), WholeSlide(slide.size()));
  return file;
}

std::string FingerprintOfSlidesRegions(const SlideInput& input) {
  return input.roi.empty() ? "" : FromRegionFile([&] { return FingerprintOfRegions(input.roi); });
}

Origin OriginOf(const SlideInput& input) {
  return {.input = FingerprintOf(Path(input.file)),
          .given_mpp = input.mpp,
          .regions = FingerprintOfSlidesRegions(input),
          .labels = input.labels.empty() ? "" : FingerprintOfLabels(input.labels),
          .series = ChosenSeries(input),
          .planes = input.planes};
}

}  // namespace slidemill
