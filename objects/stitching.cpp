#include "objects/stitching.h"

#include <map>

#include "kernels/cpu/components.h"

namespace slidemill {
namespace {

// One label of one patch.
struct Piece {
  Rect box;  // For the root of an object's pieces, it comes to hold them all.
  int64_t area = 0;
  int64_t area_in_core = 0;
  uint32_t parent = 0;
  bool has_partner = false;
};

// What a patch has drawn where it overlaps another.
struct Overlap {
  std::vector<Run> runs;  // The labels are indices of pieces.
  std::map<uint32_t, int64_t> areas;
  std::map<uint32_t, bool> is_in_other_core;
};

int LengthWithin(const Run& run, const Rect& area) {
  const Rect part = run.box().Intersection(area);
  return part.empty() ? 0 : part.width();
}

void AppendPartWithin(const Rect& area, const Run& run, uint32_t label, std::vector<Run>& runs) {
  const Rect part = run.box().Intersection(area);
  if (!part.empty()) runs.push_back({part.y0, part.x0, part.x1, label});
}

std::map<std::pair<uint32_t, uint32_t>, int64_t> CountSharedPixels(std::span<const Run> a, std::span<const Run> b) {
  std::map<std::pair<uint32_t, uint32_t>, int64_t> shared;
  while (!a.empty() && !b.empty()) {
    if (const int length = LengthWithin(a[0], b[0].box()); length > 0) shared[{a[0].label, b[0].label}] += length;
    std::span<const Run>& ends_first = std::pair(a[0].y, a[0].x1) < std::pair(b[0].y, b[0].x1) ? a : b;
    ends_first = ends_first.subspan(1);
  }
  return shared;
}

// Draws runs that may overlap, the later over the earlier, and gives the runs of what is then seen.
std::vector<Run> FlattenRuns(std::vector<Run> runs, const Rect& area) {
  constexpr uint32_t kNothing = UINT32_MAX;
  std::ranges::stable_sort(runs, {}, &Run::y);
  std::vector<Run> flat;
  std::vector<uint32_t> row(area.width(), kNothing);
  for (auto run = runs.begin(); run != runs.end();) {
    const int y = run->y;
    for (; run != runs.end() && run->y == y; ++run) std::fill_n(&row[run->x0 - area.x0], run->length(), run->label);
    for (int x = 0, end = 0; x < area.width(); x = end) {
      while (end < area.width() && row[end] == row[x]) ++end;
      if (row[x] != kNothing) flat.push_back({y - area.y0, x, end, row[x]});
    }
    std::ranges::fill(row, kNothing);
  }
  return flat;
}

class Stitcher {
 public:
  explicit Stitcher(std::span<const LabelledPatch> patches) : patches_(patches) {
    for (const LabelledPatch& patch : patches) AddPieces(patch);
    for (size_t a = 0; a < patches.size(); ++a) {
      for (size_t b = 0; b < a; ++b) {
        if (!patches[a].window.Intersection(patches[b].core).empty()) JoinAcross(a, b);
      }
    }
  }

  Labels Draw(const Rect& area, int max_object_size) {
    const auto oversize = static_cast<uint32_t>(pieces_.size());
    std::vector<Run> beyond_cores;
    std::vector<Run> in_cores;
    for (size_t patch = 0; patch < patches_.size(); ++patch) {
      const Rect core = patches_[patch].core.Intersection(area);
      for (const Run& run : patches_[patch].runs) {
        const Piece& piece = pieces_[first_pieces_[patch] + run.label];
        const uint32_t root = RootOf(first_pieces_[patch] + run.label);
        if (pieces_[root].box.size().Longest() > max_object_size) {
          AppendPartWithin(core, run, oversize, in_cores);
        } else if (piece.has_partner) {
          AppendPartWithin(core, run, root, in_cores);
        } else if (2 * piece.area_in_core > piece.area) {
          AppendPartWithin(core, run, root, in_cores);
          if (piece.area_in_core < piece.area) AppendPartWithin(area, run, root, beyond_cores);
        }
      }
    }
    beyond_cores.insert(beyond_cores.end(), in_cores.begin(), in_cores.end());
    Labels labels{area.size(), oversize, FlattenRuns(std::move(beyond_cores), area)};
    SplitLastLabel(labels);
    cpu::Renumber(labels);
    return labels;
  }

 private:
  // The runs that are labelled `labels.count` get further labels, by their connected pieces.
  static void SplitLastLabel(Labels& labels) {
    const uint32_t last = labels.count;
    std::vector<Run> pieces;
    std::ranges::copy_if(labels.runs, std::back_inserter(pieces), [&](const Run& run) { return run.label == last; });
    labels.count += cpu::LabelRuns(pieces, Connectivity::kEight);
    auto piece = pieces.begin();
    for (Run& run : labels.runs) {
      if (run.label == last) run.label += piece++->label;
    }
  }

  void AddPieces(const LabelledPatch& patch) {
    first_pieces_.push_back(static_cast<uint32_t>(pieces_.size()));
    for (const Run& run : patch.runs) {
      const uint32_t index = first_pieces_.back() + run.label;
      pieces_.resize(std::max<size_t>(pieces_.size(), index + 1));
      Piece& piece = pieces_[index];
      piece.box = piece.area > 0 ? piece.box.Union(run.box()) : run.box();
      piece.area += run.length();
      piece.area_in_core += LengthWithin(run, patch.core);
      piece.parent = index;
    }
  }

  Overlap OverlapOf(size_t patch, size_t other) const {
    Overlap overlap;
    for (const Run& run : patches_[patch].runs) {
      AppendPartWithin(patches_[other].window, run, first_pieces_[patch] + run.label, overlap.runs);
    }
    for (const Run& run : overlap.runs) {
      overlap.areas[run.label] += run.length();
      overlap.is_in_other_core[run.label] |= LengthWithin(run, patches_[other].core) > 0;
    }
    return overlap;
  }

  void JoinAcross(size_t patch_a, size_t patch_b) {
    const Overlap a = OverlapOf(patch_a, patch_b);
    const Overlap b = OverlapOf(patch_b, patch_a);
    for (const auto& [pair, shared] : CountSharedPixels(a.runs, b.runs)) {
      const auto [in_a, in_b] = pair;
      const bool both_cross = a.is_in_other_core.at(in_a) && b.is_in_other_core.at(in_b) &&
                              pieces_[in_a].area_in_core > 0 && pieces_[in_b].area_in_core > 0;
      if (!both_cross || 2 * shared <= std::min(a.areas.at(in_a), b.areas.at(in_b))) continue;
      pieces_[in_a].has_partner = pieces_[in_b].has_partner = true;
      const uint32_t root = RootOf(in_a);
      Piece& joined = pieces_[RootOf(in_b)];
      joined.parent = root;
      pieces_[root].box = pieces_[root].box.Union(joined.box);
    }
  }

  uint32_t RootOf(uint32_t index) {
    while (pieces_[index].parent != index) index = pieces_[index].parent = pieces_[pieces_[index].parent].parent;
    return index;
  }

  std::span<const LabelledPatch> patches_;
  std::vector<uint32_t> first_pieces_;  // by patch
  std::vector<Piece> pieces_;
};

}  // namespace

Labels StitchLabels(std::span<const LabelledPatch> patches, const Rect& area, int max_object_size) {
  return Stitcher(patches).Draw(area, max_object_size);
}

}  // namespace slidemill
