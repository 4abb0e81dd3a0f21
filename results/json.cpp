#include "results/json.h"

#include "input/slide.h"
#include "kernels/cpu/components.h"

namespace slidemill {
namespace {

// In the order of Field::Type.
constexpr std::array<std::string_view, 5> kTypeNames{"coordinate", "number", "whole", "class", "text"};

Json ToJson(const Field& field) {
  Json json{{"name", field.name}, {"type", kTypeNames.at(static_cast<size_t>(field.type))}};
  if (field.is_over_glass) json["over_glass"] = true;
  if (field.HasNames()) json["names"] = Json::array();
  for (const ObjectClass& one : field.classes) {
    json["names"].push_back(one.name);
    if (field.type == Field::Type::kClass) json["colors"].push_back(one.color);
  }
  return json;
}

std::optional<Field> FieldFrom(const Json& json) {
  const auto* type = std::ranges::find(kTypeNames, json.at("type").get<std::string>());
  if (type == kTypeNames.end()) return std::nullopt;
  Field field{json.at("name"), static_cast<Field::Type>(type - kTypeNames.begin())};
  field.is_over_glass = json.value("over_glass", false);
  if (!field.HasNames()) return field;
  for (const Json& name : json.at("names")) field.classes.push_back({name});
  for (size_t i = 0; i < field.classes.size() && field.type == Field::Type::kClass; ++i) {
    for (size_t c = 0; c < 3; ++c) field.classes[i].color[c] = Count<uint8_t>(json.at("colors").at(i).at(c));
  }
  return field;
}

PlaneChoice PlanesFrom(const Json& json) {
  const auto index = [&](const char* key) {
    return json.at(key).is_null() ? std::nullopt : std::optional(Count<int>(json.at(key)));
  };
  return {json.at("channel_names"), index("z_plane"), index("time_point")};
}

// Nothing unless it is a whole number within the limit of a slide's side.
std::optional<int> PositionFrom(const Json& json) {
  if (!json.is_number_integer() || std::abs(json.get<double>()) > Slide::kLargestSide) return std::nullopt;
  return json.get<int>();
}

}  // namespace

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
  const Size size{PositionFrom(json.at("columns")).value_or(0), PositionFrom(json.at("rows")).value_or(0)};
  const auto require = [](bool is_sound) {
    if (!is_sound) throw SlideError("a stored mask of tissue is damaged");
  };
  require(size.width > 0 && size.height > 0 && size.Area() <= int64_t{1} << 32 && json.at("cell_width") > 0.01 &&
          json.at("cell_height") > 0.01);
  TissueMask tissue{Mask(size), json.at("cell_width"), json.at("cell_height")};
  const Json& runs = json.at("runs");
  for (size_t i = 0; i + 2 < runs.size(); i += 3) {
    const Run run{Count<int>(runs.at(i)), Count<int>(runs.at(i + 1)), Count<int>(runs.at(i + 2))};
    require(run.y >= 0 && run.y < size.height && run.x0 >= 0 && run.x0 < run.x1 && run.x1 <= size.width);
    tissue.cells.SetSpan(run.y, run.x0, run.x1);
  }
  return tissue;
}

Json ToJson(const Transform& transform) {
  std::vector<double> places;
  for (const auto [x, y] : transform.places) places.insert(places.end(), {x, y});
  return {{"columns", transform.nodes.width},
          {"rows", transform.nodes.height},
          {"origin", {transform.first_node.x, transform.first_node.y}},
          {"spacing", {transform.spacing.x, transform.spacing.y}},
          {"places", places}};
}

Transform TransformFrom(const Json& json) {
  Transform transform{{PositionFrom(json.at("columns")).value_or(0), PositionFrom(json.at("rows")).value_or(0)},
                      {json.at("origin").at(0), json.at("origin").at(1)},
                      {json.at("spacing").at(0), json.at("spacing").at(1)},
                      {}};
  const Json& places = json.at("places");
  for (size_t i = 1; i < places.size(); i += 2) transform.places.push_back({places.at(i - 1), places.at(i)});
  if (std::min(transform.nodes.width, transform.nodes.height) < 2 ||
      transform.nodes.Area() != std::ssize(transform.places) || std::min(transform.spacing.x, transform.spacing.y) <= 0)
    throw SlideError("a stored transform is damaged");
  return transform;
}

