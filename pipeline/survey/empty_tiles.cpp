#include "pipeline/survey/empty_tiles.h"

#include <set>
#include "input/overview.h"
#include "pipeline/survey/tissue.h"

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

bool IsLit(const Gray16& line) {
  int64_t zeros = 0;
  for (int y = 0; y < line.height(); ++y) zeros += std::count(line.Row(y), line.Row(y) + line.width(), 0);
  return 2 * zeros < line.size().Area();
}

}  // namespace

std::string DescribeHoles(const ChannelSource& source) {
  constexpr int kMostExamined = 256;
  const auto count = static_cast<int>(source.channels().size());
  const Grid grid{source.info().size(), source.info().levels[0].chunk};
  const auto number_of = [&](const Rect& area) {
    return area.y0 / grid.cell.height * grid.columns() + area.x0 / grid.cell.width;
  };
  std::vector<std::set<int>> missing(count);
  std::map<int, int> channels_without;
  for (int channel = 0; channel < count; ++channel) {
    for (const Rect& chunk : source.EmptyChunks(channel))
      ++channels_without[*missing[channel].insert(number_of(chunk)).first];
  }
  if (std::ranges::count(missing, static_cast<size_t>(grid.count()), &std::set<int>::size) == count)
    return "the image has no chunks at all, and so was read as empty; copy or export it again";
  for (int channel = 0, examined = 0; channel < count; ++channel) {
    for (const int number : missing[channel]) {
      const auto [x0, y0, x1, y1] = grid.Cell(number);
      const std::array<Rect, 4> borders{
          {{x0 - 1, y0, x0, y1}, {x1, y0, x1 + 1, y1}, {x0, y0 - 1, x1, y0}, {x0, y1, x1, y1 + 1}}};
      const auto is_stored = [&](const Rect& border) {
        return !border.Intersection(Rect::Of(grid.image)).empty() && !missing[channel].contains(number_of(border));
      };
      const bool is_enclosed =
          (is_stored(borders[0]) && is_stored(borders[1])) || (is_stored(borders[2]) && is_stored(borders[3]));
      if (!is_enclosed && channels_without[number] == count) continue;
      for (const Rect& border : borders) {
        Damage ignored;
        if (!is_stored(border) || ++examined > kMostExamined || !IsLit(source.Read(0, channel, border, &ignored)))
          continue;
        return fmt::format(
            "the channel {} lacks a chunk amid its signal, at x = {}, y = {}; that was read as empty, so copy or "
            "export the file again",
            source.channels()[channel].name, x0, y0);
      }
    }
  }
  return {};
}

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
