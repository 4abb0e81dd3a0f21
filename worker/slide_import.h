// How a slide's imported objects, and an earlier run's regions, enter a job. All of it throws SlideError.
#pragma once

#include "objects/layout.h"
#include "pipeline/survey/found_tissue.h"
#include "pipeline/survey/slide_files.h"
#include "results/readers/outline_file.h"

namespace slidemill {

// What a pipeline does with one slide's inputs.
class SlideImport {
 public:
  // The pipeline must outlive it.
  SlideImport(SlideInput input, const Pipeline& pipeline, WorkerMemory memory)
      : input_(std::move(input)), pipeline_(pipeline), memory_(memory) {}

  bool HasObjects() const { return !input_.objects.empty() || !input_.earlier.empty(); }
  bool ReportsObjects() const { return HasObjects() && pipeline_.ReportsImport(); }
  bool ContinuesEarlierRun() const { return !input_.earlier.empty() && pipeline_.ReportsImport(); }
  bool OpensSlide() const { return input_.earlier.empty() || pipeline_.NeedsPixels(); }
  // The tiles give objects their regions, and drop those outside. The slide pass does that in their place for objects
  // that are imported, and for those that must stay although they are outside.
  bool ReadsRegionsLate() const {
    return !input_.roi.empty() && (ReportsObjects() || (pipeline_.LooksAtRegions() && !pipeline_.IsGivenRegions()));
  }
  // Whether the slide pass assigns regions, drawn or made.
  bool AssignsRegionsLate() const { return ReadsRegionsLate() || pipeline_.IsGivenRegions(); }
  // Whether the areas that the survey or an earlier run has measured no longer hold.
  bool ChangesAreas() const { return AssignsRegionsLate() || !input_.corrections.empty(); }
  // The files that the tiles read.
  SlideInput InputOfTiles() const;

  // All but what the job decides.
  Origin FindOrigin() const;

  struct Opened {
    std::unique_ptr<SlideFiles> files;  // Null if the slide is not opened.
    std::shared_ptr<const ObjectSource> objects;
  };
  // As TakeSurvey does. It also gives what it has opened, and the layout.
  Survey TakeSurvey(Survey survey, KnownTissue& known, Opened& opened, SlideLayout& layout) const;

  // The next two are for a slide that has been surveyed.
  std::shared_ptr<const ObjectSource> OpenObjects(const Survey& survey) const;
  void GiveLabels(const ObjectSource& objects, SlideFiles& files) const;

 private:
  ImportedOutlines ReadObjects(const Scale& scale, Point bounds_origin) const;
  Scale ScaleForOutlines(const Slide& slide) const;
  SlideLayout LayoutOfEarlierRun(const Schema& schema, std::vector<std::string>& warnings) const;
  Origin OriginOfObjects() const;
  void AddAdjustments(const Survey& survey, SlideLayout& layout) const;
  void AddLateRegions(Survey& survey, SlideLayout& layout) const;

  SlideInput input_;
  const Pipeline& pipeline_;
  WorkerMemory memory_;
};

}  // namespace slidemill
