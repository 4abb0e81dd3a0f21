#include "objects/piece_joiner.h"

#include <utility>

#include "kernels/cpu/run_forest.h"

namespace slidemill {
namespace {

std::pair<int, int> StartOfRun(const Run& run) { return {run.y, run.x0}; }

// The smaller is copied to the larger, which may be most of the slide.
void Absorb(Piece other, Piece& whole) {
  if (other.runs.size() > whole.runs.size()) std::swap(other, whole);
  whole.runs.insert(whole.runs.end(), other.runs.begin(), other.runs.end());
  for (size_t i = 0; i < other.samples.size(); ++i)
    whole.samples[i].insert(whole.samples[i].end(), other.samples[i].begin(), other.samples[i].end());
}

// The tiles' edges have cut some of the runs in two.
void PutRunsInOrder(std::vector<Run>& runs) {
  if (!std::ranges::is_sorted(runs, {}, StartOfRun)) std::ranges::sort(runs, {}, StartOfRun);
  size_t kept = 0;
  for (const Run run : runs) {
    if (kept > 0 && runs[kept - 1].y == run.y && runs[kept - 1].x1 == run.x0) {
      runs[kept - 1].x1 = run.x1;
    } else {
      runs[kept++] = run;
    }
  }
  runs.resize(kept);
}

// The label of element i is the number of piece i's object. The labels of `links` and `borders` are pieces.
std::vector<Run> NumberObjects(size_t pieces, std::span<const Run> links, std::vector<Run> borders) {
  std::vector<Run> forest(pieces);
  for (uint32_t i = 0; i < pieces; ++i) forest[i].label = i;
  std::ranges::sort(borders, {}, StartOfRun);
  for (const Run& link : links) {
    auto run = std::ranges::upper_bound(borders, StartOfRun(link), {},
                                        [](const Run& one) { return std::pair(one.y, one.x1); });
    for (; run != borders.end() && run->y == link.y && run->x0 < link.x1; ++run)
      cpu::JoinTrees(forest, link.label, run->label);
  }
  cpu::NumberTrees(forest);
  return forest;
}

}  // namespace

std::vector<Piece> PieceJoiner::JoinRow(std::vector<TilePieces> tiles) {
  std::vector<Piece> pieces = std::exchange(unfinished_, {});
  std::vector<Run> links = std::exchange(links_, {});
  std::vector<Run> borders;
  for (TilePieces& tile : tiles) {
    const Rect& core = tile.core;
    const auto first = static_cast<uint32_t>(pieces.size());
    for (const Run& link : tile.links)
      (link.y < core.y1 ? links : links_).push_back({link.y, link.x0, link.x1, first + link.label});
    for (Piece& piece : tile.pieces) {
      for (const Run& run : piece.runs) {
        if (run.y == core.y0 || run.x0 == core.x0 || run.x1 == core.x1)
          borders.push_back({run.y, run.x0, run.x1, static_cast<uint32_t>(pieces.size())});
      }
      pieces.push_back(std::move(piece));
    }
  }

  const std::vector<Run> numbers = NumberObjects(pieces.size(), links, std::move(borders));
  std::vector<Piece> objects;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (numbers[i].label == objects.size()) {
      objects.push_back(std::move(pieces[i]));
    } else {
      Absorb(std::move(pieces[i]), objects[numbers[i].label]);
    }
  }
  for (Piece& object : objects) std::ranges::for_each(object.samples, cpu::AddUpEqualValues);

  std::vector<std::optional<uint32_t>> places(objects.size());
  for (Run& link : links_) {
    const uint32_t object = numbers[link.label].label;
    link.label = places[object].value_or(unfinished_.size());
    if (!std::exchange(places[object], link.label)) unfinished_.push_back(std::exchange(objects[object], {}));
  }
  std::erase_if(objects, [](const Piece& object) { return object.runs.empty(); });
  for (Piece& object : objects) PutRunsInOrder(object.runs);
  std::ranges::sort(objects, {}, [](const Piece& object) { return StartOfRun(object.runs[0]); });
  return objects;
}

}  // namespace slidemill
