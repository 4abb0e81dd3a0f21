#include "kernels/cpu/components.h"

#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/reconstruct.h"
#include "kernels/cpu/run_forest.h"

namespace slidemill::cpu {
namespace {

// Sifts a batch at a time, so that no branch depends on the choice.
template <class Visit>
void ForEachChosen(std::span<const Run> runs, const Selection& chosen, const Visit& visit) {
  std::array<const Run*, 256> batch{};
  for (size_t first = 0; first < runs.size(); first += batch.size()) {
    size_t count = 0;
    for (const Run& run : runs.subspan(first, std::min(batch.size(), runs.size() - first))) {
      batch[count] = &run;
      count += chosen[run.label] != 0 ? 1 : 0;
    }
    for (const Run* run : std::span(batch).first(count)) visit(*run);
  }
}

}  // namespace

uint32_t LabelRuns(std::span<Run> runs, Connectivity connectivity) {
  const int gap = connectivity == Connectivity::kEight ? 1 : 0;
  uint32_t above = 0;  // the first run that can still touch this one or a later one
  for (uint32_t i = 0; i < runs.size(); ++i) {
    Run& run = runs[i];
    while (runs[above].y < run.y - 1 || (runs[above].y < run.y && runs[above].x1 + gap <= run.x0)) ++above;
    run.label = i;
    for (uint32_t j = above; runs[j].y < run.y && runs[j].x0 < run.x1 + gap; ++j) JoinTrees(runs, i, j);
  }
  return NumberTrees(runs);
}

void Renumber(Labels& labels) {
  constexpr uint32_t kUnseen = ~0U;
  std::vector<uint32_t> numbers(labels.count, kUnseen);
  labels.count = 0;
  for (Run& run : labels.runs) {
    if (numbers[run.label] == kUnseen) numbers[run.label] = labels.count++;
    run.label = numbers[run.label];
  }
}

Labels LabelClasses(std::span<const Mask> masks) {
  Labels all{masks[0].size()};
  std::vector<uint32_t> class_of_label;
  for (uint32_t index = 0; index < masks.size(); ++index) {
    const Labels areas = LabelRegions(masks[index], Connectivity::kEight);
    for (const Run& run : areas.runs) all.runs.push_back({run.y, run.x0, run.x1, all.count + run.label});
    all.count += areas.count;
    class_of_label.resize(all.count, index);
  }
  std::ranges::sort(all.runs, {}, [](const Run& run) { return std::pair(run.y, run.x0); });
  std::vector<bool> is_seen(all.count);
  for (const Run& run : all.runs) {
    if (!is_seen[run.label]) all.sources.push_back({class_of_label[run.label]});
    is_seen[run.label] = true;
  }
  Renumber(all);
  return all;
}

std::vector<int> Areas(const Labels& labels) {
  std::vector<int> areas(labels.count);
  for (const Run& run : labels.runs) areas[run.label] += run.length();
  return areas;
}

std::vector<Rect> Boxes(const Labels& labels) {
  std::vector<Rect> boxes(labels.count, {labels.size.width, labels.size.height, 0, 0});
  for (const Run& run : labels.runs) boxes[run.label] = boxes[run.label].Union(run.box());
  return boxes;
}

Mask Paint(const Labels& labels, const Selection& chosen) {
  Mask mask(labels.size);
  ForEachChosen(labels.runs, chosen, [&](const Run& run) { mask.SetSpan(run.y, run.x0, run.x1); });
  return mask;
}

Labels Keep(const Labels& labels, const Selection& chosen) {
  Labels kept{.size = labels.size, .count = labels.count};
  kept.runs.reserve(labels.runs.size());
  ForEachChosen(labels.runs, chosen, [&](const Run& run) { kept.runs.push_back(run); });
  Renumber(kept);
  return kept;
}

// A counting sort of the runs by label.
Objects Gather(const Labels& labels, const Selection& chosen) {
  std::vector<uint32_t> starts(labels.count + 1);
  for (const Run& run : labels.runs) starts[run.label + 1] += chosen[run.label] != 0 ? 1 : 0;
  for (uint32_t label = 0; label < labels.count; ++label) starts[label + 1] += starts[label];

  Objects objects;
  objects.runs.resize(starts.back());
  std::vector<uint32_t> ends = starts;
  ForEachChosen(labels.runs, chosen, [&](const Run& run) { objects.runs[ends[run.label]++] = run; });
  for (uint32_t label = 0; label < labels.count; ++label) {
    if (chosen[label] == 0) continue;
    Object& object = objects.list.emplace_back();
    object.runs = std::span(objects.runs).subspan(starts[label], ends[label] - starts[label]);
    object.box = object.runs[0].box();
    for (const Run& run : object.runs) {
      object.box = object.box.Union(run.box());
      object.area += run.length();
    }
  }
  return objects;
}

// Most of the background is open, which a flood from the edge shows sooner than its labels would.
Mask FillHoles(const Mask& mask, int largest) {
  Mask edge(mask.size());
  for (const int y : {0, mask.height() - 1}) edge.SetSpan(y, 0, mask.width());
  for (int y = 0; y < mask.height(); ++y) {
    for (const int x : {0, mask.width() - 1}) edge.Set(x, y);
  }
  const Mask background = Invert(mask);
  const Labels holes =
      LabelRegions(Subtract(background, Reconstruct(edge, background, Connectivity::kFour)), Connectivity::kFour);
  Selection small;
  for (const Rect& box : Boxes(holes)) small.push_back(static_cast<uint8_t>(box.size().Longest() <= largest));
  return Or(mask, Paint(holes, small));
}

}  // namespace slidemill::cpu
