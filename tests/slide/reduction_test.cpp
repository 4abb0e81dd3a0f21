// Reading by region and reducing, on a slide whose pixels are a formula.
#include <cmath>

#include "core/units.h"
#include "input/calibration.h"
#include "input/chunked_slide.h"
#include "input/resampling.h"
#include "input/seams.h"
#include "kernels/cpu/instruction_sets.h"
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

TEST(Reduction, OfAVeryWideAreaHasNoSeamsBetweenItsColumns) {
  constexpr Size kWide{40000, 7};
  const Rgb pixels = ReadReduced(FormulaSlide(kWide, {240, 16}), 0, 3, Rect::Of(kWide.ReducedBy(3)), nullptr);
  for (const Point p : Picture(pixels.size()).Points())
    ASSERT_EQ(pixels.channels[1](p.x, p.y), BlockMean(kWide, 3, p, 1));
}

// The integral of a row up to `edge`: the cubic through its sums at the four nearest pixel edges. The row's ends
// repeat.
double IntegralUpTo(double edge, const std::vector<double>& row) {
  const int first = static_cast<int>(edge) - 1;
  double integral = 0;
  for (int knot = first; knot < first + 4; ++knot) {
    double term = 0;
    for (int i = -1; i < knot; ++i) term += row[std::clamp<int>(i, 0, static_cast<int>(row.size()) - 1)];
    for (int other = first; other < first + 4; ++other) term *= other == knot ? 1 : (edge - other) / (knot - other);
    integral += term;
  }
  return integral;
}

// Resamples each row, and turns the picture over.
Picture MeansAlongRows(const Picture& image, double factor, int count) {
  return Draw({image.size.height, count}, [&](Point p) {
    const auto first = image.pixels.begin() + p.x * image.size.width;
    const std::vector<double> row(first, first + image.size.width);
    return (IntegralUpTo((p.y + 1) * factor, row) - IntegralUpTo(p.y * factor, row)) / factor;
  });
}

TEST(ExactResampling, IsTheMeanOverEachPixelWhateverTheWindowAndTheInstructionSet) {
  for (const Size size : {Size{75, 140}, Size{2, 3}}) {
    for (const double factor : {0.6, 1.002, 0.5 / 0.34, 2.174, 37.3}) {
      const Size wanted = Scale{size, factor}.AnalysisSize();
      const Picture source = Draw(size, [](Point p) { return Formula(p.x, p.y, 1); });
      const Picture expected = MeansAlongRows(MeansAlongRows(source, factor, wanted.width), factor, wanted.height);
      const FormulaSlide slide(size, {32, 16});
      const Rgb whole = ReadResampled(slide, factor, Rect::Of(wanted), nullptr);
      EXPECT_EQ(slide.decodes, (Grid{size, {32, 16}}.count())) << "each chunk is decoded once";
      for (const Point p : expected.Points())
        ASSERT_NEAR(whole.channels[1](p.x, p.y), std::clamp(expected[p], 0.0, 255.0), 0.6) << factor;

      const Rect window{wanted.width / 3, wanted.height / 2, wanted.width, wanted.height};
      for (const std::string& set : cpu::InstructionSets()) {
        cpu::UseInstructionSet(set);
        const Rgb part = ReadResampled(slide, factor, window, nullptr);
        for (const Point p : Picture(window.size()).Points())
          ASSERT_EQ(part.At(p.x, p.y), whole.At(p.x + window.x0, p.y + window.y0)) << factor << " on " << set;
      }
      cpu::UseInstructionSet(cpu::InstructionSets().front());
    }
  }
}

// Reads the windows of a tiling in raster order, and compares each with a plain read of a twin.
void ExpectPlainWindows(Seams& seams, const FormulaSlide& slide, const FormulaSlide& twin, double factor,
                        int tile_side) {
  const Grid tiles{Scale{slide.info().size(), factor}.AnalysisSize(), {tile_side, tile_side}};
  std::vector<Rect> windows(tiles.count());
  for (int i = 0; i < tiles.count(); ++i) windows[i] = tiles.Cell(i).Grown(20).Intersection(Rect::Of(tiles.image));
  const auto windows_on = [&](const Rect& area) {
    return static_cast<int>(
        std::ranges::count_if(windows, [&](const Rect& one) { return !one.Intersection(area).empty(); }));
  };
  for (const Rect& window : windows) {
    Damage damage;
    Damage expected_damage;
    const Rgb pixels = seams.Read({slide, "slide", factor, windows_on, 40}, window, &damage);
    const Rgb expected = ReadResampled(twin, factor, window, &expected_damage);
    for (const Point p : Picture(window.size()).Points()) ASSERT_EQ(pixels.At(p.x, p.y), expected.At(p.x, p.y));
    EXPECT_EQ(damage, expected_damage);
  }
}

