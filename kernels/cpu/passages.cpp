#include "kernels/cpu/passages.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/passages.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// A word holds a row of one slice of the object, with two more columns on either side. The file is built for each
// instruction set for the sake of its bit counts.
constexpr int kMargin = 2;
constexpr int kSliceWidth = 64 - 2 * kMargin;
constexpr uint64_t kOwnColumns = ~uint64_t{0} >> 2 * kMargin << kMargin;

// Element n has the bits that are set in just n of the words.
HWY_INLINE std::array<uint64_t, 5> ByCount(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  const uint64_t ones = a ^ b ^ c ^ d;
  const uint64_t twos = (a & b) ^ (c & d) ^ ((a ^ b) & (c ^ d));
  return {~(a | b | c | d), ones & ~twos, twos & ~ones, ones & twos, a & b & c & d};
}

// The first and the last row stay empty.
HWY_INLINE void DrawBorder(const Object& object, int left, std::span<uint64_t> rows) {
  for (const Run& run : object.runs) {
    const int x0 = std::max(run.x0 - left, 0);
    const int x1 = std::min(run.x1 - left, 64);
    if (x0 < x1) rows[run.y - object.box.y0 + 1] |= ~uint64_t{0} >> (64 - (x1 - x0)) << x0;
  }
  uint64_t above = 0;
  for (size_t y = 1; y + 1 < rows.size(); ++y) {
    const uint64_t row = rows[y];
    rows[y] = row & ~(above & rows[y + 1] & row << 1 & row >> 1);
    above = row;
  }
}

std::array<int64_t, 4> PassagesOf(const Object& object, std::vector<uint64_t>& border) {
  std::array<int64_t, 4> counts{};
  for (int x = object.box.x0; x < object.box.x1; x += kSliceWidth) {
    border.assign(object.box.height() + 2, 0);
    DrawBorder(object, x - kMargin, border);
    for (size_t y = 1; y + 1 < border.size(); ++y) {
      const uint64_t above = border[y - 1];
      const uint64_t below = border[y + 1];
      const auto edges = ByCount(above, below, border[y] << 1, border[y] >> 1);
      const auto corners = ByCount(above << 1, above >> 1, below << 1, below >> 1);
      std::array<uint64_t, 4> passing{};
      for (size_t e = 0; e < edges.size(); ++e) {
        for (size_t c = 0; c < corners.size(); ++c) passing[kPassages[e][c]] |= edges[e] & corners[c];
      }
      for (const Passage kind : {kStraight, kDiagonal, kBent}) {
        counts[kind] += std::popcount(passing[kind] & border[y] & kOwnColumns);
      }
    }
  }
  return counts;
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

std::array<int64_t, 4> CountPassages(const Object& object, std::vector<uint64_t>& scratch) {
  return SLIDEMILL_DISPATCH(PassagesOf)(object, scratch);
}

}  // namespace slidemill::cpu
#endif
