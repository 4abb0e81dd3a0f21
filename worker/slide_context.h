// What the tasks of one slide share on a worker. All of it throws the errors of core/error.h.
#pragma once

#include <mutex>

#include "store/journal_objects.h"
#include "store/tile_objects.h"
#include "survey/slide_files.h"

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
  SlidePass slide_pass{plan, batches.schema()};
};

// Each part is loaded when it is first asked for. Any thread may ask.
class SlideContext {
 public:
  SlideContext(SlideInput input, SlideFolder folder, const Pipeline& pipeline, WorkerMemory memory)
      : input_(std::move(input)), folder_(std::move(folder)), pipeline_(pipeline), memory_(memory) {}

  const SlideInput& input() const { return input_; }
  const SlideFolder& folder() const { return folder_; }

  const SurveyedSlide& Surveyed();
  const SlideFiles& Files();
  // These two are for when the journal is complete.
  const Records& AllRecords();
  JournalObjects AllObjects();

  // The files that the survey has opened need not be opened again. They may be null.
  void Adopt(std::unique_ptr<SlideFiles> files);
  // Throws SlideError if one of the files has changed since it was opened.
  void RequireUnchanged() { InputVersions(input_).RequireSameAs(Files().versions, input_); }

 private:
  SlideInput input_;
  SlideFolder folder_;
  const Pipeline& pipeline_;
  WorkerMemory memory_;
  std::mutex loading_;
  std::optional<SurveyedSlide> surveyed_;
  std::unique_ptr<SlideFiles> files_;
  std::optional<Records> records_;
};

}  // namespace slidemill
