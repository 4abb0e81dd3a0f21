// Brings a slide's summary into line with objects that were imported, or that the slide pass has changed.
#pragma once

#include "pipeline/slide_pass.h"
#include "results/summary/object_statistics.h"
#include "results/summary/summary.h"

namespace slidemill {

// Gives an earlier run's summary as that of this run, which adds its own warnings and damage.
Json CarryOverSummary(Json earlier, const Json& own);

// Adds the summary of a further set of objects, whose warnings and damage are the slide's too.
void AddSet(const std::string& name, Json of_set, Json& summary);

// Takes what is damaged out of the areas of tissue. `lost` is as StudiedArea::AreasWithin gives it.
void LeaveOutDamage(const std::vector<double>& lost, const Scale& scale, Json& summary);
// Measures the tissue and the regions anew, after regions or corrections have changed them. They have no objects yet.
void ReplaceAreas(const SlideLayout& layout, const Scale& scale, Json& summary);

// For the slide and for each region, if the layout has the epithelium.
void AddAreasOfCompartments(const SlideLayout& layout, const Scale& scale, Json& summary);

// The counts of objects, and all that follows from them.
void RecountObjects(const Schema& schema, const ObjectStatistics& statistics, Json& summary);
// The columns that were totalled, and the figures of all classes.
void ReviseColumns(const Schema& schema, const ObjectStatistics& statistics, Json& summary);
void AddFindings(const Schema& schema, const SlideFindings& findings, Json& summary);

// Regions that have one name and one class are counted together, at the first of them.
void AddClassesOfRegions(const Schema& schema, const ObjectStatistics& statistics, Json& summary);
// For the slide and for each region, if the objects have types and grades.
void AddEpithelialIndex(const Schema& schema, const ObjectStatistics& statistics, Json& summary);

}  // namespace slidemill
