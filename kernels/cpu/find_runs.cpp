#include "kernels/cpu/regions.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/find_runs.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// Which words change, and how often, is as good as random. So the loops here do a little needless work
// rather than branch on it. The file is built for each instruction set for the sake of its bit counts.

// Bit x is set where pixel x differs from the one to its left.
HWY_INLINE uint64_t Changes(const uint64_t* row, int word) {
  return row[word] ^ (row[word] << 1 | (word > 0 ? row[word - 1] >> 63 : 0));
}

size_t CountRuns(const Mask& mask) {
  size_t count = 0;
  const int words = mask.words_per_row();
  for (int y = 0; y < mask.height(); ++y) {
    const uint64_t* row = mask.Row(y);
    for (int word = 0; word < words; ++word) count += std::popcount(Changes(row, word) & row[word]);
  }
  return count;
}

constexpr int kEdgesAtOnce = 6;

// Writes every x where the row changes between clear and set, and returns the end. Their number is even.
HWY_INLINE int* FindEdges(const Mask& mask, int y, int* changing_words, int* edges) {
  const uint64_t* row = mask.Row(y);
  const int words = mask.words_per_row();
  int changing = 0;
  for (int word = 0; word < words; ++word) {
    changing_words[changing] = word;
    changing += Changes(row, word) != 0 ? 1 : 0;
  }
  for (const int word : std::span(changing_words, changing)) {
    uint64_t changes = Changes(row, word);
    int* next = edges;
    edges += std::popcount(changes);
    do {
      for (int i = 0; i < kEdgesAtOnce; ++i, changes &= changes - 1) {
        *next++ = word * Mask::kWordBits + std::countr_zero(changes);
      }
    } while (changes != 0);
  }
  if (row[words - 1] >> 63 != 0) *edges++ = mask.width();
  return edges;
}

std::vector<Run> RunsOf(const Mask& mask) {
  std::vector<Run> runs(CountRuns(mask));
  std::vector<int> changing_words(mask.words_per_row());
  std::vector<int> edges(mask.width() + 1 + kEdgesAtOnce);
  Run* next = runs.data();
  for (int y = 0; y < mask.height(); ++y) {
    const int* end = FindEdges(mask, y, changing_words.data(), edges.data());
    for (const int* edge = edges.data(); edge < end; edge += 2) *next++ = {y, edge[0], edge[1], 0};
  }
  return runs;
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

std::vector<Run> FindRuns(const Mask& mask) { return SLIDEMILL_DISPATCH(RunsOf)(mask); }

}  // namespace slidemill::cpu
#endif
