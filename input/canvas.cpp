#include "input/canvas.h"

#include "kernels/cpu/components.h"

namespace slidemill {
namespace {

constexpr int kBrightestBlack = 24;  // JPEG rings along the scan's edge

class CoveredSlide final : public Slide {
 public:
  CoveredSlide(const Slide& slide, const TissueMask& canvas)
      : slide_(slide), canvas_{Mask(canvas.cells.size()), canvas.cell_width, canvas.cell_height} {
    info_ = slide.info();
    for (const Run& run : cpu::FindRuns(canvas.cells)) canvas_.cells.SetSpan(run.y, run.x0, run.x1);
  }

  void Read(int level, const Rect& area, Rgb& out, Point at, Damage* damage) const override {
    slide_.Read(level, area, out, at, damage);
    if (level > 0 || !canvas_.Touches(area)) return;
    for (int y = 0; y < area.height(); ++y) {
      for (int x = 0; x < area.width(); ++x) {
        if (std::ranges::max(out.At(at.x + x, at.y + y)) <= kBrightestBlack &&
            canvas_.Contains(area.origin() + Point{x, y})) {
          out.Set(at.x + x, at.y + y, info_.background);
        }
      }
    }
  }

  void Expect(int level, const Rect& area) const override { slide_.Expect(level, area); }
  std::optional<JpegTiles> JpegTilesUnder(const Rect& area) const override {
    return canvas_.Touches(area) ? std::nullopt : slide_.JpegTilesUnder(area);
  }

 private:
  const Slide& slide_;
  TissueMask canvas_;
};

}  // namespace

std::unique_ptr<Slide> CoverCanvas(const Slide& slide, const TissueMask& canvas) {
  return std::make_unique<CoveredSlide>(slide, canvas);
}

}  // namespace slidemill
