#include "kernels/cpu/reconstruct.h"

#include <bit>
#include <limits>
#include <span>

#include "kernels/cpu/level_queue.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/reconstruct_exact.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace slidemill::cpu::HWY_NAMESPACE {

// Vincent's hybrid: sweeps settle most pixels, and a flood from the highest level down settles each of the
// rest once. Both planes have a border of zeros, so that neither needs to look out for the edge.
template <class T>
class Reconstruction {
 public:
  Reconstruction(const Plane<T>& marker, const Plane<T>& limit, Connectivity connectivity)
      : size_(limit.size()), connectivity_(connectivity), state_(Bordered(marker)), limit_(Bordered(limit)) {
    for (int y = 1; y <= size_.height; ++y) {
      std::transform(state_.Row(y), state_.Row(y) + size_.width, limit_.Row(y), state_.Row(y),
                     [](T a, T b) { return std::min(a, b); });
    }
  }

  Plane<T> Run() {
    for (int pair = 0; pair < kSweepPairs; ++pair) {
      for (int y = 1; y <= size_.height; ++y) Sweep<+1>(y);
      for (int y = size_.height; y >= 1; --y) Sweep<-1>(y);
    }
    LevelQueue queue(size_t{std::numeric_limits<T>::max()} + 1);
    for (int y = 1; y <= size_.height; ++y) RaiseAndQueue(y, queue);
    Flood(queue);
    Plane<T> out(size_);
    CopyPixels(state_, Rect::At({0, 1}, size_), out, {});
    return out;
  }

 private:
  static constexpr int kSweepPairs = 4;

  static Plane<T> Bordered(const Plane<T>& image) {
    Plane<T> bordered({image.width(), image.height() + 2}, 0);
    CopyPixels(image, Rect::Of(image.size()), bordered, {0, 1});
    return bordered;
  }

  template <class D>
  HWY_INLINE hn::Vec<D> HighestNeighbourIn(D d, const T* other_row) const {
    const auto straight = hn::LoadU(d, other_row);
    if (connectivity_ == Connectivity::kFour) return straight;
    return hn::Max(straight, hn::Max(hn::LoadU(d, other_row - 1), hn::LoadU(d, other_row + 1)));
  }

  // Along a row, v[x] = min(max(v[x], v[x - 1]), limit[x]) is a prefix scan over clamps: lane x holds the
  // range that whatever comes from behind is clamped to, and each round doubles how far behind that is.
  template <int kDirection, size_t kDistance, class D>
  static HWY_INLINE void ScanClamps(D d, hn::Vec<D>& low, hn::Vec<D>& high) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kDistance < hn::MaxLanes(D())) {
      const auto behind = [d](hn::Vec<D> v) HWY_ATTR {
        return kDirection > 0 ? hn::ShiftLeftLanes<kDistance>(d, v) : hn::ShiftRightLanes<kDistance>(d, v);
      };
      const auto high_behind = hn::Not(behind(hn::Not(high)));
      low = hn::Max(low, hn::Min(behind(low), high));
      high = hn::Max(low, hn::Min(high_behind, high));
      ScanClamps<kDirection, 2 * kDistance>(d, low, high);
    }
#else
    (void)d, (void)low, (void)high;
#endif
  }

  // Downwards and to the right, or upwards and to the left. Lanes shift cheaply only within 16 bytes.
  template <int kDirection>
  void Sweep(int y) {
    const hn::CappedTag<T, 16 / sizeof(T)> d;
    const int lanes = LanesOf(d);
    const int vectors = CeilDiv(size_.width, lanes);
    const T* done = state_.Row(y - kDirection);
    const T* limit = limit_.Row(y);
    T* row = state_.Row(y);
    for (int i = 0, x = kDirection > 0 ? 0 : (vectors - 1) * lanes; i < vectors; ++i, x += kDirection * lanes) {
      auto high = hn::Load(d, limit + x);
      auto low = hn::Min(hn::Max(hn::Load(d, row + x), HighestNeighbourIn(d, done + x)), high);
      ScanClamps<kDirection, 1>(d, low, high);
      const auto carried = hn::Set(d, row[kDirection > 0 ? x - 1 : x + lanes]);
      hn::Store(hn::Max(low, hn::Min(carried, high)), d, row + x);
    }
  }

  // One more geodesic step. Only the pixels that it raises can raise others.
  void RaiseAndQueue(int y, LevelQueue& queue) {
    const Full<T> d;
    T* row = state_.Row(y);
    for (int x = 0; x < size_.width; x += LanesOf(d)) {
      const auto rows =
          hn::Max(HighestNeighbourIn(d, state_.Row(y - 1) + x), HighestNeighbourIn(d, state_.Row(y + 1) + x));
      const auto sides = hn::Max(hn::LoadU(d, row + x - 1), hn::LoadU(d, row + x + 1));
      const auto offered = hn::Min(hn::Max(rows, sides), hn::Load(d, limit_.Row(y) + x));
      const auto before = hn::Load(d, row + x);
      hn::Store(hn::Max(before, offered), d, row + x);
      for (uint64_t raised = BitsOf(d, offered > before); raised != 0; raised &= raised - 1) {
        const T* pixel = row + x + std::countr_zero(raised);
        queue.Push(*pixel, static_cast<uint32_t>(pixel - state_.Row(0)));
      }
    }
  }

  void Flood(LevelQueue& queue) {
    const auto offsets = NeighbourOffsets(static_cast<int>(state_.stride()));
    const auto neighbours = std::span(offsets).first(static_cast<size_t>(connectivity_));
    T* state = state_.Row(0);
    const T* limit = limit_.Row(0);
    std::vector<uint32_t> front;
    while (!queue.empty()) {
      const auto level = static_cast<T>(queue.PopLevel(front));
      while (!front.empty()) {
        const ptrdiff_t pixel = front.back();
        front.pop_back();
        if (state[pixel] != level) continue;  // raised since, and spread from there
        for (const int offset : neighbours) {
          const ptrdiff_t next = pixel + offset;
          const T offered = std::min(level, limit[next]);
          if (offered <= state[next]) continue;
          state[next] = offered;
          if (offered == level) {
            front.push_back(static_cast<uint32_t>(next));
          } else {
            queue.Push(offered, static_cast<uint32_t>(next));
          }
        }
      }
    }
  }

  Size size_;
  Connectivity connectivity_;
  Plane<T> state_;
  Plane<T> limit_;
};

template <class T>
Plane<T> Reconstruct(const Plane<T>& marker, const Plane<T>& limit, Connectivity connectivity) {
  return Reconstruction<T>(marker, limit, connectivity).Run();
}

}  // namespace slidemill::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slidemill::cpu {

template <class T>
Plane<T> Reconstruct(const Plane<T>& marker, const Plane<T>& limit, Connectivity connectivity) {
  return SLIDEMILL_DISPATCH(Reconstruct<T>)(marker, limit, connectivity);
}
template Gray8 Reconstruct(const Gray8&, const Gray8&, Connectivity);
template Gray16 Reconstruct(const Gray16&, const Gray16&, Connectivity);

}  // namespace slidemill::cpu
#endif
