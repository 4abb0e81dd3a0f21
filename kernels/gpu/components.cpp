#include "kernels/gpu/components.h"

#include "kernels/cpu/components.h"

namespace slidemill::gpu {
namespace {

Image LabelValue(Stream& stream, const Image& mask, int wanted, Connectivity connectivity) {
  const Image parents = NewImage(stream, mask.size, sizeof(int));
  for (const auto& [kernel, items] :
       {std::pair<const char*, int>("LabelBlocks", kGroupSize), {"JoinBlocks", 2 * kLabelBlockSide}}) {
    stream.Launch(kernel, GroupPerBlock(mask.size, kLabelBlockSide, items), mask.data, mask.width(), mask.height(),
                  wanted, connectivity, parents.data);
  }
  Image labels = NewLike(stream, parents);
  stream.Launch("LabelByRoot", ItemEach(mask.pixels()), parents.data, mask.pixels(), labels.data);
  return labels;
}

Image KeepByCount(Stream& stream, const Image& labels, const Buffer& counts, int least, int most, bool as_labels) {
  Image out = NewImage(stream, labels.size, as_labels ? labels.depth : 1);
  stream.Launch("KeepByCount", ItemEach(labels.pixels()), labels.data, labels.pixels(), counts, least, most,
                static_cast<int>(as_labels), out.data);
  return out;
}

Buffer MeasureBoxes(Stream& stream, const Image& labels) {
  Buffer boxes = stream.Filled(3 * labels.bytes(), 0);
  stream.Launch("MeasureBoxes", ItemPerPixel(labels.size), labels.data, labels.width(), labels.height(), boxes);
  return boxes;
}

}  // namespace

Image LabelRegions(Stream& stream, const Image& mask, Connectivity connectivity) {
  return LabelValue(stream, mask, mask.top(), connectivity);
}

Image KeepByArea(Stream& stream, const Image& labels, int least, int most, bool as_labels) {
  const Buffer areas = stream.Filled(labels.bytes(), 0);
  stream.Launch("CountAreas", ItemPerPixel({CeilDiv<int>(labels.width(), kCensusStretch), labels.height()}),
                labels.data, labels.width(), areas);
  return KeepByCount(stream, labels, areas, least, most, as_labels);
}

Image KeepMarked(Stream& stream, const Image& labels, const Image& marks) {
  const Buffer counts = stream.Filled(labels.bytes(), 0);
  stream.Launch("CountMarks", ItemEach(labels.pixels()), labels.data, marks.data, labels.pixels(), counts);
  return KeepByCount(stream, labels, counts, 1, 1, false);
}

Image FillHoles(Stream& stream, const Image& mask, int largest) {
  const Image background = LabelValue(stream, mask, 0, Connectivity::kFour);
  Image out = NewLike(stream, mask);
  stream.Launch("FillHoles", ItemEach(mask.pixels()), background.data, mask.width(), mask.height(),
                MeasureBoxes(stream, background), largest, out.data);
  return out;
}

Objects OwnObjects(Stream& stream, const Image& labels, int largest, const Rect& window, const Rect& core,
                   const TissueMask& tissue) {
  const Point first = tissue.CellAt(core.origin());
  const Point last = tissue.CellAt({core.x1 - 1, core.y1 - 1});
  std::vector<uint8_t> under_core;
  for (int y = first.y; y <= last.y; ++y) {
    for (int x = first.x; x <= last.x; ++x) under_core.push_back(static_cast<uint8_t>(tissue.cells(x, y)));
  }
  std::vector<int> cells(window.width() + window.height(), -1);
  for (int x = core.x0; x < core.x1; ++x) cells[x - window.x0] = tissue.CellAt({x, core.y0}).x - first.x;
  for (int y = core.y0; y < core.y1; ++y) {
    cells[window.width() + y - window.y0] = (tissue.CellAt({core.x0, y}).y - first.y) * (last.x - first.x + 1);
  }

  const Image kept = NewLike(stream, labels);
  const Buffer oversize_area = stream.Filled(sizeof(int), 0);
  stream.Launch("KeepOwnObjects", ItemEach(labels.pixels()), labels.data, labels.width(), labels.height(),
                MeasureBoxes(stream, labels), largest, stream.Upload(cells), stream.Upload(under_core), kept.data,
                oversize_area);
  const Labels owned = DownloadLabels(stream, kept);
  Objects objects = cpu::Gather(owned, cpu::Selection(owned.count, 1));
  objects.oversize_area = stream.Download<int>(oversize_area, 1)[0];
  return objects;
}

}  // namespace slidemill::gpu
