#include "results/summary/summary.h"

#include <cmath>
#include "core/error.h"
#include "ops/fidelity.h"
#include "pipeline/table.h"
#include "results/json.h"
#include "results/summary/figures.h"
#include "results/written_files.h"

namespace slidemill {
namespace {

constexpr int kSummaryVersion = 1;
constexpr const char* kVersionKey = "slidemill_summary";

double DamagedPixels(const Survey& survey, const Totals& totals) {
  double level0_pixels = 0;
  for (const Rect& chunk : totals.damage) level0_pixels += static_cast<double>(chunk.size().Area());
  return level0_pixels / survey.scale.factor / survey.scale.factor;
}

std::string DescribeArea(double pixels, const Scale& scale) {
  return FormatSignificant(pixels * scale.PixelSide() * scale.PixelSide()) + (scale.level0_mpp ? " um2" : " pixels");
}

std::vector<std::string> Warnings(const Survey& survey, const Plan& plan, const Totals& totals) {
  std::vector<std::string> warnings = survey.warnings;
  if (!totals.damage.empty()) {
    warnings.push_back(fmt::format("{} in {} damaged tile(s) were left out, the first at x = {}, y = {}",
                                   DescribeArea(DamagedPixels(survey, totals), survey.scale), totals.damage.size(),
                                   totals.damage[0].x0, totals.damage[0].y0));
  }
  if (totals.oversize_pixels > 0) {
    warnings.push_back(fmt::format("{} of objects wider or taller than max_object_size ({}px) were left out",
                                   DescribeArea(static_cast<double>(totals.oversize_pixels), survey.scale),
                                   plan.max_object_size));
  }
  return warnings;
}

SlideRow MakeRow(const Survey& survey, bool has_objects, const Totals& totals,
                 const std::vector<std::string>& warnings) {
  SlideRow row{.message = Join(warnings, "; "), .tiles = static_cast<int>(survey.TilesWithTissue().size())};
  if (has_objects) row.objects = totals.objects;
  row.stain = survey.stain;
  row.blurred_share = survey.blurred_share;
  row.status = row.tiles == 0 ? Status::kNoTissue : Status::kOk;
  if (!totals.damage.empty() || survey.truncated) row.status = Status::kPartial;

  const Scale& scale = survey.scale;
  const auto set = [&row](std::string_view name, double value) { row.figures.at(IndexOfFigure(name)) = value; };
  const auto set_rounded = [&set](std::string_view name, double value) { set(name, Significant(value)); };
  set("width", scale.level0.width);
  set("height", scale.level0.height);
  if (!scale.level0_mpp) return row;
  const double um2 = scale.PixelSide() * scale.PixelSide();
  const double tissue_mm2 = survey.tissue_pixels * um2 / 1e6;
  const auto objects = static_cast<double>(totals.objects);
  set_rounded("mpp", *scale.level0_mpp);
  set_rounded("analysis_mpp", scale.PixelSide());
  set_rounded("tissue_area_mm2", tissue_mm2);
  if (has_objects && tissue_mm2 > 0) set_rounded("objects_per_mm2", objects / tissue_mm2);
  if (objects > 0) set_rounded("mean_area_um2", static_cast<double>(totals.object_pixels) * um2 / objects);
  if (has_objects) set_rounded("oversize_area_um2", static_cast<double>(totals.oversize_pixels) * um2);
  set_rounded("marks_area_mm2", survey.mark_pixels * um2 / 1e6);
  set_rounded("damaged_area_mm2", DamagedPixels(survey, totals) * um2 / 1e6);
  return row;
}

Json ToJson(const SlideInput& slide, const SlideRow& row) {
  Json json{{kVersionKey, kSummaryVersion}, {"id", slide.id},         {"path", slide.path},
            {"status", NameOf(row.status)}, {"objects", row.objects}, {"message", row.message}};
  for (size_t i = 0; i < kFigureNames.size(); ++i) {
    const std::optional<double> figure = row.figures[i];
    const bool is_count = figure && (kFigureNames[i] == "width" || kFigureNames[i] == "height");
    json[std::string(kFigureNames[i])] = is_count ? Json(static_cast<int>(*figure)) : Json(figure);
  }
  json["tiles"] = row.tiles;
  json["stain"] = row.stain;
  json["blurred_share"] = row.blurred_share;
  return json;
}

Json Aggregates(const Plan& plan, const Totals& totals) {
  Json json = Json::object();
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    const Column& column = plan.columns[i];
    if (column.dimension == Column::Dimension::kPosition || !column.classes.empty()) continue;
    json[ColumnName(column, plan.scale)] =
        DescribeColumn(i < totals.columns.size() ? totals.columns[i] : ColumnTotals());
  }
  return json;
}

// An image's figures are left out if some of its records are too old to hold them.
void AddFigures(const Plan& plan, const Totals& totals, Json& json) {
  for (size_t step = 0; step < std::min(plan.steps.size(), totals.counts.size()); ++step) {
    const StepCounts& counts = totals.counts[step];
    if (counts.empty() || (step > 0 && !plan.steps[step].Declared().summarize)) continue;
    if (step > 0) {
      json["steps"][plan.steps[step].name] =
          DescribeFigures(plan.steps[step].Declared().summarize(plan.steps[step].signature, counts));
    } else if (PixelsCompared(counts) == plan.scale.AnalysisSize().Area()) {
      json["image"] = DescribeFigures(SummarizeComparison(counts));
    }
  }
}

// A step's figure comes from the first step that has it.
void TakeOptionalFigures(const Json& summary, SlideRow& row) {
  const Json features = summary.value("features", Json::object());
  for (const auto& [declared, column, aggregate] : OptionalFigures()) {
    const auto take = [&, figure = declared.name](const Json& from, std::string_view key) {
      if (from.contains(key)) row.optional_figures.try_emplace(figure, from.at(key).get<std::optional<double>>());
    };
    if (features.contains(column)) take(features.at(column), aggregate);
    for (const Json& figures : summary.value("steps", Json::object())) take(figures, declared.name);
  }
  for (const Json& figures : summary.value("steps", Json::object())) {
    for (const auto& [name, figure] : figures.items()) {
      if (IsFigureOfClass(name)) row.optional_figures.try_emplace(name, figure.get<std::optional<double>>());
    }
  }
}

// Release aad4e45 told only of the first, in its message.
std::vector<Point> DamageFrom(const Json& summary, const std::string& message) {
  std::vector<Point> damage;
  for (const Json& place : summary.value("damaged_tiles", Json::array())) {
    damage.push_back({Count<int>(place.at(0)), Count<int>(place.at(1))});
  }
  const size_t told = message.find("the first at x = ");
  Point first;
  if (damage.empty() && told != std::string::npos &&
      std::sscanf(&message[told], "the first at x = %7d, y = %7d", &first.x, &first.y) == 2) {
    damage.push_back(first);
  }
  return damage;
}

std::optional<StoredSummary> SummaryFrom(const Json& json) {
  const auto* status = std::ranges::find(kStatusNames, json.at("status").get<std::string>());
  if (!json.contains(kVersionKey) || status == kStatusNames.end()) return std::nullopt;
  StoredSummary summary{{.status = static_cast<Status>(status - kStatusNames.begin()),
                         .message = json.at("message"),
                         .tiles = Count<int>(json.at("tiles"))}};
  if (!json.at("objects").is_null()) summary.row.objects = Count<int64_t>(json.at("objects"));
  for (size_t i = 0; i < kFigureNames.size(); ++i) {
    summary.row.figures[i] = json.value(std::string(kFigureNames[i]), std::optional<double>());
  }
  TakeOptionalFigures(json, summary.row);
  summary.row.stain = json.value("stain", "");
  summary.row.blurred_share = json.value("blurred_share", std::optional<double>());
  if (summary.row.HasResults()) summary.origin = OriginFrom(json.at("origin"));
  if (json.contains("files")) summary.files = json.at("files").get<std::map<std::string, std::string>>();
  if (json.contains("schema")) summary.schema = SchemaFrom(json.at("schema"));
  const Json sets = json.value("sets", Json::object());
  for (const auto& [name, of_set] : sets.items()) {
    summary.sets.push_back(name);
    summary.row.optional_figures.try_emplace("count_" + name, of_set.at("objects").get<std::optional<double>>());
  }
  summary.has_measurements = json.contains("measurements");
  summary.compares_image = json.contains("image");
  summary.damage = DamageFrom(json, summary.row.message);
  return summary;
}

// A further set has a summary of the same form within the slide's, and shares its files. Throws Json::exception.
Json ParseSummary(const SlideFolder& folder) {
  Json json = Json::parse(ReadIfPresent(folder.Summary()).value_or(""));
  if (folder.set.empty()) return json;
  Json of_set = json.at("sets").at(folder.set);
  for (const char* key : {"origin", "files"}) of_set[key] = json.at(key);
  return of_set;
}

}  // namespace

