#include "results/summary/summary_file.h"

#include "core/error.h"
#include "results/json.h"
#include "results/summary/figures.h"
#include "results/written_files.h"

namespace slidemill {
namespace {

constexpr int kVersion = 1;
constexpr const char* kVersionKey = "slidemill_summary";

// ForEachNumber and ForEachKey list the keys for both writing and reading. An empty optional key is left out.
void ForEachNumber(auto& region, const auto& visit) {
  visit("area_px", region.area_px);
  visit("area_mm2", region.area_mm2);
  visit("objects_per_mm2", region.objects_per_mm2);
  visit("tissue_area_mm2", region.tissue_mm2);
  visit("objects_per_tissue_mm2", region.objects_per_tissue_mm2);
}

void ForEachKey(auto& summary, const auto& usual, const auto& optional) {
  usual("mpp_source", summary.mpp_source);
  optional("channels", summary.channels);
  optional("composite", summary.composite);
  usual("surveyed", summary.surveyed);
  usual("features", summary.features);
  usual("steps", summary.steps);
  optional("image", summary.image);
  optional("areas_mm2", summary.areas);
  optional("measurements", summary.measurements);
}

Json ToJson(const RegionSummary& region) {
  Json json{{"name", region.name}, {"class", region.class_name}, {"objects", region.objects}};
  ForEachNumber(region, [&](const char* key, double number) { json[key] = number; });
  if (region.classes) json["classes"] = region.classes;
  json.update(region.figures);
  if (!region.areas.empty()) json["areas_mm2"] = region.areas;
  return json;
}

RegionSummary RegionFrom(Json json) {
  const auto take = [&json](const char* key) {
    Json value = json.value(key, Json());
    json.erase(key);
    return value;
  };
  RegionSummary region{take("name"), take("class"), Count<int64_t>(take("objects"))};
  ForEachNumber(
      region, [&](const char* key, double& number) { number = take(key).get<std::optional<double>>().value_or(NAN); });
  region.classes = take("classes").get<std::optional<Named<ClassCounts>>>();
  take("areas_mm2").get_to(region.areas);
  json.get_to(region.figures);
  return region;
}

Json ToJson(const Summary& summary) {
  const SlideRow& row = summary.row;
  Json json{{kVersionKey, kVersion},        {"id", summary.id},       {"path", summary.path},
            {"status", NameOf(row.status)}, {"objects", row.objects}, {"message", row.message}};
  for (const std::string_view name : kFigureNames) {
    const std::optional<double> figure = row.Figure(name);
    json[std::string(name)] =
        figure && (name == "width" || name == "height") ? Json(static_cast<int>(*figure)) : Json(figure);
  }
  json.update({{"tiles", row.tiles},
               {"stain", row.stain},
               {"blurred_share", row.blurred_share},
               {"warnings", summary.warnings}});
  if (!row.HasResults()) return json;

  const auto put = [&json](const char* key, const auto& value) { json[key] = value; };
  ForEachKey(summary, put, [&](const char* key, const auto& value) {
    if (!value.empty()) put(key, value);
  });
  for (const RegionSummary& region : summary.regions) json["regions"].push_back(ToJson(region));
  for (const Point place : summary.damage) json["damaged_tiles"].push_back({place.x, place.y});
  if (summary.schema) json["schema"] = ToJson(*summary.schema);
  for (const Summary& set : summary.sets) json["sets"][set.set_name] = ToJson(set);
  if (summary.files) json.update({{"origin", ToJson(summary.origin)}, {"files", summary.files}});
  return json;
}

// Release aad4e45 told only of the first damaged tile, in its message.
std::vector<Point> DamageFrom(const Json& summary, const std::string& message) {
  std::vector<Point> damage;
  for (const Json& place : summary.value("damaged_tiles", Json::array()))
    damage.push_back({Count<int>(place.at(0)), Count<int>(place.at(1))});
  const size_t told = message.find("the first at x = ");
  Point first;
  if (damage.empty() && told != std::string::npos &&
      std::sscanf(&message[told], "the first at x = %7d, y = %7d", &first.x, &first.y) == 2) {
    damage.push_back(first);
  }
  return damage;
}

// For one set of objects. Throws Json::exception.
std::optional<Summary> SummaryFrom(const Json& json) {
  const auto* status = std::ranges::find(kStatusNames, json.at("status").get<std::string>());
  if (!json.contains(kVersionKey) || status == kStatusNames.end()) return std::nullopt;
  Summary summary;
  const auto get = [&json](std::string_view key, auto& value) {
    if (json.contains(key)) json.at(key).get_to(value);
  };
  SlideRow& row = summary.row;
  row = {.status = static_cast<Status>(status - kStatusNames.begin()),
         .message = json.at("message"),
         .tiles = Count<int>(json.at("tiles"))};
  if (!json.at("objects").is_null()) row.objects = Count<int64_t>(json.at("objects"));
  for (const std::string_view name : kFigureNames) get(name, row.Figure(name));
  get("id", summary.id);
  get("path", summary.path);
  get("stain", row.stain);
  get("blurred_share", row.blurred_share);
  get("warnings", summary.warnings);
  ForEachKey(summary, get, get);
  for (const Json& region : json.value("regions", Json::array())) summary.regions.push_back(RegionFrom(region));
  summary.damage = DamageFrom(json, row.message);
  if (json.contains("schema")) summary.schema = SchemaFrom(json.at("schema"));
  get("files", summary.files);
  return summary;
}

}  // namespace

std::optional<Summary> LoadSummary(const SlideFolder& folder) try {
  if (std::error_code absent; !std::filesystem::is_regular_file(folder.Summary(), absent)) return std::nullopt;
  const Json json = Json::parse(ReadIfPresent(folder.Summary()).value_or(""));
  std::optional<Summary> summary = SummaryFrom(folder.set.empty() ? json : json.at("sets").at(folder.set));
  if (!summary || !summary->row.HasResults()) return summary;
  summary->origin = OriginFrom(json.at("origin"));
  if (!folder.set.empty()) {
    json.at("files").get_to(summary->files);
  } else if (json.contains("sets")) {
    for (const auto& [name, set] : json.at("sets").items())
      summary->sets.emplace_back(SummaryFrom(set).value_or(Summary())).set_name = name;
  }
  summary->row.optional_figures = OptionalFiguresOf(*summary);
  return summary;
} catch (const Json::exception&) {
  return std::nullopt;
}

Summary RequireSummary(const SlideFolder& folder) {
  std::optional<Summary> summary = LoadSummary(folder);
  if (!summary) throw SlideError("{} is missing or damaged", folder.Summary().string());
  return std::move(*summary);
}

SlideRow PublishSummary(Summary summary, const SlideFolder& folder) {
  summary.files = WrittenFiles(folder).Checksums();
  RequireReplaceable(folder.Summary(), folder);
  PublishFile(folder.Summary(), Dump(ToJson(summary)));
  summary.row.optional_figures = OptionalFiguresOf(summary);
  return summary.row;
}

void DraftSummary(Summary summary, const SlideFolder& folder) {
  summary.files.emplace();
  // A run that adds a file keeps the GeoJSON of an export.
  summary.measurements = LoadSummary(folder).value_or(Summary()).measurements;
  PublishFile(folder.Drafts().Summary(), Dump(ToJson(summary)), DraftFile::Safety::kAtomic);
}

SlideRow PublishDraftedSummary(const SlideFolder& folder) {
  return PublishSummary(RequireSummary(folder.Drafts()), folder);
}

SlideRow PublishFailure(const SlideInput& slide, const std::string& reason, const SlideFolder& folder) {
  SlideRow row{.status = Status::kFailed, .message = reason};
  if (folder.IsBlocked()) return row;
  WrittenFiles(folder).SetAside();
  if (LoadSummary(folder.Earlier()))
    row.message += fmt::format("; the results of an earlier run are kept in {}", folder.Earlier().path.string());
  const std::optional<Summary> present = LoadSummary(folder);
  if (present ? present->row.HasResults() : IsOccupied(folder.Summary())) return row;
  MakeFolder(folder.path);
  PublishFile(folder.Summary(), Dump(ToJson(Summary{slide.id, slide.path, row})), DraftFile::Safety::kAtomic);
  return row;
}

}  // namespace slidemill
