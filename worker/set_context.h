// What the tasks of one set of a slide's objects share on a worker. All of it throws the errors of core/error.h.
#pragma once

#include <mutex>

#include "pipeline/slide_pass.h"
#include "report/pictures.h"
#include "results/journal/journal_objects.h"
#include "results/journal/tile_objects.h"
#include "worker/slide_import.h"

namespace slidemill {

// A slide's survey, and all that follows from it.
struct SurveyedSlide {
  SurveyedSlide(const Pipeline& pipeline, StoredSurvey from_journal);
  SurveyedSlide(const SurveyedSlide&) = delete;
  SurveyedSlide& operator=(const SurveyedSlide&) = delete;

  StoredSurvey stored;
  const Survey& survey = stored.survey;
  Plan plan;
  std::vector<int> tiles = survey.TilesWithTissue();
  BatchMaker batches{plan, survey};
};

class SlideContext;

// Each part is loaded when it is first asked for. Any thread may ask.
class SetContext {
 public:
  SetContext(SlideContext& slide, SlideInput input, SlideFolder folder, const Pipeline& pipeline, WorkerMemory memory);

  SlideContext& slide() const { return slide_; }
  const SlideInput& input() const { return input_; }
  // For a further set, this is where it works. Its files go into the slide's own folder.
  const SlideFolder& folder() const { return folder_; }
  const Pipeline& pipeline() const { return pipeline_; }
  const SlideImport& imports() const { return import_; }

  const SurveyedSlide& Surveyed();
  const SlideFiles& Files();
  const Blocks& SlideBlocks();
  // If the pipeline makes regions for this set, these three must wait until it has.
  const SlideLayout& Layout();
  const StudiedArea& Studied();
  const SlidePass& Pass();
  // The objects as the slide pass gets them. The records must outlive them.
  std::shared_ptr<const ObjectSource> ObjectsBeforePass(const Records& records);
  // The layout with the epithelium and the damage that the tiles have found. Imported objects are there despite damage.
  SlideLayout LayoutAfterTiles(const Records& records);
  // The slide pass, for that layout.
  SlidePass PassOver(const SlideLayout& layout);
  // The records and the objects are for when the journal is complete.
  const Records& AllRecords();
  std::shared_ptr<const ObjectSource> ReportedObjects(Band band = {});

  bool HasSlidePass() const {
    return pipeline_.objects != kNoStep && (!pipeline_.slide_steps.empty() || import_.AssignsRegionsLate());
  }
  // Whether the tiles have recorded the objects, so that a band of their rows can be read alone.
  bool HasBands() const {
    return pipeline_.objects != kNoStep && !import_.ReportsObjects() && !pipeline_.JoinsObjects();
  }
  // Whether the reported objects are an earlier run's, with no value changed and none left out.
  bool OnlyAddsColumns();

  // From the slide or, if that is not opened, from the earlier run.
  SlidePictures Pictures();

  // What the survey has opened need not be opened again.
  void Adopt(SlideImport::Opened opened);
  // Throws SlideError if one of the files has changed since it was opened.
  void RequireUnchanged();

 private:
  std::shared_ptr<const ObjectSource> Imported();
  SlideLayout ReadLayout();
  SlidePass::Inputs InputsOfPass();
  SlidePass PassUntil(const SetLink& link);
  Batch ObjectsAt(const SetLink& link, bool with_shapes);

  SlideImport import_;
  SlideInput input_;
  SlideFolder folder_;
  const Pipeline& pipeline_;
  WorkerMemory memory_;
  SlideContext& slide_;
  std::recursive_mutex& loading_;
  std::optional<SurveyedSlide> surveyed_;
  SlideImport::Opened opened_;
  std::optional<Blocks> blocks_;
  std::optional<SlideLayout> layout_;
  std::optional<StudiedArea> studied_;
  std::optional<SlidePass> pass_;
  std::optional<Records> records_;
};

}  // namespace slidemill
