// report.html: the cohort at a glance. This gathers its data, and pages/report.js shows them.
#pragma once

#include "core/slide_row.h"
#include "store/folders.h"

namespace slidemill {

// It reads run.json, and what each slide has left for it. Throws OutputError.
void PublishReport(const JobFolder& folder, const Cohort& cohort, const std::vector<SlideRow>& rows);

}  // namespace slidemill
