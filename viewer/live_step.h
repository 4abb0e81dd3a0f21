// Runs a pipeline's steps for the part of a slide that is in view, to show what no file holds.
#pragma once

#include "pipeline/plan.h"
#include "results/folders.h"
#include "viewer/view_tiles.h"

namespace slidemill {

// The slide must outlive it. Any thread may draw.
class LiveStep {
 public:
  // For the run's step that can draw what it has measured. It is null if there is none, or if the pipeline needs files.
  static std::unique_ptr<LiveStep> OfRun(const JobFolder& run, const Named<double>& surveyed, const Slide& slide,
                                         const Scale& scale);
  // For the areas that a model of `fit-pixels` gives. Throws UsageError and SlideError.
  static LiveStep OfPixelModel(const Path& model, const Slide& slide, const Scale& scale);

  const std::string& name() const { return plan_.steps[step_].operation->name; }

  // A PNG, which is clear if the view is too coarse.
  std::string Draw(const ViewTile& tile) const;

 private:
  LiveStep(Plan plan, int step, const Slide& slide) : plan_(std::move(plan)), step_(step), slide_(slide) {}

  Plan plan_;
  int step_;
  const Slide& slide_;
};

}  // namespace slidemill
