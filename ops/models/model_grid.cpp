#include "ops/models/model_grid.h"

#include <cmath>
#include <cstring>

#include "objects/stitching.h"
#include "ops/models/user_model.h"

namespace slidemill {
namespace {

constexpr int kUsualPatchSide = 2048;

struct AnsweredPatch {
  Rect core;
  Rect window;
  std::string answer;
};

// The patches that lie under `area` and near tissue, in raster order. The tile's own are asked for first, since by then
// the neighbouring tiles may have stored the others.
std::vector<AnsweredPatch> AnswersUnder(const Rect& area, const Call& call) {
  const Frame& frame = call.frame;
  const int side = static_cast<int>(std::lround(call.args.Number("patch", kUsualPatchSide)));
  const Grid grid{frame.scale.AnalysisSize(), {side, side}};
  const Rect image = Rect::Of(grid.image);
  const Rect cells = grid.CellsUnder(area.Intersection(image));
  std::vector<AnsweredPatch> patches;
  for (int row = cells.y0; row < cells.y1; ++row) {
    for (int column = cells.x0; column < cells.x1; ++column) {
      const Rect core = grid.Cell(column, row);
      if (!frame.tissue->Touches(core.Grown(frame.max_object_size).Intersection(image))) continue;
      patches.push_back({core, core.Grown(ContextOfModel(call.args)).Intersection(image)});
    }
  }
  for (const bool wants_own : {true, false}) {
    for (AnsweredPatch& patch : patches) {
      if (frame.core.Contains(patch.core.origin()) != wants_own) continue;
      patch.answer = frame.recall(call.step, patch.core.origin(), [&] {
        return ModelOfStep(call.args).Call(call.args, frame.compute_input(call.step, patch.window),
                                           patch.core.Moved(-patch.window.origin()), frame.scale);
      });
    }
  }
  return patches;
}

Labels JoinLabels(const Call& call) {
  const Frame& frame = call.frame;
  std::vector<LabelledPatch> patches;
  for (const auto& [core, window, answer] : AnswersUnder(frame.window.Grown(frame.max_object_size), call)) {
    std::vector<Run> runs(answer.size() / sizeof(Run));
    std::ranges::copy(answer, reinterpret_cast<char*>(runs.data()));
    for (Run& run : runs) run = {run.y + window.y0, run.x0 + window.x0, run.x1 + window.x0, run.label};
    patches.push_back({core, window, std::move(runs)});
  }
  return StitchLabels(patches, frame.window, frame.max_object_size);
}

// Maps are zero far from tissue. A window without any patch has no planes.
Maps JoinMaps(const Call& call) {
  const Rect& window = call.frame.window;
  Maps maps;
  for (const AnsweredPatch& patch : AnswersUnder(window, call)) {
    const Rect& core = patch.core;
    const size_t count = patch.answer.size() / core.size().Area();
    if (!maps.planes.empty() && maps.planes.size() != count) {
      throw SlideError("the model gives {} maps for one patch, and {} for another", maps.planes.size(), count);
    }
    while (maps.planes.size() < count) maps.planes.emplace_back(window.size(), 0);
    const Rect part = core.Intersection(window);
    for (size_t map = 0; map < count; ++map) {
      for (int y = part.y0; y < part.y1; ++y) {
        const size_t first = (map * core.height() + y - core.y0) * core.width() + part.x0 - core.x0;
        std::memcpy(maps.planes[map].Row(y - window.y0) + part.x0 - window.x0, &patch.answer[first], part.width());
      }
    }
  }
  return maps;
}

Mask JoinMasks(const Call& call) {
  Mask mask(call.frame.window.size());
  for (const Gray8& plane : JoinMaps(call).planes) {
    for (int y = 0; y < mask.height(); ++y) {
      for (int x = 0; x < mask.width(); ++x) {
        if (plane(x, y) != 0) mask.Set(x, y);
      }
    }
  }
  return mask;
}

}  // namespace

Value ApplyModelOnGrid(const Call& call) {
  if (call.args.Is("makes", "labels")) return JoinLabels(call);
  if (call.args.Is("makes", "mask")) return JoinMasks(call);
  return JoinMaps(call);
}

}  // namespace slidemill
