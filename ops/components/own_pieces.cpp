// What a tile does for objects of any size. It gives the pieces of them that lie in its core, with their samples.
#include "core/parallel.h"
#include "kernels/cpu/components.h"
#include "ops/catalog.h"

namespace slidemill {
namespace {

// The labels' pixels of tissue within an area of the window.
Labels ClipToTissue(const Labels& labels, const Rect& area, const Frame& frame) {
  Labels clipped{labels.size, labels.count, {}, labels.sources};
  const Point origin = frame.window.origin();
  std::vector<Run> tissue;
  int row_of_cells = -1;
  for (const Run& run : labels.runs) {
    if (run.box().Intersection(area).empty()) continue;
    if (const int row = frame.tissue->CellAt({0, run.y + origin.y}).y; std::exchange(row_of_cells, row) != row) {
      Mask line({labels.size.width, 1});
      for (int x = area.x0; x < area.x1; ++x) {
        if (frame.tissue->Contains(Point{x, run.y} + origin)) line.Set(x, 0);
      }
      tissue = cpu::FindRuns(line);
    }
    for (auto span = std::ranges::upper_bound(tissue, run.x0, {}, &Run::x1); span != tissue.end() && span->x0 < run.x1;
         ++span)
      clipped.runs.push_back({run.y, std::max(run.x0, span->x0), std::min(run.x1, span->x1), run.label});
  }
  return clipped;
}

// Gives each connected piece of a label a label of its own, which keeps its source.
Labels SplitLabels(const Labels& labels, Connectivity connectivity) {
  Labels pieces{labels.size, 0, labels.runs};
  std::ranges::stable_sort(pieces.runs, {}, &Run::label);
  for (auto first = pieces.runs.begin(); first != pieces.runs.end();) {
    const uint32_t label = first->label;
    const auto last = std::find_if(first, pieces.runs.end(), [label](const Run& run) { return run.label != label; });
    const uint32_t count = cpu::LabelRuns({first, last}, connectivity);
    for (; first != last; ++first) first->label += pieces.count;
    pieces.count += count;
    pieces.sources.resize(pieces.count, labels.sources.empty() ? SourceLabel() : labels.sources[label]);
  }
  return pieces;
}

// A piece is followed one pixel beyond the core, which tells where it goes on. The tile above tells that of the top.
Value OwnPiecesOnCpu(const Call& call) {
  const Rect core = call.frame.CoreInWindow();
  const Rect near =
      Rect{core.x0 - 1, core.y0, core.x1 + 1, core.y1 + 1}.Intersection(Rect::Of(call.frame.window.size()));
  Labels pieces = SplitLabels(ClipToTissue(call.In<Labels>(), near, call.frame), call.args.connectivity());
  std::vector<Run> links;
  cpu::Selection is_own(pieces.count);
  for (Run& run : pieces.runs) {
    const Rect inside = run.box().Intersection(core);
    if (inside != run.box()) links.push_back(run);
    if (!inside.empty()) is_own[run.label] = 1;
    run.x0 = inside.x0;
    run.x1 = inside.empty() ? inside.x0 : inside.x1;
  }
  std::erase_if(pieces.runs, [](const Run& run) { return run.length() == 0; });

  Objects objects = cpu::Gather(pieces, is_own);
  std::vector<uint32_t> places(pieces.count);
  for (uint32_t place = 0; place < objects.list.size(); ++place) {
    const uint32_t label = objects.list[place].runs[0].label;
    places[label] = place;
    objects.list[place].source_id = pieces.sources[label].id;
  }
  for (const Run& link : links) {
    if (is_own[link.label] != 0) objects.links.push_back({link.y, link.x0, link.x1, places[link.label]});
  }
  return objects;
}

Value SamplePiecesOnCpu(const Call& call) {
  const std::vector<Object>& pieces = call.In<Objects>().list;
  PieceSamples samples{std::vector<cpu::ValueCounts>(pieces.size())};
  if (!call.args.Has("probe")) return samples;
  const auto probe = static_cast<cpu::Probe>(call.args.Whole("probe"));
  return call.With<Gray8, Gray16>(1, [&](const auto& image) {
    ParallelFor(static_cast<int>(pieces.size()), 256, [&](int first, int last) {
      std::vector<uint16_t> buffer;
      for (int i = first; i < last; ++i)
        samples.by_piece[i] = cpu::CountValues(cpu::TakeSamples(image, pieces[i], probe, buffer));
    });
    return std::move(samples);
  });
}

}  // namespace

const Operation kOwnPieces{
    .name = "own_pieces",
    .summary = "The connected pieces of the labels that lie on tissue in the tile's core",
    .inputs = {{"labels", Kind::kLabels}},
    .output = Always(Kind::kObjects),
    .reach = [](const Arguments& /*args*/) { return 1; },
    .on_cpu = OwnPiecesOnCpu,
};

const Operation kSamplePieces{
    .name = "sample_pieces",
    .summary = "Counts an image's samples under each piece",
    .inputs = {{"pieces", Kind::kObjects}},
    .output = Always(Kind::kFeatures),
    .reach =
        [](const Arguments& args) { return args.Number("probe", 0) == static_cast<int>(cpu::Probe::kValue) ? 0 : 1; },
    .on_cpu = SamplePiecesOnCpu,
};

const Operation kPassOn{
    .name = "pass_on",
    .summary = "Its input as it is",
    .inputs = {{"regions", Kind::kMask | Kind::kLabels}},
    .on_cpu = [](const Call& call) { return Share(*call.inputs[0]); },
};

}  // namespace slidemill
