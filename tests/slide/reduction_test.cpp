// Reading by region and reducing, on a slide whose pixels are a formula.
#include <cmath>

#include "kernels/cpu/instruction_sets.h"
#include "slide/calibration.h"
#include "slide/chunked_slide.h"
#include "tests/support/errors.h"
#include "tests/support/picture.h"

namespace slidemill::test {
namespace {

using testing::HasSubstr;

uint8_t Formula(int x, int y, int channel) {
  return static_cast<uint8_t>((x * 7919 + y * y * 31 + x * y + channel * 97) >> 2);
}

class FormulaSlide final : public ChunkedSlide {
 public:
  FormulaSlide(Size size, Size chunk, std::optional<Point> damaged = {}) : damaged_(damaged) { AddLevel(size, chunk); }

  mutable std::atomic<int> decodes = 0;

 private:
  void Decode(int /*level*/, const Rect& area, Rgb& out) const override {
    ++decodes;
    if (area.origin() == damaged_) throw SlideError("bad bytes");
    for (const Point p : Picture(area.size()).Points()) {
      for (int c = 0; c < 3; ++c) out.channels[c](p.x, p.y) = Formula(area.x0 + p.x, area.y0 + p.y, c);
    }
  }

  std::optional<Point> damaged_;
};

int BlockMean(Size size, int factor, Point at, int channel) {
  const Rect block = Rect::At(at, {1, 1}).Scaled(factor).Intersection(Rect::Of(size));
  double sum = 0;
  for (const Point p : Picture(block.size()).Points()) sum += Formula(block.x0 + p.x, block.y0 + p.y, channel);
  return static_cast<int>(std::lround(sum / static_cast<double>(block.size().Area())));
}

void ExpectBlockMeans(Size size, Size chunk, int factor) {
  const Size reduced = size.ReducedBy(factor);
  for (const Rect& area :
       {Rect::Of(reduced), Rect{reduced.width / 3, reduced.height / 2, reduced.width, reduced.height}}) {
    const FormulaSlide slide(size, chunk);
    const Rgb pixels = ReadReduced(slide, 0, factor, area, nullptr);
    for (const Point p : Picture(area.size()).Points()) {
      ASSERT_EQ(pixels.channels[p.x % 3](p.x, p.y), BlockMean(size, factor, p + area.origin(), p.x % 3))
          << factor << " at " << p.x << ", " << p.y;
    }
    const Rect chunks = Grid{size, chunk}.CellsUnder(area.Scaled(factor).Intersection(Rect::Of(size)));
    EXPECT_EQ(slide.decodes, chunks.size().Area()) << "each chunk is decoded once";
  }
}

TEST(Reduction, IsTheMeanOfEachBlockWhateverTheChunksAndTheWindow) {
  for (const std::string& set : cpu::InstructionSets()) {
    cpu::UseInstructionSet(set);
    for (const int factor : {1, 2, 3, 7, 256}) {
      ExpectBlockMeans({301, 403}, {240, 240}, factor);
      ExpectBlockMeans({131, 300}, {131, 5}, factor);
      ExpectBlockMeans({33, 1100}, {33, 1100}, factor);
    }
  }
  cpu::UseInstructionSet(cpu::InstructionSets().front());
}

TEST(Damage, IsAnErrorWithItsPositionUnlessItIsNoted) {
  const FormulaSlide slide({100, 100}, {32, 32}, Point{96, 32});
  EXPECT_THAT(MessageOf<SlideError>([&] {
                ReadReduced(slide, 0, 2, {0, 0, 50, 50}, nullptr);
              }),
              HasSubstr("x = 96, y = 32 is damaged: bad bytes"));
  Damage damage;
  EXPECT_EQ(ReadReduced(slide, 0, 2, {0, 0, 50, 50}, &damage).At(49, 20), kWhite);
  EXPECT_EQ(damage, (Damage{{96, 32, 100, 64}}));
}

TEST(Calibration, TakesOnlyABelievableScaleFromTheFile) {
  const auto from_file = [](double x, double y) {
    return Calibrate({.scale = RecordedScale{x, y, "tags"}}, std::nullopt);
  };
  EXPECT_EQ(from_file(0.25, 0.25).mpp, 0.25);
  EXPECT_NEAR(from_file(0.2500, 0.2520).mpp.value_or(0), 0.251, 1e-5);
  for (const Calibration& none :
       {from_file(352.8, 352.8), from_file(0.005, 0.005), from_file(0.25, 0.5), Calibrate({}, std::nullopt)}) {
    EXPECT_FALSE(none.mpp);
    EXPECT_THAT(none.lack, HasSubstr("--mpp"));
  }
}

TEST(Calibration, WarnsOnlyIfTheUserOverridesABelievableScaleByMoreThanFivePercent) {
  const auto warning = [](double recorded, double given) {
    return Calibrate({.scale = RecordedScale{recorded, recorded, "tags"}}, given).warning;
  };
  EXPECT_EQ(warning(0.5, 0.52), "");
  EXPECT_EQ(warning(352.8, 0.5), "");
  EXPECT_THAT(warning(0.5, 0.53), HasSubstr("overrides the file's 0.5"));
}

}  // namespace
}  // namespace slidemill::test
