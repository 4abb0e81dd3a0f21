// A cell's membrane is looked for along rays from its nucleus, as the darkest pixel on each. A ray ends a little beyond
// the nucleus's ring, since two cells share one membrane, which need not lie just half-way between their nuclei.
#include <cmath>
#include <numbers>

#include "core/error.h"
#include "kernels/cpu/rings.h"
#include "kernels/cpu/stencil.h"
#include "objects/classes.h"
#include "ops/features/grades.h"
#include "ops/features/per_object.h"

namespace slidemill {
namespace {

constexpr int kRays = 32;
constexpr int kBeyondRing = 2;  // pixels
constexpr int kSubpixels = 1024;
constexpr int kNoPixel = -1;

std::vector<Column> MembraneColumns(const Signature& step) {
  return {{.name = "membrane_class",
           .definition =
               "3+ if `complete` of the membrane is `strong`, 2+ if as much is `moderate`, 1+ if `partial` of it is "
               "`weak`, and else negative",
           .classes = WithColors({"negative", "1+", "2+", "3+"})},
          {.name = "membrane_" + step.input_names[1] + "_mean",
           .definition = "The mean, over 32 rays from the nucleus, of the highest value on each",
           .unit = step.input_types[1].encoding.Unit()},
          {.name = "membrane_completeness",
           .definition = "The share of those rays on which that value is at least `weak`"}};
}

// Half a pixel along each ray, in subpixels. In whole numbers, every machine takes the same way.
const auto kStepsOfRays = [] {
  std::array<Point, kRays> steps;
  for (int ray = 0; ray < kRays; ++ray) {
    const double angle = 2 * std::numbers::pi * ray / kRays;
    const auto half_of = [](double part) { return static_cast<int>(std::lround(part * kSubpixels / 2)); };
    steps[ray] = {half_of(std::cos(angle)), half_of(std::sin(angle))};
  }
  return steps;
}();

// One cell at a time.
class RayCaster {
 public:
  template <class T>
  std::array<int, kRays> PeaksAround(const Object& nucleus, const Object& ring, const Plane<T>& image, int inset) {
    inset_ = inset;
    box_ = nucleus.box.Union(ring.box).Grown(kBeyondRing).Intersection(Rect::Of(image.size()));
    cell_.Draw(ring.runs, box_);
    PixelSums sums;
    for (const Run& run : nucleus.runs) {
      std::fill_n(cell_.At(run.x0, run.y), run.length(), kNucleus);
      sums.Add(run.box());
    }
    const auto mean = [&](int64_t twice) { return static_cast<int>(twice * kSubpixels / (2 * sums.area)); };
    std::array<int, kRays> peaks{};
    for (int ray = 0; ray < kRays; ++ray)
      peaks[ray] = PeakAlong({mean(sums.twice_x), mean(sums.twice_y)}, kStepsOfRays[ray], image);
    return peaks;
  }

 private:
  static constexpr uint8_t kOutside = 0;
  static constexpr uint8_t kNucleus = 2;

  template <class T>
  int PeakAlong(Point at, Point step, const Plane<T>& image) {
    const Point centre = at;
    const auto is_nucleus = [&] {
      const Point pixel{at.x / kSubpixels, at.y / kSubpixels};
      return at.x >= 0 && at.y >= 0 && box_.Contains(pixel) && *cell_.At(pixel.x, pixel.y) == kNucleus;
    };
    while (is_nucleus()) at = at + step;
    for (int i = 0; i < 2 * inset_ && at != centre; ++i) at = at + -step;

    int peak = kNoPixel;
    for (int steps_outside = 0; steps_outside < 2 * kBeyondRing && at.x >= 0 && at.y >= 0; at = at + step) {
      const Point pixel{at.x / kSubpixels, at.y / kSubpixels};
      if (!box_.Contains(pixel)) break;
      steps_outside = *cell_.At(pixel.x, pixel.y) == kOutside ? steps_outside + 1 : 0;
      peak = std::max<int>(peak, image(pixel.x, pixel.y));
    }
    return peak;
  }

  int inset_ = 0;
  Rect box_;
  cpu::Stencil cell_;
};

class MembraneGrader {
 public:
  explicit MembraneGrader(const Signature& step)
      : encoding_(step.input_types[1].encoding),
        levels_{step.args.Number("weak"), step.args.Number("moderate"), step.args.Number("strong")},
        least_shares_{step.args.Number("partial"), step.args.Number("complete"), step.args.Number("complete")} {}

  // A ray that the slide's edge cuts within the nucleus does not count.
  void Write(const std::array<int, kRays>& peaks, double* row) const {
    double rays = 0;
    double sum = 0;
    std::array<double, 3> stained{};
    for (const int peak : peaks) {
      if (peak == kNoPixel) continue;
      ++rays;
      sum += peak;
      for (size_t i = 0; i < stained.size(); ++i) stained[i] += encoding_.Decode(peak) >= levels_[i] ? 1 : 0;
    }
    if (rays == 0) return;
    row[0] = 0;
    for (int i = 0; i < std::ssize(stained); ++i) {
      if (stained[i] / rays >= least_shares_[i]) row[0] = i + 1;
    }
    row[1] = encoding_.Decode(sum / rays);
    row[2] = stained[0] / rays;
  }

 private:
  Encoding encoding_;
  std::array<double, 3> levels_;
  std::array<double, 3> least_shares_;
};

Value MembraneOnCpu(const Call& call) {
  const auto& nuclei = call.In<Objects>();
  const Objects rings = cpu::Rings(nuclei, call.In<Labels>(2), call.args.Number("width"));
  const MembraneGrader grader(call);
  const int inset = call.args.Whole("inset");
  return call.With<Gray8, Gray16>(1, [&](const auto& image) {
    return MeasureEach<RayCaster>(rings, 3, [&](const Object& ring, RayCaster& rays, double* row) {
      grader.Write(rays.PeaksAround(nuclei.list[ring.runs[0].label], ring, image, inset), row);
    });
  });
}

Type CheckedMembrane(const Signature& step) {
  if (step.input_types[0].kind == Kind::kObjects) throw UsageError("it makes a ring of its own; name the nuclei");
  return CheckedGrades(step);
}

}  // namespace

extern const Operation kMembrane{
    .name = "membrane",
    .summary =
        "The stain of each cell's membrane, how complete that is, and a grade. The slide gets its `positive_share` and "
        "its `h_score`. The columns are empty for a nucleus with no room around it",
    .inputs = {{"nuclei", Kind::kObjects}, {"stain", Kind::kGray}},
    .parameters =
        {Length("width", "How far from the nucleus the membrane may lie, but for half-way to a neighbour")
             .Between(1, cpu::kWidestRing)
             .Default("12px"),
         Length("inset",
                "How far inside the outline it may lie, since a brown membrane is often taken for the nucleus's edge")
             .Between(0, 64)
             .Default("3px"),
         Number("weak", "From this value on, the membrane is stained").Default("0.2"),
         Number("moderate", "From this, it is stained moderately").Default("0.3"),
         Number("strong", "From this, it is stained strongly").Default("0.6"),
         Number("partial", "The share of the membrane that 1+ needs").Between(0.01, 1).Default("0.2"),
         Number("complete", "The share that 2+ and 3+ need").Between(0.01, 1).Default("0.8")},
    .output = CheckedMembrane,
    .reach = [](const Arguments& args) { return 2 * args.Whole("width") + kBeyondRing; },
    .columns = MembraneColumns,
    .summarize = ScoresOfGrades,
    .sees_neighbours = true,
    .on_cpu = MembraneOnCpu,
};

}  // namespace slidemill