TEST(Seams, DecodeEachChunkOnceAndThenHoldNothing) {
  for (const int factor : {1, 2, 3}) {
    for (const Size chunk : {Size{128, 128}, Size{48, 80}, Size{701, 5}}) {
      const FormulaSlide slide({701, 555}, chunk);
      const FormulaSlide twin({701, 555}, chunk);
      Seams seams;
      ExpectPlainWindows(seams, slide, twin, factor, 256 / factor);
      EXPECT_EQ(slide.decodes, (Grid{{701, 555}, chunk}.count()));
      EXPECT_GT(twin.decodes, slide.decodes);
      EXPECT_EQ(seams.HeldBytes(), 0);
    }
  }
}

TEST(Seams, ServeAFactorThatIsNotWholeToo) {
  for (const double factor : {0.8, 1.9}) {
    const FormulaSlide slide({701, 555}, {16, 16});
    const FormulaSlide twin({701, 555}, {16, 16});
    Seams seams;
    ExpectPlainWindows(seams, slide, twin, factor, 100);
    EXPECT_LT(slide.decodes, 0.8 * twin.decodes);
  }
}

TEST(Seams, DecodeStripsOnceForAWholeRowOfTilesAsFarAsTheirRoomAllows) {
  constexpr Size kStripped{8200, 2560};  // more than the slide itself keeps
  const auto decodes_with = [&](size_t room) {
    class BlankStrips final : public ChunkedSlide {
     public:
      explicit BlankStrips(Size size) { AddLevel(size, {size.width, 8}); }
      mutable int decodes = 0;

     private:
      void Decode(int /*level*/, const Rect& /*area*/, Rgb& /*out*/) const override { ++decodes; }
    };
    const BlankStrips slide(kStripped);
    Seams seams;
    seams.LimitTo(room);
    for (const int x : {0, 100, 200}) {
      seams.Read({slide, "slide", 1, [](const Rect& /*area*/) { return 3; }}, {x, 0, x + 100, kStripped.height},
                 nullptr);
      EXPECT_LE(seams.HeldBytes(), room);
    }
    return slide.decodes;
  };
  EXPECT_EQ(decodes_with(1 << 30), kStripped.height / 8);
  EXPECT_LT(decodes_with(32 << 20), decodes_with(0));
}

TEST(Seams, TellEveryWindowOfItsDamage) {
  const FormulaSlide slide({512, 512}, {64, 64}, Point{256, 192});
  for (const double factor : {1.0, 1.02}) {
    Seams seams;
    ExpectPlainWindows(seams, slide, slide, factor, 256);
  }
}

TEST(Seams, KeepToTheirRoomAndStillServeTheNextTile) {
  constexpr size_t kRoom = 1 << 20;
  const FormulaSlide slide({4096, 512}, {128, 128});
  const FormulaSlide twin({4096, 512}, {128, 128});
  Seams seams;
  seams.LimitTo(kRoom);
  ExpectPlainWindows(seams, slide, twin, 1, 256);
  EXPECT_EQ(slide.decodes, 32 * 6) << "only the two rows of chunks between the rows of tiles are decoded twice";
  EXPECT_LE(seams.HeldBytes(), kRoom);
}

TEST(Seams, NeedNoRoom) {
  const FormulaSlide slide({512, 512}, {64, 64});
  Seams seams;
  seams.LimitTo(0);
  ExpectPlainWindows(seams, slide, slide, 2, 100);
  EXPECT_EQ(seams.HeldBytes(), 0);
}

TEST(Seams, KeepSlidesApart) {
  const FormulaSlide slide({128, 128}, {128, 128});
  const FormulaSlide other({128, 128}, {128, 128});
  const auto two = [](const Rect& /*area*/) { return 2; };
  Seams seams;
  seams.Read({slide, "slide", 1, two}, {0, 0, 70, 128}, nullptr);
  seams.Read({other, "other", 1, two}, {0, 0, 70, 128}, nullptr);
  EXPECT_EQ(other.decodes, 1);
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
