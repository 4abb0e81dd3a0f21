#include "worker/imported_labels.h"

#include <unordered_map>

#include "core/error.h"
#include "kernels/cpu/resample.h"

namespace slidemill {

int ReductionOf(const LabelFile& file, Size level0) {
  const Size size = file.size();
  for (int factor = 1; factor <= cpu::kLargestReduction; ++factor) {
    const auto fits = [factor](int side, int whole) {
      return side == whole / factor || side == CeilDiv(whole, factor);
    };
    if (fits(size.width, level0.width) && fits(size.height, level0.height)) return factor;
  }
  const Size half = level0.ReducedBy(2);
  throw SlideError(
      "expected a label image of the slide's {} x {} pixels, or a whole reduction such as {} x {}, but found {} x {}",
      level0.width, level0.height, half.width, half.height, size.width, size.height);
}

std::vector<LargeLabel> FindLargeLabels(const LabelFile& file, int max_object_size) {
  std::unordered_map<uint32_t, LargeLabel> all;
  const Grid bands{file.size(), {file.size().width, file.band_height()}};
  for (int band = 0; band < bands.count(); ++band) {
    for (const Run& run : file.Read(bands.Cell(band))) {
      LargeLabel& label = all.try_emplace(run.label, LargeLabel{run.label, {run.x0, run.y}, run.box()}).first->second;
      label.box = label.box.Union(run.box());
      label.sums.Add(run.box());
    }
  }
  std::vector<LargeLabel> large;
  for (const auto& [id, label] : all) {
    if (std::max(label.box.width(), label.box.height()) > max_object_size) large.push_back(label);
  }
  std::ranges::sort(large, {}, &LargeLabel::id);
  return large;
}

Labels ReadLabels(const LabelFile& file, const Rect& window, const std::vector<LargeLabel>& large) {
  Labels labels{.size = window.size(), .runs = file.Read(window)};
  std::unordered_map<uint32_t, uint32_t> numbers;
  for (Run& run : labels.runs) {
    const auto [number, is_new] = numbers.try_emplace(run.label, labels.sources.size());
    if (is_new)
      labels.sources.push_back({run.label, std::ranges::binary_search(large, run.label, {}, &LargeLabel::id)});
    run = {run.y - window.y0, run.x0 - window.x0, run.x1 - window.x0, number->second};
  }
  labels.count = labels.sources.size();
  return labels;
}

}  // namespace slidemill
