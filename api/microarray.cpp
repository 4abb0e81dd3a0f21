#include "api/microarray.h"

#include <cmath>

#include "api/call_scope.h"
#include "api/cohort.h"
#include "api/core_map.h"
#include "api/preparation.h"
#include "core/csv_cell.h"
#include "core/text.h"
#include "report/drawing.h"
#include "report/microarray_page.h"
#include "results/drawings.h"
#include "results/ledger.h"
#include "study/summarize/group_figures.h"

namespace slidemill {
namespace {

struct FoundArray {
  MicroarraySlide outcome;
  MicroarrayPicture picture;
  std::string regions;  // as GeoJSON
  std::string rows;     // of cores.csv
};

void FindCoresOf(const SlideInput& input, const std::optional<CoreMap>& map, FoundArray& found) {
  constexpr int kSideOfPicture = 1600;
  SlideFromAfar array = LookFromAfar(input, 1, 8192);
  const Size size = array.info.size();
  found.picture.slide = size;
  found.picture.picture = JpegDataUrl(ShrinkToFit(array.overview.pixels, kSideOfPicture), 80);
  const auto on_slide = [&](Location at) {
    return Level0Position{std::round(std::clamp<double>(at.x * array.overview.cell_width, 0, size.width)),
                          std::round(std::clamp<double>(at.y * array.overview.cell_height, 0, size.height))};
  };

  CoreGrid grid = array.is_fluorescence
                      ? FindCoreGrid(std::move(array.tissue.solid), nullptr)
                      : FindCoreGrid(std::move(array.tissue.stained), &array.overview.pixels.channels[1]);
  std::vector<Region> regions;
  for (const auto& [core, name, patient, in_map, patient_in_map] : NameCores(grid, map)) {
    MicroarrayPicture::Disc& disc = found.picture.discs.emplace_back(MicroarrayPicture::Disc{
        on_slide(core->centre), core->radius * array.overview.cell_width, name, patient, core->area == 0});
    std::ranges::transform(core->outline, std::back_inserter(disc.outline), on_slide);
    // The patient is the region's class, by which `summarize` can pool.
    if (!disc.is_missing) regions.push_back({name, patient, {{disc.outline}}});
    found.rows +=
        CsvLine({input.id, name, patient, disc.is_missing ? "missing" : "present"},
                {NumberCell(disc.centre.x), NumberCell(disc.centre.y),
                 NumberCell(core->area * array.microns * array.microns / 1e6), in_map ? NumberCell(in_map->y + 1) : "",
                 in_map ? NumberCell(in_map->x + 1) : "", TextCell(patient_in_map)});
  }
  found.outcome.warnings = grid.warnings;
  found.outcome.message = fmt::format("{} cores in {} rows of {}, turned by {:.1f} degrees", regions.size(),
                                      grid.size.height, grid.size.width, grid.degrees);
  found.regions = RegionsAsGeoJson(regions, array.info.bounds_origin);
}

// All are read before any work, so that a mistake in one shows at once.
std::vector<std::optional<CoreMap>> ReadMaps(const MicroarrayOptions& options, const Cohort& cohort) {
  std::vector<std::optional<CoreMap>> maps(cohort.slides.size());
  const bool has_column = std::ranges::count(cohort.column_names, "map", Lowercase) > 0;
  if (has_column && options.inputs.size() > 1) throw UsageError("a manifest with a map column must be the only input");
  for (size_t i = 0; i < maps.size(); ++i) {
    const std::string own = FileInColumn(cohort, i, "map", options.inputs[0]);
    if (!own.empty() || options.map) maps[i] = ReadCoreMap(!own.empty() ? own : options.map.value_or(""));
  }
  return maps;
}

// The user may have corrected the regions since.
void ProtectCoreFiles(const MicroarrayOptions& options, const Cohort& cohort) {
  std::vector<std::string> names{kCoreTableName, kPreparedManifestName, kPreparedPageName};
  for (const SlideInput& slide : cohort.slides) names.push_back(slide.id + ".geojson");
  std::vector<std::string> inputs = options.inputs;
  if (options.map) inputs.push_back(*options.map);
  for (size_t i = 0; i < cohort.slides.size(); ++i) inputs.push_back(FileInColumn(cohort, i, "map", options.inputs[0]));
  ProtectPreparedFiles(options.out, names, inputs);
  for (const std::string& name : names) {
    const Path file = Path(options.out) / name;
    if (IsOccupied(file) && !options.overwrite)
      throw UsageError("{} would be replaced; choose another folder with -o, or allow that with --overwrite",
                       file.string());
  }
}

// Regions that no longer hold must not be run, but the user's corrections are kept.
void SetAside(const Path& regions) {
  if (AuthorshipOf(regions) == Authorship::kFree) return Remove(regions);
  const Path kept = fmt::format("{}.{}", regions.string(), UniqueName());
  std::filesystem::rename(regions, kept);
  log::Warning("your corrected regions are now in {}", kept.string());
}

}  // namespace

std::vector<MicroarraySlide> FindCores(const MicroarrayOptions& options, const log::Sink& on_message) {
  const CallScope scope(options.threads, on_message);
  if (options.out.empty()) throw UsageError("-o needs the name of a folder");
  const Cohort cohort = ListCohort(options.inputs, options.listing);
  for (const std::string& warning : cohort.warnings) log::Warning("{}", warning);
  CheckIdsDiffer(cohort);
  const std::vector<std::optional<CoreMap>> maps = ReadMaps(options, cohort);
  ProtectCoreFiles(options, cohort);

  const Path out = options.out;
  MakeFolder(out);
  std::vector<MicroarraySlide> outcomes;
  std::vector<MicroarrayPicture> pictures;
  std::string table = "id,core,patient,status,x,y,tissue_area_mm2,map_row,map_column,map_patient\n";
  std::vector<std::string>
      regions;  // A slide whose cores are not found lacks its file, so that a run accounts for it as failed.
  for (size_t i = 0; i < cohort.slides.size(); ++i) {
    const std::string& id = cohort.slides[i].id;
    FoundArray found{{id}, {id}};
    try {
      FindCoresOf(cohort.slides[i], maps[i], found);
      PublishNoted(out / (id + ".geojson"), found.regions);
    } catch (const SlideError& error) {
      found.outcome = {id, true, error.what()};
      SetAside(out / (id + ".geojson"));
    }
    regions.push_back(id + ".geojson");
    table += found.rows;
    found.picture.message = found.outcome.message;
    for (const std::string& warning : found.outcome.warnings) found.picture.message += "; " + warning;
    outcomes.push_back(std::move(found.outcome));
    pictures.push_back(std::move(found.picture));
  }
  PublishNoted(out / kCoreTableName, table);
  PublishNoted(out / kPreparedManifestName, ManifestWith(cohort, {{"roi", regions}}));
  PublishNoted(out / kPreparedPageName, DrawMicroarrayPage(pictures));
  return outcomes;
}

}  // namespace slidemill
