#include "viewer/shown_folder.h"

#include <unistd.h>

#include "api/cohort.h"
#include "api/open_study.h"
#include "api/preparation.h"
#include "core/csv_cell.h"
#include "objects/classes.h"
#include "results/drawings.h"
#include "results/summary/figures.h"

namespace slidemill {
namespace {

bool IsRunning(const std::string& out) try { return StatusOfJob(out).state == "running"; } catch (const UsageError&) {
  return false;
}

}  // namespace

// The state comes first, so that a job which ends just now has all its slides in the table.
ShownFolder::ShownFolder(const Path& path) : is_running(IsRunning(path)) {
  if (!IsOccupied(JobFolder{path}.RunRecord()) && IsOccupied(path / kPreparedManifestName)) {
    if (IsOccupied(path / kCoreTableName)) kind = Kind::kMicroarrays;
    if (IsOccupied(path / kRegistrationTableName)) kind = Kind::kSections;
  }
  if (kind == Kind::kRun) {
    study = OpenStudy(path);
    return;
  }
  const Cohort cohort = ListCohort({path / kPreparedManifestName}, {});
  study = ManifestOf(cohort);
  study.folder = {path};
  inputs = cohort.slides;
  const Path file = path / (kind == Kind::kSections ? kRegistrationTableName : kCoreTableName);
  table = ParseManifest(ReadTable(file, 256 << 20), file.string(), "id");
  for (StoredSlide& slide : study.slides) {
    const Json rows = RowsOf(slide.id);
    slide.row.status = rows.empty() || rows[0].value("status", "") == "failed" ? Status::kFailed : Status::kOk;
    if (!rows.empty()) slide.row.message = rows[0].value("message", "");
  }
}

Json ShownFolder::RowsOf(const std::string& id) const {
  Json rows = Json::array();
  for (const auto& [line, cells] : table.rows) {
    if (WithoutApostrophe(cells[table.Find("id")]) != id) continue;
    Json& row = rows.emplace_back();
    for (size_t i = 0; i < cells.size(); ++i) row[table.columns[i]] = WithoutApostrophe(cells[i]);
  }
  return rows;
}

// A microarray's cores are the regions that its manifest names.
Path ShownFolder::DrawnFileOf(const std::string& id, const std::string& purpose) const {
  if (kind == Kind::kMicroarrays && purpose == kDrawnRegions) return study.folder.path / (id + ".geojson");
  return DrawnFile(study.folder.Slide(id), purpose);
}

Json ShownFolder::Describe() const {
  std::vector<SlideRow> rows;
  for (const StoredSlide& slide : study.slides) rows.push_back(slide.row);
  const std::vector<std::string> figures = OptionalFigureNames(rows);
  std::vector<std::string> names{"id", "status", "objects", "stain", "blurred_share", "tissue_area_mm2"};
  names.insert(names.end(), study.column_names.begin(), study.column_names.end());
  names.insert(names.end(), figures.begin(), figures.end());
  names.emplace_back("message");
  Json lines = Json::array();
  for (const auto& [id, row, path, cells] : study.slides) {
    Json& line = lines.emplace_back(
        Json{id, NameOf(row.status), row.objects, row.stain, row.blurred_share, row.Figure("tissue_area_mm2")});
    for (const std::string& cell : cells) line.push_back(cell);
    for (const std::string& name : figures) {
      const std::optional<double> figure =
          row.optional_figures.contains(name) ? row.optional_figures.at(name) : std::nullopt;
      line.push_back(name == kMembraneScore ? Json(FigureCell(name, figure)) : Json(figure));
    }
    line.push_back(row.message);
  }
  return {{"folder", study.folder.path.string()},
          {"kind", std::array{"run", "microarrays", "sections"}.at(static_cast<size_t>(kind))},
          {"is_running", is_running},
          {"is_writable", access(study.folder.path.c_str(), W_OK) == 0},
          {"keys", study.column_names},
          {"columns", names},
          {"rows", lines}};
}

}  // namespace slidemill
