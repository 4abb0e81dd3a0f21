#include "kernels/cpu/detail_energy.h"

namespace slidemill::cpu {
namespace {

// At each pixel corner of the box, the sum of all that is above and to the left. It may wrap around, which the
// differences undo.
template <class T>
void SumAreas(const Plane<T>& image, const Rect& box, std::vector<uint32_t>& sums) {
  const int stride = box.width() + 1;
  sums.assign(static_cast<size_t>(stride) * (box.height() + 1), 0);
  for (int y = 0; y < box.height(); ++y) {
    const T* pixels = image.ClampedRow(box.y0 + y);
    uint32_t* row = &sums[(y + 1) * stride + 1];
    uint32_t along_row = 0;
    for (int x = 0; x < box.width(); ++x) {
      along_row += pixels[std::clamp(box.x0 + x, 0, image.width() - 1)];
      row[x] = row[x - stride] + along_row;
    }
  }
}

}  // namespace

template <class T>
DetailSums SumDetails(const Plane<T>& image, const Object& object, int levels, std::vector<uint32_t>& scratch) {
  const Rect box = object.box.Grown(1 << (levels - 1));
  const int stride = box.width() + 1;
  SumAreas(image, box, scratch);
  DetailSums sums{};
  for (int level = 0; level < levels; ++level) {
    const int across = 1 << level;
    const int down = across * stride;
    const auto square_from = [=](const uint32_t* corner) -> int64_t {
      return corner[down + across] - corner[down] - corner[across] + corner[0];
    };
    __int128_t total = 0;
    for (const Run& run : object.runs) {
      for (const uint32_t& corner : std::span(&scratch[(run.y - box.y0) * stride + run.x0 - box.x0], run.length())) {
        const int64_t a = square_from(&corner - down - across);
        const int64_t b = square_from(&corner - down);
        const int64_t c = square_from(&corner - across);
        const int64_t d = square_from(&corner);
        total += 4 * (a * a + b * b + c * c + d * d) - (a + b + c + d) * (a + b + c + d);
      }
    }
    sums[level] = static_cast<double>(total);
  }
  return sums;
}
template DetailSums SumDetails(const Gray8&, const Object&, int, std::vector<uint32_t>&);
template DetailSums SumDetails(const Gray16&, const Object&, int, std::vector<uint32_t>&);

}  // namespace slidemill::cpu
