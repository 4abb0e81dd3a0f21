// report.html: the cohort at a glance. This gathers its data, and pages/report.js shows them.
#pragma once

#include "core/slide_row.h"
#include "results/folders.h"

namespace slidemill {

// Reads run.json, and what each slide has left for the report. People pass the page around, so it names no folder or
// host, and has only those of the manifest's columns that are `shown`. Throws OutputError.
void PublishReport(const JobFolder& folder, const Cohort& cohort, const std::vector<SlideRow>& rows,
                   const std::vector<size_t>& shown);

}  // namespace slidemill
