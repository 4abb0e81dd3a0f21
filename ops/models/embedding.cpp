#include "ops/models/embedding.h"

#include <cmath>

#include "kernels/cpu/components.h"
#include "ops/models/user_model.h"

namespace slidemill {
namespace {

constexpr size_t kPositionColumns = 3;

std::vector<Run> RunsOfTissue(const TissueMask& tissue, const Rect& area, uint32_t label) {
  std::vector<Run> runs;
  for (int y = area.y0; y < area.y1; ++y) {
    for (int x = area.x0; x < area.x1; ++x) {
      if (!tissue.Contains({x, y})) continue;
      if (runs.empty() || runs.back().y != y || runs.back().x1 != x) runs.push_back({y, x, x, label});
      ++runs.back().x1;
    }
  }
  return runs;
}

// The patches lie one above the other, and are white where they reach past the slide.
Gray8 StackPatches(const Gray8& plane, std::span<const Point> corners, int side) {
  Gray8 stack({side, side * static_cast<int>(corners.size())}, 255);
  for (int i = 0; i < std::ssize(corners); ++i)
    CopyPixels(plane, Rect::At(corners[i], {side, side}).Intersection(Rect::Of(plane.size())), stack, {0, i * side});
  return stack;
}

Rgb StackPatches(const Rgb& image, std::span<const Point> corners, int side) {
  Rgb stack;
  for (int c = 0; c < 3; ++c) stack.channels[c] = StackPatches(image.channels[c], corners, side);
  return stack;
}

Value EmbedPatches(const Call& call) {
  const Frame& frame = call.frame;
  UserModel& model = ModelOfStep(call.args);
  const int side = SideOfEmbeddedPatch(call.args);
  const size_t length = EmbeddingLength(call.args);
  Features features{kPositionColumns + length};
  std::vector<Point> corners;  // in the window
  for (const Object& object : call.In<Objects>().list) {
    const Point anchor = object.anchor() + frame.window.origin();
    const Point corner{anchor.x / side * side, anchor.y / side * side};
    corners.push_back(corner + -frame.window.origin());
    for (const int pixels : {corner.x, corner.y, side})
      features.cells.push_back(std::round(pixels * frame.scale.factor));
    features.cells.resize(features.cells.size() + length);
  }
  for (size_t first = 0; first < corners.size(); first += model.batch()) {
    const auto some = std::span(corners).subspan(first, std::min<size_t>(model.batch(), corners.size() - first));
    const Value pixels = call.With<Rgb, Gray8>(1, [&](const auto& image) { return StackPatches(image, some, side); });
    const std::string answer = model.Call(call.args, pixels, Rect::Of({side, side}), frame.scale);
    for (size_t i = 0; i < some.size(); ++i) {
      double* row = &features.cells[(first + i) * features.columns + kPositionColumns];
      answer.copy(reinterpret_cast<char*>(row), length * sizeof(double), i * length * sizeof(double));
    }
  }
  return features;
}

std::vector<Column> ColumnsOfEmbedding(const Signature& step) {
  constexpr auto kPosition = Column::Dimension::kPosition;
  std::vector<Column> columns{{"patch_x", kPosition, "The patch's left edge"},
                              {"patch_y", kPosition, "Its top edge"},
                              {"patch_size", kPosition, "Its side"}};
  for (int i = 0; i < EmbeddingLength(step.args); ++i) {
    columns.push_back({fmt::format("embedding_{}", i), Column::Dimension::kNone, "From the user's model"});
  }
  return columns;
}

}  // namespace

int SideOfEmbeddedPatch(const Arguments& args) {
  return static_cast<int>(std::lround(args.Number("patch", ModelOfStep(args).side().value_or(224))));
}

Labels LabelPatchesOfTissue(const Call& call) {
  const Frame& frame = call.frame;
  const int side = SideOfEmbeddedPatch(call.args);
  const Grid grid{frame.scale.AnalysisSize(), {side, side}};
  const Rect cells = grid.CellsUnder(frame.window);
  Labels labels{frame.window.size()};
  for (int row = cells.y0; row < cells.y1; ++row) {
    for (int column = cells.x0; column < cells.x1; ++column) {
      const std::vector<Run> runs = RunsOfTissue(*frame.tissue, grid.Cell(column, row), labels.count++);
      int area = 0;
      for (const Run& run : runs) area += run.length();
      if (area < call.args.Number("min_tissue") * side * side) continue;
      for (const Run& run : runs) {
        const Rect part = run.box().Intersection(frame.window).Moved(-frame.window.origin());
        if (!part.empty()) labels.runs.push_back({part.y0, part.x0, part.x1, run.label});
      }
    }
  }
  std::ranges::stable_sort(labels.runs, {}, &Run::y);
  cpu::Renumber(labels);
  return labels;
}

const Operation kEmbedPatches{
    .name = "embedding",
    .summary = "The user's model on each patch",
    .inputs = {{"patches", Kind::kObjects}, {"image", Kind::kRgb | Kind::kGray8}},
    .output = Always(Kind::kFeatures),
    .columns = ColumnsOfEmbedding,
    .on_cpu = EmbedPatches,
};

}  // namespace slidemill
