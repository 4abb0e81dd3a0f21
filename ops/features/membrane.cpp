// A cell's membrane is a thin ridge of stain around its nucleus. It is traced through rays from the nucleus, as the
// smooth closed line along which the stain stands highest above the cytoplasm on both sides.
#include <cmath>
#include <mutex>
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
constexpr int kSubpixels = 1024;
// Two cells share one membrane, which need not lie just half-way between their nuclei.
constexpr int kBeyondRing = 3;  // pixels

std::vector<Column> MembraneColumns(const Signature& step) {
  return {{.name = kMembraneGradeField,
           .definition =
               "3+ if `complete` of the membrane is `strong`, 2+ if as much is `moderate`, 1+ if `partial` of it is "
               "`weak`, and else negative",
           .classes = WithColors({"negative", "1+", "2+", "3+"})},
          {.name = "membrane_" + step.input_names[1] + "_mean",
           .definition = "How far the membrane's stain stands above the cytoplasm beside it, in the mean over 32 rays",
           .unit = step.input_types[1].encoding.Unit()},
          {.name = "membrane_completeness",
           .definition = "The share of those rays on which that height is at least `weak`"}};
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

// Where the membrane crosses a ray. A ray that the slide's edge cuts within the nucleus has no crossing.
struct Crossing {
  Point pixel;
  int height;  // as stored
};
using Membrane = std::array<std::optional<Crossing>, kRays>;

// One cell at a time.
class MembraneTracer {
 public:
  template <class T>
  Membrane Trace(const Object& nucleus, const Object& ring, const Plane<T>& image, const Arguments& args) {
    inset_ = 2 * args.Whole("inset");
    flank_ = 2 * args.Whole("flank");
    box_ = nucleus.box.Union(ring.box).Grown(kBeyondRing).Intersection(Rect::Of(image.size()));
    cell_.Draw(ring.runs, box_);
    PixelSums sums;
    for (const Run& run : nucleus.runs) {
      std::fill_n(cell_.At(run.x0, run.y), run.length(), kNucleus);
      sums.Add(run.box());
    }
    const auto mean = [&](int64_t twice) { return static_cast<int>(twice * kSubpixels / (2 * sums.area)); };
    for (int ray = 0; ray < kRays; ++ray)
      Sample({mean(sums.twice_x), mean(sums.twice_y)}, kStepsOfRays[ray], image, rays_[ray]);
    return FollowRidge();
  }

 private:
  static constexpr uint8_t kOutside = 0;
  static constexpr uint8_t kNucleus = 2;
  static constexpr int kSteepest = 3;  // half pixels from one ray to the next

  // A ray begins just inside the nucleus, and has an entry for each half pixel.
  struct Ray {
    Point start;
    std::vector<float> heights;  // whole numbers, in a type whose minima and maxima any processor takes in vectors
  };

  static Point PixelAt(Point start, Point step, int steps) {
    return {(start.x + steps * step.x + kSubpixels) / kSubpixels - 1,
            (start.y + steps * step.y + kSubpixels) / kSubpixels - 1};
  }

  template <class T>
  void Sample(Point centre, Point step, const Plane<T>& image, Ray& ray) {
    const auto holds = [&](int steps, uint8_t what) {
      const Point pixel = PixelAt(centre, step, steps);
      return box_.Contains(pixel) && *cell_.At(pixel.x, pixel.y) == what;
    };
    int edge = 0;
    while (holds(edge, kNucleus)) ++edge;
    int end = edge;
    for (int outside = 0; outside < 2 * kBeyondRing && box_.Contains(PixelAt(centre, step, end)); ++end)
      outside = holds(end, kOutside) ? outside + 1 : 0;
    const int first = std::max(edge - inset_, 0);
    ray.start = {centre.x + first * step.x, centre.y + first * step.y};
    ray.heights.clear();
    if (end == edge) return;

    values_.resize(end - first + 2 * flank_);
    for (int i = 0; i < std::ssize(values_); ++i) {
      const Point pixel = PixelAt(centre, step, first - flank_ + i);
      values_[i] = image.ClampedRow(pixel.y)[std::clamp(pixel.x, 0, image.width() - 1)];
    }
    extremes_ = values_;
    SlideWindow(extremes_, flank_ + 1, [](float a, float b) { return std::min(a, b); });
    ray.heights.resize(end - first);
    for (int i = 0; i < end - first; ++i)
      ray.heights[i] = values_[i + flank_] - std::max(extremes_[i], extremes_[i + flank_]);
  }

  // Each value becomes the extreme of the window that begins with it, by doubling. The last ones become meaningless.
  template <class Extreme>
  static void SlideWindow(std::vector<float>& values, int window, const Extreme& extreme) {
    const size_t count = values.size();
    values.resize(count + window + 4);
    for (int covered = 1; covered < window; covered += std::min(covered, window - covered)) {
      const int shift = std::min(covered, window - covered);
      for (size_t i = 0; i < count; i += 4) {
        std::array<float, 4> four{};
        for (size_t k = 0; k < 4; ++k) four[k] = extreme(values[i + k], values[i + k + shift]);
        std::ranges::copy(four, &values[i]);
      }
    }
  }

  // Viterbi's algorithm. It goes a quarter further than once around, so that the line's two ends meet.
  Membrane FollowRidge() {
    constexpr int kTurn = kRays + kRays / 4;
    for (int i = 0; i < kTurn; ++i) {
      std::vector<float>& sums = sums_[i];
      sums = rays_[i % kRays].heights;
      if (i == 0 || sums_[i - 1].empty()) continue;
      const std::vector<float>& before = sums_[i - 1];
      extremes_.assign(std::max(sums.size(), before.size()) + 2 * kSteepest, before.back());
      std::ranges::copy(before, std::fill_n(extremes_.begin(), kSteepest, before.front()));
      SlideWindow(extremes_, 2 * kSteepest + 1, [](float a, float b) { return std::max(a, b); });
      for (size_t k = 0; k < sums.size(); ++k) sums[k] += extremes_[k];
    }
    Membrane membrane;
    std::optional<int> at;
    for (int i = kTurn - 1; i >= kTurn - kRays; --i) {
      const Ray& ray = rays_[i % kRays];
      if (sums_[i].empty()) {
        at.reset();
        continue;
      }
      at = at ? BestNear(*at, sums_[i]) : static_cast<int>(std::ranges::max_element(sums_[i]) - sums_[i].begin());
      membrane[i % kRays] = {PixelAt(ray.start, kStepsOfRays[i % kRays], *at), static_cast<int>(ray.heights[*at])};
    }
    return membrane;
  }

  static int BestNear(int k, const std::vector<float>& sums) {
    const int end = std::min(k + kSteepest + 1, static_cast<int>(sums.size()));
    return static_cast<int>(std::max_element(sums.begin() + std::clamp(k - kSteepest, 0, end - 1), sums.begin() + end) -
                            sums.begin());
  }

  int inset_ = 0;
  int flank_ = 0;
  Rect box_;
  cpu::Stencil cell_;
  std::vector<float> values_;
  std::vector<float> extremes_;
  std::array<Ray, kRays> rays_;
  std::array<std::vector<float>, kRays + kRays / 4> sums_;
};

class MembraneGrader {
 public:
  explicit MembraneGrader(const Signature& step)
      : encoding_(step.input_types[1].encoding),
        levels_{step.args.Number("weak"), step.args.Number("moderate"), step.args.Number("strong")},
        least_shares_{step.args.Number("partial"), step.args.Number("complete"), step.args.Number("complete")} {}

  bool Reaches(const Crossing& crossing, size_t level) const {
    return crossing.height * encoding_.step >= levels_[level];
  }

  void Write(const Membrane& membrane, double* row) const {
    double rays = 0;
    double sum = 0;
    std::array<double, 3> stained{};
    for (const std::optional<Crossing>& crossing : membrane) {
      if (!crossing) continue;
      ++rays;
      sum += crossing->height;
      for (size_t i = 0; i < stained.size(); ++i) stained[i] += Reaches(*crossing, i) ? 1 : 0;
    }
    if (rays == 0) return;
    row[0] = 0;
    for (int i = 0; i < std::ssize(stained); ++i) {
      if (stained[i] / rays >= least_shares_[i]) row[0] = i + 1;
    }
    row[1] = encoding_.step * sum / rays;
    row[2] = stained[0] / rays;
  }

 private:
  Encoding encoding_;
  std::array<double, 3> levels_;
  std::array<double, 3> least_shares_;
};

// Calls visit(membrane, row) for each cell, on any threads.
template <class Visit>
Value TraceMembranes(const Call& call, const Visit& visit) {
  const auto& nuclei = call.In<Objects>();
  const Objects rings = cpu::Rings(nuclei, call.In<Labels>(2), call.args.Number("width"));
  return call.With<Gray8, Gray16>(1, [&](const auto& image) {
    return MeasureEach<MembraneTracer>(rings, 3, [&](const Object& ring, MembraneTracer& tracer, double* row) {
      visit(tracer.Trace(nuclei.list[ring.runs[0].label], ring, image, call.args), row);
    });
  });
}

Value MembraneOnCpu(const Call& call) {
  const MembraneGrader grader(call);
  return TraceMembranes(call, [&](const Membrane& membrane, double* row) { grader.Write(membrane, row); });
}

// The line between each two rays on which the membrane is stained.
Mask DrawMembranes(const Call& call) {
  const MembraneGrader grader(call);
  Mask lines(call.frame.window.size());
  std::mutex mutex;
  TraceMembranes(call, [&](const Membrane& membrane, double* /*row*/) {
    const std::lock_guard lock(mutex);
    for (int ray = 0; ray < kRays; ++ray) {
      const std::optional<Crossing>& from = membrane[ray];
      const std::optional<Crossing>& to = membrane[(ray + 1) % kRays];
      if (!from || !to || !grader.Reaches(*from, 0) || !grader.Reaches(*to, 0)) continue;
      const Point way = to->pixel + -from->pixel;
      const int steps = std::max({std::abs(way.x), std::abs(way.y), 1});
      for (int i = 0; i <= steps; ++i) lines.Set(from->pixel.x + way.x * i / steps, from->pixel.y + way.y * i / steps);
    }
  });
  return lines;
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
    .parameters = {Length("width", "How far from the nucleus the membrane may lie, but for half-way to a neighbour")
                       .Between(1, cpu::kWidestRing)
                       .Default("12px"),
                   Length("inset", "How far inside the nucleus's outline it may lie").Between(0, 64).Default("1px"),
                   Length("flank", "How far on either side of it the cytoplasm is read").Between(1, 64).Default("4px"),
                   Number("weak", "From this height above the cytoplasm on, the membrane is stained").Default("0.085"),
                   Number("moderate", "From this, it is stained moderately").Default("0.09"),
                   Number("strong", "From this, it is stained strongly").Default("0.18"),
                   Number("partial", "The share of the membrane that 1+ needs").Between(0.01, 1).Default("0.4"),
                   Number("complete", "The share that 2+ and 3+ need").Between(0.01, 1).Default("0.9")},
    .version = 2,
    .output = CheckedMembrane,
    .reach = [](const Arguments& args) { return 2 * args.Whole("width") + kBeyondRing + args.Whole("flank"); },
    .columns = MembraneColumns,
    .summarize = ScoresOfGrades,
    .illustrate = DrawMembranes,
    .sees_neighbours = true,
    .on_cpu = MembraneOnCpu,
};

}  // namespace slidemill
