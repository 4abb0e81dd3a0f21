#include "survey/empty_tiles.h"

#include "slide/overview.h"
#include "survey/tissue.h"

namespace slidemill {
namespace {

// Only the chunk's middle counts, since reduction and JPEG smear the neighbours' colour over its edges.
bool ShowsTissue(const Rect& chunk, const Overview& overview, const Mask& stained) {
  constexpr int kLeastShare = 8;  // one cell in so many
  const auto column = [&](int x) { return std::min(static_cast<int>(x / overview.cell_width), stained.width() - 1); };
  const auto row = [&](int y) { return std::min(static_cast<int>(y / overview.cell_height), stained.height() - 1); };
  const Rect cells{column(chunk.x0 + chunk.width() / 4), row(chunk.y0 + chunk.height() / 4),
                   column(chunk.x1 - 1 - chunk.width() / 4) + 1, row(chunk.y1 - 1 - chunk.height() / 4) + 1};
  int64_t count = 0;
  for (int y = cells.y0; y < cells.y1; ++y) {
    for (int x = cells.x0; x < cells.x1; ++x) count += stained(x, y) ? 1 : 0;
  }
  return count * kLeastShare >= cells.size().Area();
}

}  // namespace

std::string DescribeMissingTissue(const Slide& slide, double mpp, bool is_one_channel) {
  const SlideInfo& info = slide.info();
  if (info.levels.size() < 2) return {};
  std::vector<Rect> chunks = slide.EmptyChunks();
  if (chunks.empty()) return {};
  const double second_level = 1.0 * info.size().width / info.levels[1].size.width;
  const Overview overview = ReadOverview(slide, std::max(OverviewCellFor(info.size(), mpp), second_level), 1, kWhite);
  const Tissue tissue = is_one_channel ? FindTissueInDark(overview.pixels.channels[0], overview.cell_width * mpp)
                                       : FindTissue(overview.pixels, overview.cell_width * mpp, true);
  std::erase_if(chunks, [&](const Rect& chunk) { return !ShowsTissue(chunk, overview, tissue.stained); });
  if (chunks.empty()) return {};
  return fmt::format(
      "{} tile(s) have no bytes although the overview shows tissue there, the first at x = {}, y = {}; they were read "
      "as background, so copy or export the file again",
      chunks.size(), chunks[0].x0, chunks[0].y0);
}

}  // namespace slidemill
