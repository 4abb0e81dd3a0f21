#include "api/stored_pixels.h"

#include "input/channels/composite.h"
#include "input/fingerprint.h"
#include "input/overview.h"
#include "pipeline/survey/tissue.h"
#include "results/summary/summary_file.h"

namespace slidemill {

StoredPixels OpenPixelsOf(const StoredStudy& study, const StoredSlide& slide) {
  const Origin origin = LoadSummary(study.folder.Slide(slide.id)).value_or(Summary()).origin;
  const std::vector<Path> files = study.Locate(slide.path);
  if (files.empty())
    throw SlideError("{} is not found; start in the folder from which that path leads to it", slide.path);
  const auto file = std::ranges::find_if(
      files, [&](const Path& one) { return origin.input.empty() || HasFingerprint(one, origin.input); });
  if (file == files.end()) throw SlideError("{} has changed since the run", files[0].string());
  StoredPixels pixels{OpenAsPicture(*file, origin.series, origin.planes)};
  const SlideInfo& info = pixels.picture->info();
  if (!info.series.empty() &&
      info.series.at(info.series_read).kind == Series::Kind::kPhoto)  // Such an image can name the patient.
    throw SlideError("that series of {} is a photo of the glass or its label", slide.path);
  if (origin.planes) pixels.channels = OpenChannels(*file, origin.series, *origin.planes);
  return pixels;
}

StoredPixels OpenPixelsOf(const SlideInput& input) {
  constexpr double kGlance = 512;
  std::unique_ptr<Slide> colors;
  try {
    colors = OpenSlideFile(input.file, input.series);
  } catch (const SlideError&) {
    colors.reset();  // If the file is at fault, the channels tell so too.
  }
  if (colors) {
    const Overview glance =
        ReadOverview(*colors, colors->info().size().Longest() / kGlance, 1, colors->info().background);
    if (!FindTissue(glance.pixels, 4 * kOverviewMicrons, false).is_dark_field) return {std::move(colors)};
  }
  const std::shared_ptr<const ChannelSource> channels =
      OpenChannels(input.file, input.series, input.planes.value_or(PlaneChoice()));
  return {Compose(channels, UsualDisplays(*channels)), channels};
}

}  // namespace slidemill
