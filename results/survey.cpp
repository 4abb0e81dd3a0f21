#include "results/survey.h"

#include "core/error.h"
#include "kernels/cpu/regions.h"
#include "results/json.h"

namespace slidemill {
namespace {

Path SurveyFile(const SlideFolder& folder) { return folder.Journal() / "survey.json"; }

Json ToJson(const TissueMask& tissue) {
  std::vector<int> runs;
  for (const Run& run : cpu::FindRuns(tissue.cells)) runs.insert(runs.end(), {run.y, run.x0, run.x1});
  return {{"columns", tissue.cells.width()},
          {"rows", tissue.cells.height()},
          {"cell_width", tissue.cell_width},
          {"cell_height", tissue.cell_height},
          {"runs", runs}};
}

TissueMask TissueFrom(const Json& json) {
  TissueMask tissue{Mask({json.at("columns"), json.at("rows")}), json.at("cell_width"), json.at("cell_height")};
  const std::vector<int> runs = json.at("runs");
  for (size_t i = 0; i + 2 < runs.size(); i += 3) tissue.cells.SetSpan(runs[i], runs[i + 1], runs[i + 2]);
  return tissue;
}

Json ToJson(const Survey& survey) {
  return {{"origin", slidemill::ToJson(survey.origin)},
          {"outputs", survey.outputs},
          {"skip_damaged", survey.skip_damaged},
          {"width", survey.scale.level0.width},
          {"height", survey.scale.level0.height},
          {"factor", survey.scale.factor},
          {"mpp", survey.scale.level0_mpp},
          {"mpp_source", survey.mpp_source},
          {"bounds_x", survey.bounds_origin.x},
          {"bounds_y", survey.bounds_origin.y},
          {"tile_size", survey.tile_size},
          {"tissue_pixels", survey.tissue_pixels},
          {"mark_pixels", survey.mark_pixels},
          {"estimates", survey.estimates},
          {"warnings", survey.warnings},
          {"truncated", survey.truncated},
          {"tissue", ToJson(survey.tissue)}};
}

Survey SurveyFrom(const Json& json) {
  return {
      .origin = OriginFrom(json.at("origin")),
      .outputs = json.at("outputs"),
      .skip_damaged = json.at("skip_damaged"),
      .scale = {{json.at("width"), json.at("height")}, json.at("factor"), json.at("mpp").get<std::optional<double>>()},
      .mpp_source = json.at("mpp_source"),
      .bounds_origin = {json.at("bounds_x"), json.at("bounds_y")},
      .tile_size = json.at("tile_size"),
      .tissue = TissueFrom(json.at("tissue")),
      .tissue_pixels = json.at("tissue_pixels"),
      .mark_pixels = json.at("mark_pixels"),
      .estimates = json.at("estimates"),
      .warnings = json.at("warnings"),
      .truncated = json.at("truncated")};
}

}  // namespace

std::vector<int> Survey::TilesWithTissue() const {
  const Grid grid = Tiling();
  std::vector<int> tiles;
  for (int tile = 0; tile < grid.count(); ++tile) {
    if (tissue.Touches(grid.Cell(tile))) tiles.push_back(tile);
  }
  return tiles;
}

// The survey's hash is both its checksum and the stamp on its tiles' records. Losing it costs only time,
// so it need not wait for the disk.
StoredSurvey StoreSurvey(Survey survey, const SlideFolder& folder) {
  const Json body = ToJson(survey);
  const uint64_t stamp = Hash(Dump(body, -1));
  MakeFolder(folder.Journal());
  PublishFile(SurveyFile(folder), Dump({{"version", kJournalVersion}, {"stamp", stamp}, {"survey", body}}, -1),
              DraftFile::Safety::kAtomic);
  return {std::move(survey), {folder.Journal(), stamp}};
}

std::optional<StoredSurvey> LoadSurvey(const SlideFolder& folder) {
  const std::optional<std::string> text = ReadIfPresent(SurveyFile(folder));
  if (!text) return std::nullopt;
  try {
    const Json json = Json::parse(*text);
    if (json.at("version") > kJournalVersion) {
      throw SlideError("{} was written by a later version of slidemill; go on with that one",
                       SurveyFile(folder).string());
    }
    const auto stamp = Count<uint64_t>(json.at("stamp"));
    if (Hash(Dump(json.at("survey"), -1)) != stamp) return std::nullopt;
    return StoredSurvey{SurveyFrom(json.at("survey")), {folder.Journal(), stamp}};
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace slidemill
