#include "kernels/cpu/components.h"

#include <bit>
#include <utility>

#include "kernels/cpu/run_forest.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/find_runs.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// Where a mask changes, and which runs touch, is as good as random. So the loops here do a little needless work
// rather than branch on it. The file is built for each instruction set for the sake of its bit counts.

size_t CountRuns(const Mask& mask) {
  size_t count = 0;
  const int words = mask.words_per_row();
  for (int y = 0; y < mask.height(); ++y) {
    uint64_t before = 0;
    for (const uint64_t word : std::span(mask.Row(y), words)) {
      count += std::popcount(word & ~(word << 1 | std::exchange(before, word) >> 63));
    }
  }
  return count;
}

// Every x where a row changes between clear and set. Their number is even, and each pair is a run.
class RowEdges {
 public:
  explicit RowEdges(const Mask& mask)
      : words_(mask.words_per_row() + 1), changing_(words_.size()), edges_(mask.width() + 1 + kAtOnce) {}

  void Find(const uint64_t* row) {
    const size_t last = words_.size() - 1;
    size_t count = 0;
    size_t changing = 0;
    uint64_t before = 0;
    for (size_t i = 0; i <= last; ++i) {
      const uint64_t word = i < last ? row[i] : 0;
      const uint64_t changes = word ^ (word << 1 | std::exchange(before, word) >> 63);
      words_[i] = {changes, count};
      count += std::popcount(changes);
      changing_[changing] = static_cast<int>(i);
      changing += changes != 0 ? 1 : 0;
    }
    runs_ = count / 2;
    for (const int i : std::span(changing_).first(changing)) List(words_[i], i * Mask::kWordBits);
  }

  std::span<Run> AppendRuns(int y, std::vector<Run>& runs) const {
    runs.resize(runs.size() + runs_);
    const std::span<Run> added = std::span(runs).last(runs_);
    for (size_t i = 0; i < added.size(); ++i) added[i] = {y, edges_[2 * i], edges_[2 * i + 1], 0};
    return added;
  }

  // For 0 <= x <= width + 1.
  uint32_t CountBelow(unsigned x) const {
    const Word& word = words_[x / Mask::kWordBits];
    return word.edges_before + std::popcount(word.changes & ~(Mask::kFullWord << x % Mask::kWordBits));
  }

 private:
  static constexpr int kAtOnce = 6;

  struct Word {
    uint64_t changes = 0;  // bit x is set where pixel x differs from the one to its left
    size_t edges_before = 0;
  };

  void List(Word word, int x) {
    int* next = &edges_[word.edges_before];
    do {
      for (int i = 0; i < kAtOnce; ++i, word.changes &= word.changes - 1) *next++ = x + std::countr_zero(word.changes);
    } while (word.changes != 0);
  }

  std::vector<Word> words_;  // and one more, in which a run that fills the last word ends
  std::vector<int> changing_;
  std::vector<int> edges_;
  size_t runs_ = 0;
};

std::vector<Run> RunsOf(const Mask& mask) {
  std::vector<Run> runs;
  runs.reserve(CountRuns(mask));
  RowEdges edges(mask);
  for (int y = 0; y < mask.height(); ++y) {
    edges.Find(mask.Row(y));
    edges.AppendRuns(y, runs);
  }
  return runs;
}

// Counting the edges of the row above tells which of its runs touch a run, without a search.
Labels RegionsOf(const Mask& mask, Connectivity connectivity) {
  struct Fork {
    uint32_t first;
    uint32_t end;
  };
  const int gap = connectivity == Connectivity::kEight ? 1 : 0;
  Labels labels{.size = mask.size()};
  labels.runs.reserve(CountRuns(mask));
  std::array<RowEdges, 2> rows{RowEdges(mask), RowEdges(mask)};
  std::vector<Fork> forks(mask.width() / 2 + 2);
  uint32_t above_start = 0;
  for (int y = 0; y < mask.height(); ++y) {
    const RowEdges& above = rows[(y + 1) % 2];
    const auto start = static_cast<uint32_t>(labels.runs.size());
    rows[y % 2].Find(mask.Row(y));
    rows[y % 2].AppendRuns(y, labels.runs);
    const std::span<Run> runs = labels.runs;
    size_t fork_count = 0;
    for (uint32_t i = start; i < runs.size(); ++i) {
      const uint32_t first = above_start + above.CountBelow(runs[i].x0 + 1 - gap) / 2;
      const uint32_t end = above_start + (above.CountBelow(runs[i].x1 + gap) + 1) / 2;
      runs[i].label = Pick(first < end, runs[first].label, i);
      forks[fork_count] = {first, end};
      fork_count += end > first + 1 ? 1 : 0;
    }
    for (const auto [first, end] : std::span(forks).first(fork_count)) {
      for (uint32_t i = first + 1; i < end; ++i) JoinTrees(runs, first, i);
    }
    above_start = start;
  }
  labels.count = NumberTrees(labels.runs);
  return labels;
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

std::vector<Run> FindRuns(const Mask& mask) { return SLIDEMILL_DISPATCH(RunsOf)(mask); }

Labels LabelRegions(const Mask& mask, Connectivity connectivity) {
  return SLIDEMILL_DISPATCH(RegionsOf)(mask, connectivity);
}

}  // namespace slidemill::cpu
#endif
