#include "pipeline/survey/tissue.h"

#include <gtest/gtest.h>

#include "kernels/cpu/components.h"

namespace slidemill {
namespace {

constexpr Size kSize{200, 160};
constexpr Color kGlass{243, 243, 243};
constexpr Color kEosin{232, 176, 208};

Rgb Field(Color color) {
  Rgb image(kSize);
  image.Fill(Rect::Of(kSize), color);
  return image;
}

int AreaOf(const Mask& mask) {
  int area = 0;
  for (const Run& run : cpu::FindRuns(mask)) area += run.length();
  return area;
}

Tissue Find(const Rgb& image, bool exclude_marks = true) { return FindTissue(image, kOverviewMicrons, exclude_marks); }

TEST(Tissue, GlassOfAnyUsualTintIsNone) {
  for (const Color glass :
       {kGlass, kWhite, Color{222, 220, 224}, Color{245, 240, 229}, Color{206, 205, 192}, Color{150, 150, 150}}) {
    EXPECT_EQ(AreaOf(Find(Field(glass)).search), 0);
  }
}

TEST(Tissue, AFieldOfOneStainedColourIsKeptWhole) {
  const Color pale{242, 232, 240};
  const Color dense_hematoxylin{40, 33, 110};
  const Color pale_hematoxylin{150, 165, 215};
  const Color dense_dab{50, 28, 18};
  for (const Color stain :
       {kEosin, pale, dense_hematoxylin, pale_hematoxylin, dense_dab, Color{200, 40, 60}, Color{110, 110, 110}}) {
    EXPECT_EQ(AreaOf(Find(Field(stain)).solid), kSize.Area()) << int{stain[0]};
  }
}

TEST(Tissue, EverySectionCountsHoweverSmallOrPale) {
  Rgb image = Field(kGlass);
  image.Fill({10, 10, 60, 60}, {120, 60, 150});
  image.Fill({120, 20, 160, 50}, {240, 232, 240});
  image.Set(100, 130, kEosin);
  const Tissue tissue = Find(image);
  EXPECT_EQ(AreaOf(tissue.solid), 50 * 50 + 40 * 30 + 1);
  EXPECT_TRUE(tissue.search(103, 130));
  EXPECT_FALSE(tissue.search(110, 130));
}

TEST(Tissue, FatIsKeptWithTheSpacesInItsCells) {
  Rgb image = Field(kGlass);
  for (int at = 20; at <= 140; at += 20) {
    image.Fill({at, 20, at + 1, 141}, {240, 228, 238});
    image.Fill({20, at, 141, at + 1}, {240, 228, 238});
  }
  EXPECT_EQ(AreaOf(Find(image).solid), 121 * 121);
}

TEST(Tissue, MarksAreLeftOutEvenOnTissueUnlessThatIsTurnedOff) {
  for (const Color ink : {Color{0, 0, 0}, Color{45, 38, 46}, Color{30, 130, 80}, Color{40, 140, 140},
                          Color{30, 60, 180}, Color{25, 45, 125}, Color{9, 33, 31}, Color{14, 16, 92}}) {
    Rgb image = Field(kEosin);
    image.Fill({50, 50, 54, 54}, ink);
    image.Set(100, 100, ink);  // no larger than a nucleus
    const Tissue tissue = Find(image);
    EXPECT_FALSE(tissue.search(49, 49)) << int{ink[2]};
    EXPECT_TRUE(tissue.search(56, 52));
    EXPECT_TRUE(tissue.search(100, 100));
    EXPECT_EQ(AreaOf(tissue.marks) + AreaOf(tissue.solid), kSize.Area());
    EXPECT_EQ(AreaOf(Find(image, false).solid), kSize.Area());
  }
}

TEST(Tissue, ADarkFieldIsToldFromABlackBorder) {
  Rgb image = Field({3, 3, 10});
  EXPECT_TRUE(Find(image).is_dark_field);
  image.Fill({0, 0, 60, 160}, kGlass);
  EXPECT_FALSE(Find(image).is_dark_field);
}

}  // namespace
}  // namespace slidemill
