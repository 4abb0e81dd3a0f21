#include "objects/outline.h"

#include <gtest/gtest.h>

#include <set>

#include "tests/support/picture.h"

namespace slidemill::test {
namespace {

// Adds the ring's winding number to every pixel, and fails if it passes any corner twice.
void AddWinding(std::span<const Point> ring, Picture& winding) {
  std::set<std::pair<int, int>> passed;
  for (size_t i = 0; i < ring.size(); ++i) {
    const Point to = ring[(i + 1) % ring.size()];
    ASSERT_NE(ring[i].x == to.x, ring[i].y == to.y);
    const Point step{std::clamp(to.x - ring[i].x, -1, 1), std::clamp(to.y - ring[i].y, -1, 1)};
    for (Point p = ring[i]; p != to; p = p + step) {
      ASSERT_TRUE(passed.emplace(p.x, p.y).second) << "the ring touches itself";
      for (int x = 0; x < p.x && step.y != 0; ++x) winding[{x, std::min(p.y, p.y + step.y)}] += step.y;
    }
  }
}

TEST(Outline, HasSimpleRingsThatEncloseExactlyThePixelsAndAShellForEachPart) {
  std::mt19937 random(1);
  OutlineTracer tracer;
  for (int trial = 0; trial < 80; ++trial) {
    const Picture labels =
        NumberRegions(MakePicture(kPatterns[trial % kPatterns.size()], {23, 17}, Kind::kMask, random), 8);
    const Value objects = ToValue(labels, Kind::kObjects);
    for (const Object& object : std::get<Objects>(objects).list) {
      const Picture own = Draw(labels.size, [&](Point p) { return labels[p] == labels[object.anchor()]; });
      const Outline& outline = tracer.Trace(object.runs);
      Picture winding(labels.size);
      for (const Outline::Ring& ring : outline.rings) AddWinding(outline.CornersOf(ring), winding);
      ASSERT_EQ(winding.pixels, own.pixels);
      ASSERT_EQ(std::ranges::count(outline.rings, true, &Outline::Ring::is_shell),
                std::ranges::max(NumberRegions(own, 4).pixels));
    }
  }
}

}  // namespace
}  // namespace slidemill::test
