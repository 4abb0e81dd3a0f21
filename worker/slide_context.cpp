#include "worker/slide_context.h"

#include "core/error.h"
#include "survey/surveyor.h"

namespace slidemill {

SurveyedSlide::SurveyedSlide(const Pipeline& pipeline, StoredSurvey from_journal)
    : stored(std::move(from_journal)), plan(PlanFor(pipeline, survey)) {}

const SurveyedSlide& SlideContext::Surveyed() {
  const std::lock_guard lock(loading_);
  if (surveyed_) return *surveyed_;
  std::optional<StoredSurvey> stored = LoadSurvey(folder_);
  if (!stored) {
    throw SlideError("the survey in {} cannot be read; do all ranks share the output folder?",
                     folder_.Journal().string());
  }
  return surveyed_.emplace(pipeline_, std::move(*stored));
}

const SlideFiles& SlideContext::Files() {
  const Origin& origin = Surveyed().survey.origin;
  const std::lock_guard lock(loading_);
  if (files_) return *files_;
  if (FingerprintOf(Path(input_.file)) != origin.input) throw SlideError("the file has changed during the run");
  auto files = std::make_unique<SlideFiles>(input_, memory_);
  const std::optional<InputVersions> surveyed = InputVersions::Load(folder_.InputVersions());
  if (surveyed) files->versions.RequireAsSurveyed(*surveyed, input_);
  if (files->region_file && files->region_file->fingerprint != origin.regions) {
    throw SlideError("{} has changed during the run", input_.roi);
  }
  files_ = std::move(files);
  return *files_;
}

const Records& SlideContext::AllRecords() {
  const StoredSurvey& stored = Surveyed().stored;
  const std::lock_guard lock(loading_);
  if (!records_) records_.emplace(stored);
  return *records_;
}

JournalObjects SlideContext::AllObjects() {
  const SurveyedSlide& slide = Surveyed();
  return {AllRecords(), slide.batches.schema(), slide.slide_pass.schema()};
}

void SlideContext::Adopt(std::unique_ptr<SlideFiles> files) {
  const std::lock_guard lock(loading_);
  if (!files_) files_ = std::move(files);
}

}  // namespace slidemill
