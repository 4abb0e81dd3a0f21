// slides.csv, which has a row for each slide of a job.
#pragma once

#include "core/slide_row.h"

namespace slidemill {

inline constexpr const char* kSlideTableStart = "id,path,status,objects,message";

std::string FormatSlideTable(const Cohort& cohort, const std::vector<SlideRow>& rows);

}  // namespace slidemill
