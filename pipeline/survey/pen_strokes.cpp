#include "pipeline/survey/pen_strokes.h"

#include <cmath>

#include "core/parallel.h"
#include "kernels/cpu/components.h"
#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/morphology.h"

namespace slidemill {
namespace {

// The sizes are in microns.
constexpr double kStreakGap = 32;  // A dry pen leaves streaks, which are closed with a disk of this radius.
constexpr double kThinnestStroke = 16;
constexpr double kShortestSureStroke = 1500;
constexpr double kShortestTrace = 250;
constexpr double kBesideStroke = 64;

// The natural logarithm of how much darker than the glass each channel is.
struct Absorbance {
  float red;
  float green;
  float blue;
};

// A pixel may be ink, perhaps over tissue, or has the pure colour of ink.
enum class Likeness : uint8_t { kNone, kPossible, kPure };

Likeness LikenessIf(bool is_possible, bool is_pure) {
  if (!is_possible) return Likeness::kNone;
  return is_pure ? Likeness::kPure : Likeness::kPossible;
}

// Eosin absorbs less blue than red ink does, and blood absorbs more red.
Likeness LikeRedInk(Absorbance a) {
  return LikenessIf(
      a.green > 0.15F && a.blue - 0.25F * a.red > 0.58F * a.green && a.red < 0.35F * a.green && a.blue < 1.3F * a.green,
      a.red < 0.16F * a.green && a.blue > 0.66F * a.green);
}

Likeness LikeGreenInk(Absorbance a) {
  return LikenessIf(a.red > 0.1F && a.green < 0.9F * a.red && a.green < 1.15F * a.blue, a.green < 0.6F * a.red);
}

// A counterstain of haematoxylin can have the hue of thin blue ink, but is never so dense.
Likeness LikeBlueInk(Absorbance a) {
  return LikenessIf(a.red > 0.25F && a.blue < 0.36F * a.red && a.green<1.3F * a.red, a.red> 1.3F &&
                    a.blue < 0.28F * a.red);
}

Likeness LikeBlackInk(Absorbance a) {
  const float least = std::min({a.red, a.green, a.blue});
  return LikenessIf(least > 0.6F && a.blue > 0.68F * a.green && a.red > 0.48F * std::max(a.green, a.blue),
                    least > 0.9F && least > 0.56F * std::max({a.red, a.green, a.blue}));
}

struct Pen {
  Likeness (*likeness)(Absorbance);
  // Blood and dense stains can draw such a line within tissue, so a sure stroke must also run beside glass.
  bool needs_glass;
  double least_absorbance;  // of a sure stroke's green, in the mean
};
constexpr std::array kPens{Pen{LikeRedInk, true, 0.8}, Pen{LikeGreenInk, false, 0}, Pen{LikeBlueInk, false, 0},
                           Pen{LikeBlackInk, true, 0}};

class StrokeFinder {
 public:
  StrokeFinder(const Rgb& overview, Color glass, const Mask& stained, double microns_per_pixel)
      : overview_(overview), stained_(stained), microns_per_pixel_(microns_per_pixel) {
    for (int c = 0; c < 3; ++c) {
      for (int level = 0; level < 256; ++level) {
        absorbances_[c][level] =
            std::max(0.0F, std::log(static_cast<float>(glass[c]) / static_cast<float>(std::max(level, 1))));
      }
    }
  }

  Mask Find() const {
    std::array<Mask, kPens.size()> possible;
    for (Mask& mask : possible) mask = Mask(stained_.size());
    ForEachRow(stained_.height(), [&](int y) { MarkPossibleInk(y, possible); });
    Mask strokes(stained_.size());
    for (size_t pen = 0; pen < kPens.size(); ++pen) strokes = cpu::Or(strokes, StrokesOf(kPens[pen], possible[pen]));
    return strokes;
  }

 private:
  struct Trace {
    double area = 0;
    double pure = 0;
    double absorbance = 0;
    double beside = 0;  // The counters count the places that were looked at beside it.
    double glass_beside = 0;
  };

  Absorbance AbsorbanceAt(int x, int y) const {
    const auto [red, green, blue] = overview_.At(x, y);
    return {absorbances_[0][red], absorbances_[1][green], absorbances_[2][blue]};
  }

