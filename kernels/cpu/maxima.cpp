#include "kernels/cpu/maxima.h"

#include <bit>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include "core/parallel.h"
#include "kernels/cpu/word_fill.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/maxima.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

struct Candidate {
  Point place;
  int level;
};

// Adds the pixels above h that have no higher neighbour; of those side by side, one is enough. The first and the last
// column are not to be judged by the slack, so they need only be above h. A needless candidate costs only time.
template <class T>
void FindCandidates(const Plane<T>& image, T h, int y, Mask& scratch, std::vector<Candidate>& found) {
  const Full<T> d;
  const T* above = image.ClampedRow(y - 1);
  const T* row = image.Row(y);
  const T* below = image.ClampedRow(y + 1);
  const auto column = [=](int x) HWY_ATTR {
    return hn::Max(hn::Max(hn::LoadU(d, above + x), hn::LoadU(d, row + x)), hn::LoadU(d, below + x));
  };
  FillMaskRow(d, scratch, 0, [=](int x) HWY_ATTR {
    const auto needed =
        hn::Max(hn::Max(column(x - 1), column(x + 1)), hn::Max(column(x), hn::Set(d, static_cast<T>(h + 1))));
    return hn::Load(d, row + x) == needed;
  });
  for (int word = 0; word < scratch.words_per_row(); ++word) {
    for (uint64_t bits = scratch.Row(0)[word] & ~(scratch.Row(0)[word] << 1); bits != 0; bits &= bits - 1) {
      const int x = word * Mask::kWordBits + std::countr_zero(bits);
      found.push_back({{x, y}, row[x]});
    }
  }
  for (const int x : {0, image.width() - 1}) {
    if (row[x] > h) found.push_back({{x, y}, row[x]});
  }
}

// A counting sort.
template <class T>
std::vector<Candidate> CandidatesHighestFirst(const Plane<T>& image, T h) {
  constexpr int kTop = std::numeric_limits<T>::max();
  std::vector<std::vector<Candidate>> bands(CeilDiv(image.height(), kRowGrain));
  ParallelFor(static_cast<int>(bands.size()), 1, [&](int first, int last) HWY_ATTR {
    Mask scratch({image.width(), 1});
    for (int y = first * kRowGrain; y < std::min(last * kRowGrain, image.height()); ++y) {
      FindCandidates(image, h, y, scratch, bands[y / kRowGrain]);
    }
  });
  std::vector<uint32_t> places(kTop + 2);
  for (const std::vector<Candidate>& band : bands) {
    for (const Candidate& candidate : band) ++places[kTop - candidate.level + 1];
  }
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<Candidate> sorted(places.back());
  for (const std::vector<Candidate>& band : bands) {
    for (const Candidate& candidate : band) sorted[places[kTop - candidate.level]++] = candidate;
  }
  return sorted;
}

// A maximum of the flattened image is a connected piece of {image >= top - h} whose highest pixel is `top`.
// So nothing needs reconstructing: from each candidate, the highest first, flood down by h, word by word, and give
// up on meeting higher ground or an earlier flood. No pixel is flooded twice.
template <class T>
class PeakFlood {
 public:
  PeakFlood(const Plane<T>& image, int h)
      : image_(image),
        h_(h),
        marks_({image.height(), CeilDiv(image.width(), Mask::kWordBits)}, {}),
        maxima_(image.size()) {}

  // Candidates come in the order of their heights, and so from all over the image.
  HWY_INLINE void Expect(Point start) const {
    const int word = start.x / Mask::kWordBits;
    for (int y = std::max(start.y - 2, 0); y <= std::min(start.y + 2, image_.height() - 1); ++y) {
      for (int x = 0; x < Mask::kWordBits; x += 64 / sizeof(T)) Prefetch(image_, word * Mask::kWordBits + x, y);
      Prefetch(marks_, y, word);
    }
  }

