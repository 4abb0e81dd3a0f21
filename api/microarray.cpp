#include "api/microarray.h"

#include <cmath>

#include "api/call_scope.h"
#include "api/cohort.h"
#include "api/core_map.h"
#include "core/csv_cell.h"
#include "report/drawing.h"
#include "report/microarray_page.h"
#include "slide/calibration.h"
#include "slide/composite.h"
#include "slide/overview.h"
#include "store/ledger.h"
#include "study/core_grid.h"
#include "study/group_figures.h"
#include "survey/tissue.h"

namespace slidemill {
namespace {

constexpr std::array kFilesOfAll{"cores.csv", "manifest.csv", "index.html"};

struct FoundArray {
  MicroarraySlide outcome;
  MicroarrayPicture picture;
  std::string regions;  // as GeoJSON
  std::string rows;     // of cores.csv
};

// The patient is the region's class, by which `summarize` can pool.
Json DiscAsFeature(const MicroarrayPicture::Disc& disc, const SlideInfo& info) {
  const auto coordinate = [](double position, int side, int origin) {
    return std::lround(std::clamp<double>(position, 0, side)) - origin;
  };
  Json ring = Json::array();
  for (const auto [x, y] : disc.outline)
    ring.push_back({coordinate(x, info.size().width, info.bounds_origin.x),
                    coordinate(y, info.size().height, info.bounds_origin.y)});
  ring.push_back(Json(ring[0]));
  Json properties{{"objectType", "annotation"}, {"name", disc.name}};
  if (!disc.patient.empty()) properties["classification"] = {{"name", disc.patient}, {"color", {0, 136, 0}}};
  return {{"type", "Feature"},
          {"geometry", {{"type", "Polygon"}, {"coordinates", Json::array({ring})}}},
          {"properties", properties}};
}

struct ArrayOverview {
  SlideInfo info;
  Overview overview;
  double microns = 0;  // the side of its pixels
  Tissue tissue;
};

ArrayOverview LookAt(const Slide& slide, const SlideInput& input, bool is_channel) {
  const SlideInfo& info = slide.info();
  const Calibration calibration = Calibrate(info, input.mpp);
  if (!calibration.mpp) throw SlideError("{}", calibration.lack);
  Overview overview = ReadOverview(slide, OverviewCellFor(info.size(), *calibration.mpp), 1, info.background);
  const double microns = overview.cell_width * *calibration.mpp;
  Tissue tissue =
      is_channel ? FindTissueInDark(overview.pixels.channels[0], microns) : FindTissue(overview.pixels, microns, true);
  return {info, std::move(overview), microns, std::move(tissue)};
}

// What is no bright picture in colours is read as channels, of which that of DNA shows the cores.
ArrayOverview LookAtArray(const SlideInput& input) {
  std::unique_ptr<Slide> colors;
  try {
    colors = OpenSlideFile(input.file, input.series);
  } catch (const SlideError&) {
    colors.reset();  // If the file is at fault, the channels tell so too.
  }
  if (colors) {
    if (ArrayOverview found = LookAt(*colors, input, false); !found.tissue.is_dark_field) return found;
  }
  const std::shared_ptr<const ChannelSource> channels =
      OpenChannels(input.file, input.series, input.planes.value_or(PlaneChoice()));
  return LookAt(*ComposeForTissue(channels, UsualDisplays(*channels)[0].channel), input, true);
}

void FindCoresOf(const SlideInput& input, const std::optional<CoreMap>& map, FoundArray& found) {
  constexpr int kSideOfPicture = 1600;
  const ArrayOverview array = LookAtArray(input);
  const auto& [info, overview, microns, tissue] = array;
  found.picture.slide = info.size();
  found.picture.picture = JpegDataUrl(ShrinkToFit(overview.pixels, kSideOfPicture), 80);

  const CoreGrid grid = FindCoreGrid(tissue.solid, map ? std::optional(map->size) : std::nullopt);
  Json features = Json::array();
  for (const Core& core : grid.cores) {
    const bool counts_upwards = map && map->counts_upwards;
    const std::string name =
        NameOfCore({core.place.x, counts_upwards ? grid.size.height - 1 - core.place.y : core.place.y});
    MicroarrayPicture::Disc& disc = found.picture.discs.emplace_back(
        MicroarrayPicture::Disc{{core.centre.x * overview.cell_width, core.centre.y * overview.cell_height},
                                core.radius * overview.cell_width,
                                name,
                                map && map->patients.contains(name) ? map->patients.at(name) : "",
                                core.area == 0});
    for (const auto [x, y] : core.outline) disc.outline.push_back({x * overview.cell_width, y * overview.cell_height});
    if (!disc.is_missing) features.push_back(DiscAsFeature(disc, info));
    found.rows += CsvLine({input.id, name, disc.patient, disc.is_missing ? "missing" : "present"},
                          {NumberCell(std::round(disc.centre.x)), NumberCell(std::round(disc.centre.y)),
                           NumberCell(core.area * microns * microns / 1e6)});
  }
  found.outcome.warnings = grid.warnings;
  if (map && map->counts_upwards)
    found.outcome.warnings.emplace_back("the map has row A at the bottom, and so has the slide as it is named here");
  found.outcome.message = fmt::format("{} cores in {} rows of {}, turned by {:.1f} degrees", features.size(),
                                      grid.size.height, grid.size.width, grid.degrees);
  found.regions = Dump({{"type", "FeatureCollection"}, {"features", features}}, -1);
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
  std::vector<std::string> names(kFilesOfAll.begin(), kFilesOfAll.end());
  for (const SlideInput& slide : cohort.slides) names.push_back(slide.id + ".geojson");
  std::vector<std::string> inputs = options.inputs;
  if (options.map) inputs.push_back(*options.map);
  for (size_t i = 0; i < cohort.slides.size(); ++i) inputs.push_back(FileInColumn(cohort, i, "map", options.inputs[0]));
  for (const std::string& name : names) {
    const Path file = Path(options.out) / name;
    std::error_code absent;
    if (std::ranges::any_of(inputs,
                            [&](const Path& input) { return std::filesystem::equivalent(input, file, absent); }))
      throw UsageError("{} is an input, and would be replaced; choose another folder with -o", file.string());
    if (AuthorshipOf(file) == Authorship::kForeign)
      throw UsageError(
          "{} is not known to be slidemill's, and would be replaced; move it, or choose another folder with -o",
          file.string());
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

// A slide whose cores were not found names a file that is not there, so that a run accounts for it as failed.
std::string ManifestWithCores(const Cohort& cohort) {
  std::vector<std::string> header{"path", "id", "mpp", "series", "roi"};
  std::vector<size_t> carried;
  for (size_t column = 0; column < cohort.column_names.size(); ++column) {
    if (std::ranges::count(header, Lowercase(cohort.column_names[column])) > 0) continue;
    header.push_back(cohort.column_names[column]);
    carried.push_back(column);
  }
  std::string text = CsvLine(header);
  for (size_t i = 0; i < cohort.slides.size(); ++i) {
    const SlideInput& slide = cohort.slides[i];
    std::vector<std::string> cells{slide.file, slide.id, slide.mpp ? fmt::format("{}", *slide.mpp) : "",
                                   slide.series ? std::to_string(*slide.series) : "", slide.id + ".geojson"};
    const std::map<std::string, std::string> files{{"labels", slide.labels}, {"objects", slide.objects}};
    for (const size_t column : carried) {
      const auto file = files.find(Lowercase(cohort.column_names[column]));
      cells.push_back(file != files.end()               ? file->second
                      : column < cohort.cells[i].size() ? cohort.cells[i][column]
                                                        : "");
    }
    text += CsvLine(cells);
  }
  return text;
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
  std::string table = "id,core,patient,status,x,y,tissue_area_mm2\n";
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
    table += found.rows;
    found.picture.message = found.outcome.message;
    for (const std::string& warning : found.outcome.warnings) found.picture.message += "; " + warning;
    outcomes.push_back(std::move(found.outcome));
    pictures.push_back(std::move(found.picture));
  }
  PublishNoted(out / kFilesOfAll[0], table);
  PublishNoted(out / kFilesOfAll[1], ManifestWithCores(cohort));
  PublishNoted(out / kFilesOfAll[2], DrawMicroarrayPage(pictures));
  return outcomes;
}

}  // namespace slidemill