  void MarkPossibleInk(int y, std::array<Mask, kPens.size()>& possible) const {
    for (int x = 0; x < stained_.width(); ++x) {
      if (!stained_(x, y)) continue;
      const Absorbance absorbance = AbsorbanceAt(x, y);
      // H&E mostly absorbs green first, and then red and blue about alike. No ink does.
      const bool is_purple = absorbance.red > 0.35F * absorbance.green && absorbance.red < 0.75F * absorbance.green;
      if (is_purple && absorbance.blue < 0.68F * absorbance.green) continue;
      for (size_t pen = 0; pen < kPens.size(); ++pen) {
        if (kPens[pen].likeness(absorbance) != Likeness::kNone) possible[pen].Set(x, y);
      }
    }
  }

  cpu::Disk DiskOf(double microns) const { return cpu::Disk(std::max(1.0, microns / microns_per_pixel_)); }

  // Looks outwards from the ends of each run, and up and down from its middle.
  void LookBeside(const Run& run, const Mask& ink, Trace& trace) const {
    const int step = DiskOf(kBesideStroke).reach();
    const int middle = (run.x0 + run.x1) / 2;
    for (const Point place :
         {Point{run.x0 - step, run.y}, {run.x1 + step, run.y}, {middle, run.y - step}, {middle, run.y + step}}) {
      if (!Rect::Of(ink.size()).Contains(place) || ink(place.x, place.y)) continue;
      ++trace.beside;
      trace.glass_beside += stained_(place.x, place.y) ? 0 : 1;
    }
  }

  std::vector<Trace> Measure(const Pen& pen, const Labels& pieces, const Mask& ink) const {
    std::vector<Trace> traces(pieces.count);
    for (const Run& run : pieces.runs) {
      Trace& trace = traces[run.label];
      trace.area += run.length();
      for (int x = run.x0; x < run.x1; ++x) {
        const Absorbance absorbance = AbsorbanceAt(x, run.y);
        trace.pure += pen.likeness(absorbance) == Likeness::kPure ? 1 : 0;
        trace.absorbance += absorbance.green;
      }
      LookBeside(run, ink, trace);
    }
    return traces;
  }

  Mask StrokesOf(const Pen& pen, const Mask& possible) const {
    const Mask closed = cpu::Erode(cpu::Dilate(possible, DiskOf(kStreakGap)), DiskOf(kStreakGap));
    const Mask ink = cpu::Dilate(cpu::Erode(closed, DiskOf(kThinnestStroke)), DiskOf(kThinnestStroke));
    const Labels pieces = cpu::LabelRegions(ink, Connectivity::kEight);
    const std::vector<Rect> boxes = cpu::Boxes(pieces);
    const std::vector<Trace> traces = Measure(pen, pieces, ink);
    bool has_sure_stroke = false;
    cpu::Selection chosen;
    for (const Trace& trace : traces) {
      const Rect& box = boxes[chosen.size()];
      const double length = std::hypot(box.width(), box.height());
      const bool is_stroke = length * microns_per_pixel_ >= kShortestSureStroke && length * length >= 5 * trace.area;
      has_sure_stroke |= is_stroke && trace.pure >= 0.4 * trace.area &&
                         trace.absorbance >= pen.least_absorbance * trace.area &&
                         (!pen.needs_glass || trace.glass_beside >= 0.3 * trace.beside);
      chosen.push_back(length * microns_per_pixel_ >= kShortestTrace && trace.pure >= 0.12 * trace.area ? 1 : 0);
    }
    return has_sure_stroke ? cpu::Paint(pieces, chosen) : Mask(ink.size());
  }

  const Rgb& overview_;
  const Mask& stained_;
  double microns_per_pixel_;
  std::array<std::array<float, 256>, 3> absorbances_{};
};

}  // namespace

Mask FindPenStrokes(const Rgb& overview, Color glass, const Mask& stained, double microns_per_pixel) {
  const Size size = overview.size();
  if (std::hypot(size.width, size.height) * microns_per_pixel < kShortestSureStroke) return Mask(size);
  return StrokeFinder(overview, glass, stained, microns_per_pixel).Find();
}

}  // namespace slidemill
