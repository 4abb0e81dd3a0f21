#include "pipeline/survey/quality.h"

#include <cmath>

#include "core/parallel.h"
#include "input/resampling.h"
#include "pipeline/survey/blur_map.h"
#include "pipeline/survey/sampling.h"
#include "pipeline/survey/stain_kind.h"

namespace slidemill {
namespace {

constexpr double kCoarsestForBlur = 1.05;  // microns per pixel

// The patches are in level 0. A sample takes the file's own tiles, since decoding is most of the cost: 40 of them, or
// one in 40 where that is more, up to 1,024. Leaving blur out needs all, and then they are the same for any kind of
// file.
std::vector<Rect> PatchesToJudge(const SlideFiles& files, const TissueMask& solid, bool takes_all,
                                 const Survey& survey) {
  constexpr int kUsualSide = 256;
  constexpr int64_t kUsualArea = int64_t{kUsualSide} * kUsualSide;
  const auto [size, chunk] = files.slide->info().levels[0];
  const auto fitted = [](int side) { return side <= 4 * kUsualSide ? RoundUp(kUsualSide / 2, side) : kUsualSide; };
  const Size patch = takes_all ? Size{4 * kUsualSide, 4 * kUsualSide} : Size{fitted(chunk.width), fitted(chunk.height)};
  std::vector<Rect> patches = CellsWithTissue(solid.Scaled(survey.scale.factor), {size, patch});
  if (takes_all) return patches;
  if (files.regions) std::erase_if(patches, [&](const Rect& one) { return files.regions->BoundsWithin(one).empty(); });
  const int64_t most = survey.is_brief ? 40 : 1024;
  const int64_t pixels = std::clamp(std::ssize(patches) * patch.Area() / 40, 40 * kUsualArea, most * kUsualArea);
  // A strip is decoded across its whole width. An image in one piece is decoded only once.
  const int64_t cost = chunk == size ? patch.Area() : int64_t{std::max(patch.width, chunk.width)} * patch.height;
  return Sample(patches, std::max<int64_t>(pixels / cost, 8));
}

// The pixels of the reduced image that lie wholly in the patch.
Rect PixelsWithin(const Rect& patch, double factor) {
  const auto up = [factor](int edge) { return static_cast<int>(std::ceil(edge / factor)); };
  const auto down = [factor](int edge) { return static_cast<int>(edge / factor); };
  return {up(patch.x0), up(patch.y0), down(patch.x1), down(patch.y1)};
}

// Calls visit(x, y, centre) for each cell whose centre, in analysis pixels, lies on the image.
template <class Visit>
void ForEachCellOf(const TissueMask& mask, Size image, const Visit& visit) {
  for (int y = 0; y < mask.cells.height(); ++y) {
    for (int x = 0; x < mask.cells.width(); ++x) {
      const Point centre{static_cast<int>((x + 0.5) * mask.cell_width), static_cast<int>((y + 0.5) * mask.cell_height)};
      if (Rect::Of(image).Contains(centre)) visit(x, y, centre);
    }
  }
}

// Leaves only the blur on the tissue that is studied, and gives its share of that.
std::optional<double> KeepBlurOnTissue(const TissueMask& solid, const RegionMap* regions, const Scale& scale,
                                       TissueMask& blurred) {
  Mask kept(blurred.cells.size());
  double on_tissue = 0;
  double blurry = 0;
  ForEachCellOf(blurred, scale.AnalysisSize(), [&](int x, int y, Point centre) {
    if (!solid.Contains(centre)) return;
    if (blurred.cells(x, y)) kept.Set(x, y);
    if (regions != nullptr && !regions->RegionAt({centre.x * scale.factor, centre.y * scale.factor})) return;
    ++on_tissue;
    blurry += kept(x, y) ? 1 : 0;
  });
  blurred.cells = std::move(kept);
  return on_tissue > 0 ? std::optional(std::round(1000 * blurry / on_tissue) / 1000) : std::nullopt;
}

// The result has the finer of the two grids.
TissueMask WithoutBlur(const TissueMask& tissue, const TissueMask& blurred, Size image) {
  const TissueMask& finer = tissue.cell_width < blurred.cell_width ? tissue : blurred;
  TissueMask sharp{Mask(finer.cells.size()), finer.cell_width, finer.cell_height};
  const Size all_cells{image.width + static_cast<int>(finer.cell_width) + 1,
                       image.height + static_cast<int>(finer.cell_height) + 1};
  ForEachCellOf(finer, all_cells, [&](int x, int y, Point centre) {
    if (tissue.Contains(centre) && !blurred.Contains(centre)) sharp.cells.Set(x, y);
  });
  return sharp;
}

std::string_view NameOfStain(std::string_view stain) {
  if (stain == "he") return "H&E";
  if (stain == "hdab") return "H-DAB";
  return stain == "other" ? "neither H&E nor H-DAB" : stain;
}

std::string_view AdviceFor(std::string_view stain) {
  if (stain == "he") return "use cells";
  if (stain == "hdab") return "use cells-ihc, or cells-membrane";
  return stain == "other" ? "see `slidemill pipelines`" : "use cells-fluorescence";
}

void WarnOfQuality(const Pipeline& pipeline, Survey& survey) {
  const std::string expected = pipeline.ExpectedStain();
  if (!expected.empty() && !survey.stain.empty() && survey.stain != expected) {
    survey.warnings.push_back(fmt::format("{} {}, but the pipeline is made for {}; {}", kOtherStainWarning,
                                          NameOfStain(survey.stain), NameOfStain(expected), AdviceFor(survey.stain)));
  }
  if (pipeline.exclude_blur && !survey.blurred_share && !survey.stain.empty()) {
    survey.warnings.emplace_back(
        "no blur was left out, since that takes tissue in brightfield, with a scale of 1 um per pixel or finer");
  }
  if (pipeline.objects != kNoStep && survey.blurred_share >= kMuchBlur) {
    survey.warnings.push_back(fmt::format("{:.0f}% of the tissue is blurred{}", 100 * survey.blurred_share.value_or(0),
                                          pipeline.exclude_blur
                                              ? ", and was left out"
                                              : "; scan it again, or leave that out with --set exclude_blur=true"));
  }
}

void SetBlurAgainstTissue(const SlideFiles& files, const Pipeline& pipeline, TissueMask& solid, Survey& survey) {
  const Scale& scale = survey.scale;
  TissueMask& kept = *survey.blurred;
  if (pipeline.exclude_blur) survey.tissue = WithoutBlur(survey.tissue, kept, scale.AnalysisSize());
  TissueMask sharp = pipeline.exclude_blur ? WithoutBlur(solid, kept, scale.AnalysisSize()) : solid.Scaled(1);
  survey.blurred_share = KeepBlurOnTissue(solid, files.regions ? &*files.regions : nullptr, scale, kept);
  solid = std::move(sharp);
}

}  // namespace

// Damage is for the tiles to report.
void SurveyQuality(const SlideFiles& files, const Pipeline& pipeline, Color glass, TissueMask& solid, Survey& survey) {
  if (files.channels && !files.channels->IsColorImage()) {
    survey.stain = "fluorescence";
    return WarnOfQuality(pipeline, survey);
  }
  const Scale& scale = survey.scale;
  const bool can_see_blur = scale.level0_mpp && *scale.level0_mpp <= kCoarsestForBlur;
  const Scale in_microns{scale.level0, can_see_blur ? 1 / *scale.level0_mpp : 1};
  const std::vector<Rect> patches = PatchesToJudge(files, solid, pipeline.exclude_blur, survey);
  for (size_t i = 0; i < patches.size() && !pipeline.exclude_blur; ++i) files.slide->Expect(0, patches[i]);
  std::vector<StainCensus> censuses(patches.size());
  BlurMap blur(in_microns.AnalysisSize());
  ParallelFor(static_cast<int>(patches.size()), 4, [&](int first, int last) {
    for (int i = first; i < last; ++i) {
      const Rect area = PixelsWithin(patches[i], in_microns.factor);
      if (area.empty()) continue;
      Damage damage;
      const Rgb pixels = ReadResampled(files.PixelsFor(survey), in_microns.factor, area, &damage);
      if (!damage.empty()) continue;
      censuses[i].Add(pixels, glass);
      if (can_see_blur) blur.Add(pixels, area.origin());
    }
  });
  StainCensus census;
  for (const StainCensus& one : censuses) census.Add(one);
  if (survey.stain.empty()) survey.stain = census.Verdict();

  // The rule for blur was not made for bright dots on black.
  if (const std::optional<TissueMask> blurred = blur.Blurred(); blurred && survey.stain != "fluorescence") {
    survey.blurred = blurred->Scaled(in_microns.factor / scale.factor);
    SetBlurAgainstTissue(files, pipeline, solid, survey);
  }
  WarnOfQuality(pipeline, survey);
}

}  // namespace slidemill
