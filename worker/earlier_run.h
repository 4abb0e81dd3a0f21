// Decides what becomes of all that an earlier run has left in a slide's folder. It changes nothing.
#pragma once

#include "core/memory_limit.h"
#include "pipeline/survey/input_versions.h"
#include "results/journal/stored_survey.h"
#include "results/summary/summary_file.h"
#include "results/written_files.h"
#include "transport/messages.h"

namespace slidemill {

struct EarlierRun {
  enum class Decision : uint8_t {
    kFinished,     // its results are this job's
    kResumed,      // its survey and its tiles are
    kSurveyAgain,  // its journal, if it has one, is of no use, but any results may stay
    kDiscarded,    // all of it goes
    kRefused,      // the slide cannot be done in this folder
  };

  // Throws SlideError.
  EarlierRun(const SlideFolder& folder, const SlideInput& input, const Origin& origin, const InputVersions& versions,
             const Job& job, const std::vector<std::string>& data_files);

  WrittenFiles files;
  std::optional<Summary> summary;
  std::optional<StoredSurvey> stored;
  Decision decision = Decision::kSurveyAgain;
  std::string refusal;
};

}  // namespace slidemill