Json DescribeColumn(const ColumnTotals& column) {
  Json json{{"count", column.count()}, {"mean", nullptr}, {"std", nullptr}, {"min", nullptr}, {"max", nullptr}};
  if (column.count() == 0) return json;
  json.update({{"mean", Significant(column.Mean())},
               {"std", Significant(column.Deviation())},
               {"min", Significant(column.min())},
               {"max", Significant(column.max())}});
  return json;
}

Json DescribeFigures(const StepFigures& figures) {
  Json json;
  for (const auto& [name, figure] : figures) {
    if (const auto* one = std::get_if<double>(&figure)) {
      json[name] = Significant(*one);
    } else if (const auto* count = std::get_if<int64_t>(&figure)) {
      json[name] = *count;
    } else {
      for (const double value : std::get<std::vector<double>>(figure)) json[name].push_back(Significant(value));
    }
  }
  return json;
}

// The ratios come out as null where there is no scale or no area.
Json DescribeRegions(const std::vector<SurveyedRegion>& regions, const std::vector<int64_t>& counts,
                     const Scale& scale) {
  const double mm2 = scale.level0_mpp ? UnitFactor(Column::Dimension::kArea, scale) / 1e6 : NAN;
  Json json = Json::array();
  for (const SurveyedRegion& region : regions) {
    const int64_t objects = counts[json.size()];
    const auto density = [&](double pixels) {
      return Significant(pixels > 0 ? static_cast<double>(objects) / (pixels * mm2) : NAN);
    };
    json.push_back({{"name", region.name},
                    {"class", region.class_name},
                    {"objects", objects},
                    {"area_px", Significant(region.pixels * scale.factor * scale.factor)},
                    {"area_mm2", Significant(region.pixels * mm2)},
                    {"objects_per_mm2", density(region.pixels)},
                    {"tissue_area_mm2", Significant(region.tissue_pixels * mm2)},
                    {"objects_per_tissue_mm2", density(region.tissue_pixels)}});
  }
  return json;
}

