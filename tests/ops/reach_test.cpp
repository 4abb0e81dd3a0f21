// The halo is built on one promise: an operation gives the same for a core from a window that is wider by its reach as
// from the whole slide.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "ops/catalog.h"
#include "tests/ops/cases.h"

namespace slidemill::test {
namespace {

using enum Kind;

constexpr int kCoreSide = 21;

bool HoldsLabels(Kind kind) { return kind == kLabels || kind == kObjects; }

// Labels are numbered anew, by their first pixels.
Picture Cut(const Picture& whole, const Rect& area, Kind kind) {
  std::map<double, double> numbers{{0, 0}};
  return Draw(area.size(), [&](Point p) {
    const double value = whole[p + area.origin()];
    return HoldsLabels(kind) ? numbers.try_emplace(value, numbers.size()).first->second : value;
  });
}

// Work on connected regions declares no reach, and is promised regions that fit `max_object_size` instead.
bool WorksOnRegions(const Case& test, const Signature& signature) {
  return ComponentOracles().contains(test.operation) ||
         (test.operation == "reconstruct" && !signature.args.Has("reach"));
}

// Rows and columns that part a picture into regions of at most kMaxObjectSize.
bool IsGap(Point p) { return p.x % (kMaxObjectSize + 1) == 0 || p.y % (kMaxObjectSize + 1) == 0; }

// A tile's objects lie in its core, and are among the labels that it sees.
Pictures DrawSlide(const Case& test, Pattern pattern, Size size, const Rect& core, bool with_small_regions,
                   std::mt19937& random) {
  Pictures inputs;
  for (const Kind kind : test.inputs) {
    const Pattern own_pattern = inputs.empty() || kind == kLabels ? pattern : Pattern::kNoise;
    const Picture drawn = MakePicture(own_pattern, size, HoldsLabels(kind) ? kMask : kind, random);
    const bool repeats_objects = kind == kLabels && test.inputs[0] == kObjects;
    const Picture picture = Draw(size, [&](Point p) -> double {
      if (kind == kObjects) return core.Contains(p) && (drawn[p] != 0 || p == core.origin());
      if (repeats_objects && core.Contains(p)) return inputs[0][p] != 0;
      return with_small_regions && IsGap(p) ? 0 : drawn[p];
    });
    inputs.push_back(HoldsLabels(kind) ? NumberRegions(picture, 4) : picture);
  }
  return inputs;
}

// The result under the core, or for the objects in it, in the slide's frame.
std::vector<double> AnswerForCore(const Case& test, const Signature& signature, const Pictures& slide, const Rect& core,
                                  const Rect& window) {
  Pictures inputs;
  for (size_t i = 0; i < slide.size(); ++i) inputs.push_back(Cut(slide[i], window, test.inputs[i]));
  Attempt attempt(test, signature, inputs);
  attempt.frame = {window, core, {slide[0].size}, kMaxObjectSize};
  const Value result = FindOperation(test.operation)->on_cpu(attempt.call);
  Picture picture = ToPicture(result);
  if (std::holds_alternative<Features>(result)) {
    std::ranges::replace_if(
        picture.pixels, [](double cell) { return std::isnan(cell); }, HUGE_VAL);
    return picture.pixels;
  }
  if (std::holds_alternative<Objects>(result)) {
    for (int row = 0; row < picture.size.height; ++row) {
      picture[{0, row}] += window.x0;
      picture[{1, row}] += window.y0;
    }
    return picture.pixels;
  }
  return Cut(picture, attempt.frame.CoreInWindow(), std::holds_alternative<Labels>(result) ? kLabels : kGray8).pixels;
}

// Returns whether the comparison can fail at all, which shows where a window without any reach gives another answer.
bool ExpectReachIsEnough(const Case& test, const std::string& arguments, Pattern pattern, std::mt19937& random) {
  const Signature signature = SignatureOf(test, arguments);
  const bool on_regions = WorksOnRegions(test, signature);
  const int halo = FindOperation(test.operation)->reach(signature.args) + (on_regions ? kMaxObjectSize : 0);
  const Rect core = Rect::At({halo + 13, halo + 22}, {kCoreSide, kCoreSide});
  const Size size{core.x1 + halo + 17, core.y1 + halo + 11};
  const Pictures slide = DrawSlide(test, pattern, size, core, on_regions && test.operation != "fill_holes", random);
  const auto answer = [&](const Rect& window) { return AnswerForCore(test, signature, slide, core, window); };
  const std::vector<double> expected = answer(Rect::Of(size));
  EXPECT_TRUE(answer(core.Grown(halo)) == expected) << test.operation << arguments << static_cast<int>(pattern);
  return answer(core) != expected;
}

TEST(Catalog, NoOperationReachesFurtherThanItDeclares) {
  std::mt19937 random(1);
  std::set<std::string> with_reach;
  std::set<std::string> seen_to_need_it;
  for (const Case& test : Cases()) {
    for (const std::string& arguments : test.arguments) {
      if (FindOperation(test.operation)->reach(SignatureOf(test, arguments).args) > 0)
        with_reach.insert(test.operation);
      for (const Pattern pattern : {Pattern::kNoise, Pattern::kSpecks, Pattern::kFull}) {
        if (ExpectReachIsEnough(test, arguments, pattern, random)) seen_to_need_it.insert(test.operation);
      }
    }
  }
  for (const std::string& name : with_reach) EXPECT_TRUE(seen_to_need_it.contains(name)) << name;
}

}  // namespace
}  // namespace slidemill::test
