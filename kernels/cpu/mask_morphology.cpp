#include "core/parallel.h"
#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/morphology.h"

namespace slidemill::cpu {
namespace {

// Sets the left and right neighbour of every set pixel.
void Widen(uint64_t* row, int words) {
  uint64_t before = 0;
  for (int i = 0; i < words; ++i) {
    const uint64_t word = row[i];
    const uint64_t after = i + 1 < words ? row[i + 1] : 0;
    row[i] = word | word << 1 | word >> 1 | before >> 63 | after << 63;
    before = word;
  }
}

}  // namespace

// Horner's scheme over the disk's rows: the longest chord goes in first, and so is widened most often.
Mask Dilate(const Mask& mask, const Disk& disk) {
  Mask out(mask.size());
  const int words = mask.words_per_row();
  ForEachRow(out.height(), [&](int y) {
    uint64_t* row = out.Row(y);
    for (int dy = 0; dy <= disk.reach(); ++dy) {
      const uint64_t* above = mask.Row(std::max(y - dy, 0));
      const uint64_t* below = mask.Row(std::min(y + dy, mask.height() - 1));
      for (int i = 0; i < words; ++i) row[i] |= above[i] | below[i];
      const int next_chord = dy < disk.reach() ? disk.HalfChord(dy + 1) : 0;
      for (int chord = disk.HalfChord(dy); chord > next_chord; --chord) Widen(row, words);
    }
    out.TrimRow(y);
  });
  return out;
}

Mask Erode(const Mask& mask, const Disk& disk) { return Invert(Dilate(Invert(mask), disk)); }

}  // namespace slidemill::cpu
