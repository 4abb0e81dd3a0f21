// What the tasks of one slide share on a worker. All of it throws the errors of core/error.h.
#pragma once

#include <mutex>

#include "pipeline/slide_pass.h"
#include "store/journal_objects.h"
#include "store/tile_objects.h"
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

// Each part is loaded when it is first asked for. Any thread may ask.
class SlideContext {
 public:
  SlideContext(SlideInput input, SlideFolder folder, const Pipeline& pipeline, WorkerMemory memory)
      : import_(input, pipeline, memory),
        input_(std::move(input)),
        folder_(std::move(folder)),
        pipeline_(pipeline),
        memory_(memory) {}

  const SlideInput& input() const { return input_; }
  const SlideFolder& folder() const { return folder_; }
  const Pipeline& pipeline() const { return pipeline_; }
  const SlideImport& imports() const { return import_; }

  const SurveyedSlide& Surveyed();
  const SlideFiles& Files();
  const SlideLayout& Layout();
  const SlidePass& Pass();
  // The objects as the slide pass gets them. The records must outlive them.
  std::shared_ptr<const ObjectSource> ObjectsBeforePass(const Records& records);
  // These two are for when the journal is complete. Imported objects have no bands.
  const Records& AllRecords();
  std::shared_ptr<const ObjectSource> ReportedObjects(Band band = {});

  // Whether those are an earlier run's objects, with no value changed and none left out.
  bool OnlyAddsColumns();

  // What the survey has opened need not be opened again.
  void Adopt(SlideImport::Opened opened);
  // Throws SlideError if one of the files has changed since it was opened.
  void RequireUnchanged();

 private:
  std::shared_ptr<const ObjectSource> Imported();

  SlideImport import_;
  SlideInput input_;
  SlideFolder folder_;
  const Pipeline& pipeline_;
  WorkerMemory memory_;
  std::recursive_mutex loading_;
  std::optional<SurveyedSlide> surveyed_;
  SlideImport::Opened opened_;
  std::optional<SlideLayout> layout_;
  std::optional<SlidePass> pass_;
  std::optional<Records> records_;
};

}  // namespace slidemill
