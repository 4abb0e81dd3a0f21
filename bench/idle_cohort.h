// A cohort that exists only for the manager, and the answers of workers that do nothing.
#pragma once

#include <numeric>

#include "transport/messages.h"

namespace slidemill {

inline constexpr int kTilesPerSlide = 200;
inline constexpr int kStagesPerTile = 2;

struct IdleCohort : Cohort {
  explicit IdleCohort(int tile_count) : tiles(tile_count) {
    for (int first = 0; first < tiles; first += kTilesPerSlide) {
      const std::string path = "/data/a-study/slides/TCGA-00-0000-01Z-00-DX1-" + std::to_string(first) + ".svs";
      slides.push_back({std::to_string(first), path, path});
    }
  }

  int TilesOf(const SlideInput& slide) const { return std::min(kTilesPerSlide, tiles - std::stoi(slide.id)); }

  Outcome Answer(const Task& task) const {
    if (task.kind == TaskKind::kFinish) return {task.lease, SlideRow{.status = Status::kOk}};
    if (task.kind != TaskKind::kSurvey) return {task.lease, Completed{}};
    Surveyed surveyed{std::vector<int>(TilesOf(task.slide))};
    std::iota(surveyed.tiles.begin(), surveyed.tiles.end(), 0);
    return {task.lease, surveyed};
  }

  int tiles;
};

}  // namespace slidemill
