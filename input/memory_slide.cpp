#include "input/memory_slide.h"

namespace slidemill {
namespace {

class MemorySlide final : public Slide {
 public:
  MemorySlide(const uint8_t* pixels, Size size, size_t bytes_per_row) : pixels_(pixels), bytes_per_row_(bytes_per_row) {
    info_.format = "memory";
    info_.codec = "none";
    info_.levels = {{size, {256, 256}}};
  }

  void Read(int /*level*/, const Rect& area, Rgb& out, Point at, Damage* /*damage*/) const override {
    for (int y = 0; y < area.height(); ++y) {
      const uint8_t* row = pixels_ + (area.y0 + y) * bytes_per_row_ + 3 * area.x0;
      for (int c = 0; c < 3; ++c) {
        uint8_t* plane_row = out.channels[c].Row(at.y + y) + at.x;
        for (int x = 0; x < area.width(); ++x) plane_row[x] = row[3 * x + c];
      }
    }
  }

 private:
  const uint8_t* pixels_;
  size_t bytes_per_row_;
};

}  // namespace

std::unique_ptr<Slide> SlideInMemory(const uint8_t* pixels, Size size, size_t bytes_per_row) {
  if (pixels == nullptr || size.width < 1 || size.height < 1) throw SlideError("the image has no pixels");
  if (size.Longest() > Slide::kLargestSide) {
    throw SlideError("the image is larger than the limit of {} pixels a side", Slide::kLargestSide);
  }
  if (bytes_per_row < size_t{3} * size.width) {
    throw SlideError("a row of {} pixels cannot be {} bytes long; each pixel takes 3", size.width, bytes_per_row);
  }
  return std::make_unique<MemorySlide>(pixels, size, bytes_per_row);
}

}  // namespace slidemill
