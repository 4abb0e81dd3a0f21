// survey.json, with which a slide's journal begins.
#pragma once

#include "pipeline/survey/survey.h"
#include "results/journal/journal.h"

namespace slidemill {

// A survey as its journal holds it.
struct StoredSurvey {
  Survey survey;
  Journal journal;
};

Path SurveyFile(const SlideFolder& folder);
Path ThumbnailFile(const SlideFolder& folder);

// Begins a journal. Throws OutputError.
StoredSurvey StoreSurvey(Survey survey, const SlideFolder& folder);
// Nothing if there is none, or if it is damaged. Throws SlideError if a later version of slidemill wrote it.
std::optional<StoredSurvey> LoadSurvey(const SlideFolder& folder);

std::optional<Rgb> LoadThumbnail(const SlideFolder& folder);

}  // namespace slidemill