Json ToJson(const Origin& origin) {
  Json json{{"pipeline", origin.pipeline}, {"input", origin.input}, {"given_mpp", origin.given_mpp}};
  if (origin.jpeg_quality > 0) json["jpeg_quality"] = origin.jpeg_quality;
  if (!origin.regions.empty()) json["regions"] = origin.regions;
  if (!origin.labels.empty()) json["labels"] = origin.labels;
  if (!origin.objects.empty()) json["objects"] = origin.objects;
  if (!origin.adjustments.empty()) json["adjustments"] = origin.adjustments;
  if (origin.series) json["series"] = *origin.series;
  if (const std::optional<PlaneChoice>& planes = origin.planes) {
    json["planes"] = {
        {"channel_names", planes->channel_names}, {"z_plane", planes->z_plane}, {"time_point", planes->time_point}};
  }
  return json;
}

Origin OriginFrom(const Json& json) {
  return {json.at("pipeline"),
          json.at("input"),
          json.at("given_mpp").get<std::optional<double>>(),
          json.contains("jpeg_quality") ? Count<int>(json.at("jpeg_quality")) : 0,
          json.value("regions", ""),
          json.value("labels", ""),
          json.contains("series") ? std::optional(Count<int>(json.at("series"))) : std::nullopt,
          json.value("objects", ""),
          json.contains("planes") ? std::optional(PlanesFrom(json.at("planes"))) : std::nullopt,
          json.value("adjustments", "")};
}

Json ToJson(const Schema& schema) {
  Json json{{"name", schema.name},
            {"width", schema.scale.level0.width},
            {"height", schema.scale.level0.height},
            {"mpp", schema.scale.level0_mpp},
            {"analysis_pixel", schema.scale.factor},
            {"bounds_x", schema.bounds_origin.x},
            {"bounds_y", schema.bounds_origin.y}};
  if (!schema.shown_class.empty()) json["shown_class"] = schema.shown_class;
  for (const Field& field : schema.fields) json["columns"].push_back(ToJson(field));
  return json;
}

std::optional<Schema> SchemaFrom(const Json& json) {
  const Size size{PositionFrom(json.at("width")).value_or(0), PositionFrom(json.at("height")).value_or(0)};
  const std::optional<int> bounds_x = PositionFrom(json.at("bounds_x"));
  const std::optional<int> bounds_y = PositionFrom(json.at("bounds_y"));
  const Scale scale{size, json.at("analysis_pixel"), json.at("mpp").get<std::optional<double>>()};
  if (size.width < 1 || size.height < 1 || !bounds_x || !bounds_y) return std::nullopt;
  if (scale.factor < 1.0 / 16 || scale.factor > Slide::kLargestSide || scale.PixelSide() <= 0) return std::nullopt;

  Schema schema{json.at("name"), scale, {*bounds_x, *bounds_y}};
  schema.shown_class = json.value("shown_class", "");
  const std::vector<Field> first_fields = std::exchange(schema.fields, {});
  for (const Json& column : json.at("columns")) {
    std::optional<Field> field = FieldFrom(column);
    if (!field) return std::nullopt;
    schema.fields.push_back(std::move(*field));
  }
  if (std::ranges::mismatch(first_fields, schema.fields).in1 != first_fields.end()) return std::nullopt;
  return schema;
}

}  // namespace slidemill

void nlohmann::adl_serializer<slidemill::Figure>::to_json(ordered_json& json, const slidemill::Figure& figure) {
  std::visit([&json](const auto& value) { json = value; }, figure);
}

void nlohmann::adl_serializer<slidemill::Figure>::from_json(const ordered_json& json, slidemill::Figure& figure) {
  const auto number = [](const ordered_json& one) { return one.get<std::optional<double>>().value_or(NAN); };
  if (!json.is_array()) {
    figure = json.is_number_integer() ? slidemill::Figure(json.get<int64_t>()) : number(json);
  } else if (std::all_of(json.begin(), json.end(), std::mem_fn(&ordered_json::is_number_integer))) {
    figure = json.get<std::vector<int64_t>>();
  } else {
    std::transform(json.begin(), json.end(), std::back_inserter(figure.emplace<std::vector<double>>()), number);
  }
}
