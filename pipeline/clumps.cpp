#include "pipeline/clumps.h"

#include "kernels/cpu/components.h"
#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/reconstruct.h"

namespace slidemill {
namespace {

// The part of the window in which a clump is known to end where it seems to. The rest of the halo only serves the
// steps' reaches. Where the window ends with the slide, all of it is known.
Rect KnownPart(const Frame& frame) {
  const Size slide = frame.scale.AnalysisSize();
  const Rect& window = frame.window;
  const Rect near = frame.core.Grown(frame.max_object_size - 1);
  return {window.x0 == 0 ? 0 : near.x0, window.y0 == 0 ? 0 : near.y0, window.x1 == slide.width ? slide.width : near.x1,
          window.y1 == slide.height ? slide.height : near.y1};
}

Mask Outside(const Rect& area, Size size) {
  Mask inside(size);
  for (int y = area.y0; y < area.y1; ++y) inside.SetSpan(y, area.x0, area.x1);
  return cpu::Invert(inside);
}

}  // namespace

int64_t PixelsOfCutClumps(const Plan& plan, const Frame& frame, const std::vector<Value>& values) {
  const Rect known = KnownPart(frame);
  if (plan.clumps.empty() || known == frame.window) return 0;
  const Mask rim = Outside(known.Moved(-frame.window.origin()), frame.window.size());
  Mask cut(frame.window.size());
  for (const int step : plan.clumps) {
    cut = cpu::Or(cut, cpu::ReconstructLittle(rim, std::get<Mask>(values[step]), Connectivity::kEight));
  }
  int64_t pixels = 0;
  for (const Run& run : cpu::FindRuns(cut)) {
    const Rect part = run.box().Moved(frame.window.origin()).Intersection(frame.core);
    if (!part.empty() && frame.tissue->Touches(part)) pixels += part.width();
  }
  return pixels;
}

}  // namespace slidemill
