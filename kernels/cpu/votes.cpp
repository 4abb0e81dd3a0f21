#include "kernels/cpu/votes.h"

#include "core/parallel.h"
#include "kernels/cpu/components.h"
#include "kernels/cpu/run_forest.h"

namespace slidemill::cpu {
namespace {

// Splits one region after another, in arrays of cells over the region's box and a rim. Between regions they hold zeros.
class Ballot {
 public:
  Ballot(const Gray8& right, const Gray8& down, int least_votes)
      : right_(right), down_(down), least_votes_(least_votes) {}

  // Appends the region's runs, each labelled with the centre that it has voted for, unless all have voted alike.
  void Split(const Object& region, std::vector<Run>& pieces) {
    box_ = region.box.Grown(1);
    pointers_.resize(std::max<size_t>(pointers_.size(), box_.size().Area()));
    tally_.resize(pointers_.size());
    SetPointers(region);
    goals_.clear();
    for (const Run& run : region.runs) {
      for (const int pointer : CellsOf(pointers_, run)) ++tally_[goals_.emplace_back(pointers_[pointer])];
    }
    NumberCentres(region);
    const auto centre_of = [this](int goal) { return static_cast<uint32_t>(tally_[goal]); };
    if (std::ranges::any_of(goals_, [&](int goal) { return centre_of(goal) != centre_of(goals_[0]); })) {
      auto goal = goals_.begin();
      for (const Run& run : region.runs) {
        for (int x = run.x0; x < run.x1; ++x, ++goal) {
          if (x == run.x0 || centre_of(*goal) != pieces.back().label) pieces.push_back({run.y, x, x, centre_of(*goal)});
          ++pieces.back().x1;
        }
      }
    }
    for (const Run& run : centres_) std::ranges::fill(CellsOf(tally_, run), 0);
    for (const Run& run : region.runs) std::ranges::fill(CellsOf(pointers_, run), 0);
  }

 private:
  int CellAt(int x, int y) const { return (y - box_.y0) * box_.width() + x - box_.x0; }
  std::span<int> CellsOf(std::vector<int>& cells, const Run& run) const {
    return std::span(cells).subspan(CellAt(run.x0, run.y), run.length());
  }

  // Cell 0 lies in the rim, so a pointer of 0 marks a cell outside the region.
  void SetPointers(const Object& region) {
    const Rect bounds = box_.Intersection(Rect::Of(right_.size()));
    const auto steps = [](int offset) { return (offset - 126) >> 2; };
    for (const Run& run : region.runs) std::ranges::fill(CellsOf(pointers_, run), 1);
    for (const Run& run : region.runs) {
      const uint8_t* right = right_.Row(run.y);
      const uint8_t* down = down_.Row(run.y);
      for (int x = run.x0, cell = CellAt(x, run.y); x < run.x1; ++x, ++cell) {
        const int target = CellAt(std::clamp(x + steps(right[x]), bounds.x0, bounds.x1 - 1),
                                  std::clamp(run.y + steps(down[x]), bounds.y0, bounds.y1 - 1));
        pointers_[cell] = pointers_[target] != 0 ? target : cell;
      }
    }
  }

  // Turns the tally of votes into the number of each cell's centre, from 1.
  void NumberCentres(const Object& region) {
    centres_.clear();
    const int width = box_.width();
    for (const Run& run : region.runs) {
      const int* cell = &tally_[CellAt(run.x0, run.y)];
      const auto column = [width](const int* middle) { return middle[-width] + *middle + middle[width]; };
      int left = column(cell - 1);
      int own = column(cell);
      for (int x = run.x0; x < run.x1; ++x) {
        const int next = column(++cell);
        if (left + own + next >= least_votes_) {
          if (centres_.empty() || centres_.back().y != run.y || centres_.back().x1 != x) centres_.push_back({run.y, x});
          centres_.back().x1 = x + 1;
        }
        left = std::exchange(own, next);
      }
    }
    for (const int goal : goals_) tally_[goal] = 0;
    LabelRuns(centres_, Connectivity::kEight);
    for (const Run& run : centres_) std::ranges::fill(CellsOf(tally_, run), run.label + 1);
  }

  const Gray8& right_;
  const Gray8& down_;
  int least_votes_;
  Rect box_;
  std::vector<int> pointers_;
  std::vector<int> tally_;
  std::vector<int> goals_;  // of the region's pixels, in raster order
  std::vector<Run> centres_;
};

// Gives runs in raster order a label for each 8-connected region of equal labels, and returns how many there are.
uint32_t LabelEqualRuns(std::span<Run> runs) {
  std::vector<uint32_t> given(runs.size());
  uint32_t above = 0;
  for (uint32_t i = 0; i < runs.size(); ++i) {
    Run& run = runs[i];
    while (runs[above].y < run.y - 1 || (runs[above].y < run.y && runs[above].x1 < run.x0)) ++above;
    given[i] = std::exchange(run.label, i);
    for (uint32_t j = above; runs[j].y < run.y && runs[j].x0 <= run.x1; ++j) {
      if (given[j] == given[i]) JoinTrees(runs, i, j);
    }
  }
  return NumberTrees(runs);
}

}  // namespace

Labels SplitByVotes(const Mask& mask, const Gray8& right, const Gray8& down, int least_votes) {
  const Labels whole = LabelRegions(mask, Connectivity::kEight);
  const Objects regions = Gather(whole, Selection(whole.count, 1));
  std::vector<std::vector<Run>> pieces(whole.count);
  ParallelFor(static_cast<int>(whole.count), 1024, [&](int first, int last) {
    Ballot ballot(right, down, least_votes);
    for (int i = first; i < last; ++i) ballot.Split(regions.list[i], pieces[i]);
  });

  Labels labels{whole.size};
  std::vector<uint32_t> taken(whole.count);
  for (const Run& run : whole.runs) {
    if (pieces[run.label].empty()) {
      labels.runs.push_back(run);
      continue;
    }
    do {
      labels.runs.push_back(pieces[run.label][taken[run.label]++]);
    } while (labels.runs.back().x1 != run.x1);
  }
  labels.count = LabelEqualRuns(labels.runs);
  return labels;
}

}  // namespace slidemill::cpu