  void From(const Candidate& start) {
    const auto [x, y] = start.place;
    const Pixels first{y, x / Mask::kWordBits, uint64_t{1} << x % Mask::kWordBits};
    if ((MarksOf(first).flooded & first.bits) != 0) return;
    top_ = start.level;
    const size_t kept = wet_.size();
    bool is_highest = Enter(first);
    for (size_t next = kept; next < wet_.size() && is_highest; ++next) is_highest = Spread(wet_[next]);
    for (const Pixels& pixels : std::span(wet_).subspan(kept)) MarksOf(pixels).flooded |= pixels.bits;
    if (!is_highest) wet_.resize(kept);
  }

  Mask Finish() {
    for (const Pixels& pixels : wet_) maxima_.Row(pixels.y)[pixels.word] |= pixels.bits;
    return std::move(maxima_);
  }

 private:
  struct Marks {
    uint64_t flooded;  // by earlier floods
    uint64_t touched;  // by those or by this one
  };

  struct Pixels {
    int y;
    int word;
    uint64_t bits;
  };

  Marks& MarksOf(const Pixels& pixels) { return marks_(pixels.y, pixels.word); }

  HWY_INLINE bool Spread(Pixels from) {
    const auto [y, word, bits] = from;
    const uint64_t around = bits | bits << 1 | bits >> 1;
    if (!Enter({y - 1, word, around}) || !Enter({y + 1, word, around})) return false;
    return ((bits & 1) == 0 || word == 0 || EnterColumn({y, word - 1, uint64_t{1} << 63})) &&
           (bits >> 63 == 0 || word + 1 == maxima_.words_per_row() || EnterColumn({y, word + 1, 1}));
  }

  bool EnterColumn(Pixels at) {
    return Enter({at.y - 1, at.word, at.bits}) && Enter(at) && Enter({at.y + 1, at.word, at.bits});
  }

  // Floods the runs that hold those pixels, as far as their word goes. It is false if the flood must give up.
  HWY_INLINE bool Enter(Pixels at) {
    if (at.y < 0 || at.y >= image_.height()) return true;
    auto& [flooded, touched] = MarksOf(at);
    const uint64_t open = Above(top_ - h_ - 1, at) & (~touched | flooded);
    if ((open & at.bits) == 0) return true;
    const uint64_t reached = FillRuns(open & at.bits, open);
    if ((reached & (flooded | Above(top_, at))) != 0) return false;
    touched |= reached;
    wet_.push_back({at.y, at.word, reached});
    return true;
  }

  HWY_INLINE uint64_t Above(int level, Pixels at) const {
    const Full<T> d;
    const T* row = image_.Row(at.y);
    const uint64_t bits =
        TestWord(d, at.word, [=](int x) HWY_ATTR { return hn::Load(d, row + x) > hn::Set(d, static_cast<T>(level)); });
    return at.word + 1 < maxima_.words_per_row() ? bits : bits & maxima_.LastWordBits();
  }

  const Plane<T>& image_;
  int h_;
  int top_ = 0;
  Plane<Marks> marks_;       // transposed, so that a small flood's share a cache line
  std::vector<Pixels> wet_;  // the maxima so far, and then this flood
  Mask maxima_;
};

template <class T>
Mask FloodPeaks(const Plane<T>& image, T h) {
  if (h == std::numeric_limits<T>::max()) return Mask(image.size());
  const std::vector<Candidate> starts = CandidatesHighestFirst(image, h);
  PeakFlood<T> flood(image, h);
  for (size_t i = 0; i < starts.size(); ++i) {
    flood.Expect(starts[std::min(i + 6, starts.size() - 1)].place);
    flood.From(starts[i]);
  }
  return flood.Finish();
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

template <class T>
Mask HMaxima(const Plane<T>& image, T h) {
  return SLIDEMILL_DISPATCH(FloodPeaks<T>)(image, h);
}
template Mask HMaxima(const Gray8&, uint8_t);
template Mask HMaxima(const Gray16&, uint16_t);

}  // namespace slidemill::cpu
#endif
