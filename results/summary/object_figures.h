// The parts of a slide's summary that come from its objects as they are reported.
#pragma once

#include "pipeline/slide_pass.h"
#include "results/summary/object_statistics.h"
#include "results/summary/summary.h"

namespace slidemill {

// The counts of objects, and all that follows from them.
void CountObjects(const Schema& schema, const ObjectStatistics& statistics, Summary& summary);
// The columns that were totalled, and the figures of all classes.
void AddColumns(const Schema& schema, const ObjectStatistics& statistics, Summary& summary);
void AddFindings(const Schema& schema, const SlideFindings& findings, Summary& summary);

// Regions that have one name and one class are counted together, at the first of them.
void AddClassesOfRegions(const Schema& schema, const ObjectStatistics& statistics, Summary& summary);
// For the slide and for each region, if the objects have types and grades.
void AddEpithelialIndex(const Schema& schema, const ObjectStatistics& statistics, Summary& summary);

}  // namespace slidemill