Json DescribeSlide(const SlideInput& slide, const Survey& survey, const Plan& plan, const Totals& totals,
                   const Distributions& distributions) {
  const std::vector<std::string> warnings = Warnings(survey, plan, totals);
  Json json = ToJson(slide, MakeRow(survey, plan.objects != kNoStep, totals, warnings));
  json["mpp_source"] = survey.scale.level0_mpp ? Json(survey.mpp_source) : nullptr;
  if (!survey.channels.empty()) json["channels"] = survey.channels;
  json["warnings"] = warnings;
  json["surveyed"] = Json::object();
  for (const auto& [step, parameters] : survey.estimates) {
    for (const auto& [name, value] : parameters) json["surveyed"][plan.steps[step].name + "." + name] = value;
  }
  if (!survey.regions.empty()) json["regions"] = DescribeRegions(survey.regions, distributions.by_region, survey.scale);
  json["features"] = Aggregates(plan, totals);
  AddFigures(plan, totals, json);
  json["origin"] = slidemill::ToJson(survey.origin);
  for (const Rect& chunk : totals.damage) json["damaged_tiles"].push_back({chunk.x0, chunk.y0});
  return json;
}

SlideRow PublishSummary(Json summary, const SlideFolder& folder) {
  summary["files"] = WrittenFiles(folder).Checksums();
  // A run that adds a file keeps the GeoJSON of an export.
  const std::optional<StoredSummary> earlier = LoadSummary(folder);
  if (earlier && earlier->has_measurements) summary["measurements"] = ReadSummaryAsJson(folder)["measurements"];
  const std::string text = Dump(summary);
  RequireReplaceable(folder.Summary(), folder);
  PublishFile(folder.Summary(), text);
  return SummaryFrom(Json::parse(text)).value_or(StoredSummary{}).row;
}

Json ReadSummaryAsJson(const SlideFolder& folder) {
  if (!LoadSummary(folder)) throw SlideError("{} is missing or damaged", folder.Summary().string());
  return ParseSummary(folder);
}

SlideRow PublishFailure(const SlideInput& slide, const std::string& reason, const SlideFolder& folder) {
  SlideRow row{.status = Status::kFailed, .message = reason};
  if (folder.IsBlocked()) return row;
  WrittenFiles(folder).SetAside();
  if (LoadSummary(folder.Earlier())) {
    row.message += fmt::format("; the results of an earlier run are kept in {}", folder.Earlier().path.string());
  }
  const std::optional<StoredSummary> present = LoadSummary(folder);
  if (present ? present->row.HasResults() : IsOccupied(folder.Summary())) return row;
  Json json = ToJson(slide, row);
  json["warnings"] = Json::array();
  MakeFolder(folder.path);
  PublishFile(folder.Summary(), Dump(json), DraftFile::Safety::kAtomic);
  return row;
}

void UpdateFilesInSummary(const SlideFolder& folder, const std::optional<std::vector<std::string>>& measurements) {
  Json json = ReadSummaryAsJson(folder);
  if (measurements) json["measurements"] = *measurements;
  if (measurements && measurements->empty()) json.erase("measurements");
  json["files"] = WrittenFiles(folder).Checksums();
  PublishFile(folder.Summary(), Dump(json));
}

std::optional<StoredSummary> LoadSummary(const SlideFolder& folder) {
  if (std::error_code absent; !std::filesystem::is_regular_file(folder.Summary(), absent)) return std::nullopt;
  try {
    return SummaryFrom(ParseSummary(folder));
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace slidemill
