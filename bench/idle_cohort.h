// A cohort that exists only for the manager, and the answers of workers that do nothing.
#pragma once

#include <numeric>

#include "manager/task_graph.h"

namespace slidemill {

inline constexpr int kTilesPerSlide = 200;
inline constexpr int kStagesPerTile = 2;

// The passes of a pipeline without a slide pass, in a job that has work for all its cores.
enum IdlePass : uint8_t { kSurveyPass, kTilePass, kAssemblePass, kFinishPass };
inline std::vector<PassShape> IdlePasses() { return {{}, {kStagesPerTile, true}, {}, {}}; }

struct IdleCohort : Cohort {
  IdleCohort(int tile_count, int file_count) : tiles(tile_count), files(file_count) {
    for (int first = 0; first < tiles; first += kTilesPerSlide) {
      const std::string path = "/data/a-study/slides/TCGA-00-0000-01Z-00-DX1-" + std::to_string(first) + ".svs";
      slides.push_back({std::to_string(first), path, path});
    }
  }

  int TilesOf(const SlideInput& slide) const { return std::min(kTilesPerSlide, tiles - std::stoi(slide.id)); }

  Outcome Answer(const Task& task) const {
    if (task.pass == kFinishPass) return {task.lease, SlideRow{.status = Status::kOk}};
    if (task.pass != kSurveyPass) return {task.lease, Completed{}};
    Planned planned{{{}, {std::vector<int>(TilesOf(task.slide))}, {std::vector<int>(files)}}};
    for (TaskList& tasks : planned.tasks) std::iota(tasks.indices.begin(), tasks.indices.end(), 0);
    return {task.lease, planned};
  }

  int tiles;
  int files;  // data files for each slide
};

}  // namespace slidemill
