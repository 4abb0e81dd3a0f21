#include "kernels/cpu/reconstruct.h"

#include <utility>
#include <vector>

#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/morphology.h"
#include "kernels/cpu/word_fill.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/reconstruct_mask.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// Vincent's hybrid, on whole words: a few sweeps, which the compiler vectorises, do nearly all of it, and a stack the
// rest. A word is looked at again only if a neighbour has gained a pixel, so the work is linear.
class MaskFlood {
 public:
  MaskFlood(const Mask& marker, const Mask& limit, Connectivity connectivity)
      : size_(limit.size()),
        words_(limit.words_per_row()),
        limit_({words_, size_.height + 2}, 0),
        grown_(limit_.size(), 0),
        diagonals_(connectivity == Connectivity::kEight ? Mask::kFullWord : 0),
        seeds_(words_) {
    for (int y = 0; y < size_.height; ++y) {
      std::copy_n(limit.Row(y), words_, limit_.Row(y + 1));
      std::transform(marker.Row(y), marker.Row(y) + words_, limit.Row(y), grown_.Row(y + 1), std::bit_and());
    }
  }

  Mask Run(int sweep_pairs) {
    for (int pair = 0; pair < sweep_pairs; ++pair) {
      for (int y = 1; y <= size_.height; ++y) GrowRow(y);
      for (int y = size_.height; y >= 1; --y) GrowRow(y);
    }
    for (int y = 1; y <= size_.height; ++y) {
      FindSeeds(y);
      if (std::ranges::equal(seeds_, std::span(grown_.Row(y), words_))) continue;
      for (int i = 0; i < words_; ++i) {
        if (seeds_[i] != grown_(i, y)) Settle(grown_.Row(y) + i);
      }
    }
    Mask out(size_);
    for (int y = 0; y < size_.height; ++y) std::copy_n(grown_.Row(y + 1), words_, out.Row(y));
    return out;
  }

 private:
  // The pixels of a word that are grown, or next to one that is.
  static HWY_INLINE uint64_t Reached(const uint64_t* word, ptrdiff_t stride, uint64_t diagonals) {
    const auto upright = [=](int i) { return word[i - stride] | word[i + stride]; };
    const auto sideways = [=](int i) { return word[i] | (upright(i) & diagonals); };
    return word[0] | upright(0) | sideways(0) << 1 | sideways(0) >> 1 | sideways(-1) >> 63 | sideways(1) << 63;
  }

  void FindSeeds(int y) {
    const uint64_t* grown = grown_.Row(y);
    const uint64_t* limit = limit_.Row(y);
    const ptrdiff_t stride = grown_.stride();
    const uint64_t diagonals = diagonals_;
    uint64_t* seeds = seeds_.data();
    for (int i = 0; i < words_; ++i) seeds[i] = Reached(grown + i, stride, diagonals) & limit[i];
  }

  void GrowRow(int y) {
    FindSeeds(y);
    std::transform(seeds_.begin(), seeds_.end(), limit_.Row(y), grown_.Row(y),
                   [](uint64_t seeds, uint64_t limit) { return FillRuns(seeds, limit); });
  }

  void Settle(uint64_t* start) {
    const ptrdiff_t stride = grown_.stride();
    for (stack_ = {start}; !stack_.empty();) {
      uint64_t* word = stack_.back();
      stack_.pop_back();
      const uint64_t limit = limit_.Row(0)[word - grown_.Row(0)];
      if (limit == *word) continue;  // as on the border
      const uint64_t seeds = Reached(word, stride, diagonals_) & limit;
      if (seeds == *word) continue;
      const uint64_t before = std::exchange(*word, FillRuns(seeds, limit));
      const uint64_t gained = before ^ *word;
      stack_.insert(stack_.end(), {word - stride, word + stride});
      if ((gained & 1) != 0) stack_.insert(stack_.end(), {word - 1 - stride, word - 1, word - 1 + stride});
      if (gained >> 63 != 0) stack_.insert(stack_.end(), {word + 1 - stride, word + 1, word + 1 + stride});
    }
  }

  Size size_;
  int words_;
  Plane<uint64_t> limit_;  // with a border of zeros: a row above and below, and the slack
  Plane<uint64_t> grown_;
  uint64_t diagonals_;
  std::vector<uint64_t> seeds_;
  std::vector<uint64_t*> stack_;
};

Mask FloodMask(const Mask& marker, const Mask& limit, Connectivity connectivity, int sweep_pairs) {
  return MaskFlood(marker, limit, connectivity).Run(sweep_pairs);
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

Mask ReconstructSteps(const Mask& marker, const Mask& limit, Connectivity connectivity, int steps) {
  const Disk neighbours(connectivity == Connectivity::kFour ? 1 : 1.5);
  Mask grown = And(marker, limit);
  for (int step = 0; step < steps; ++step) grown = And(Dilate(grown, neighbours), limit);
  return grown;
}

Mask Reconstruct(const Mask& marker, const Mask& limit, Connectivity connectivity) {
  return SLIDEMILL_DISPATCH(FloodMask)(marker, limit, connectivity, 2);
}

Mask ReconstructLittle(const Mask& marker, const Mask& limit, Connectivity connectivity) {
  return SLIDEMILL_DISPATCH(FloodMask)(marker, limit, connectivity, 0);
}

}  // namespace slidemill::cpu
#endif
