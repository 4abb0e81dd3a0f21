#include "results/layout_file.h"

#include "input/annotations/stored_regions.h"
#include "results/json.h"

namespace slidemill {
namespace {

constexpr int kLayoutVersion = 2;

}  // namespace

std::string EncodeLayout(const SlideLayout& layout) {
  Json json{{kLayoutKey, kLayoutVersion},
            {"tissue", layout.tissue ? ToJson(*layout.tissue) : Json()},
            {"drawings", Json::array()}};
  if (layout.marks) json["marks"] = ToJson(*layout.marks);
  if (layout.blurred) json["blurred"] = ToJson(*layout.blurred);
  for (const Rect& tile : layout.damage) json["damage"].push_back({tile.x0, tile.y0, tile.x1, tile.y1});
  for (const auto& [regions, confines] : layout.drawings)
    json["drawings"].push_back({{"confines", confines}, {"regions", RegionsToJson(regions)}});
  if (layout.epithelium) json["epithelium"] = ToJson(*layout.epithelium);
  if (layout.transform) json["transform"] = ToJson(*layout.transform);
  const auto& [left_out, painted, marks] = layout.corrections;
  if (!left_out.empty()) json["left_out"] = RegionsToJson(left_out);
  if (!painted.empty()) json["painted"] = RegionsToJson(painted);
  for (const auto& [at, class_name] : marks) json["corrected_cells"].push_back({at.x, at.y, class_name});
  return Dump(json, -1);
}

std::optional<SlideLayout> LoadLayout(const Path& path) try {
  const std::optional<std::string> text = ReadIfPresent(path);
  if (!text) return std::nullopt;
  const Json json = Json::parse(*text);
  if (json.at(kLayoutKey) > kLayoutVersion)
    throw SlideError("{} was written by a later version of slidemill; read it with that one", path.string());
  SlideLayout layout;
  if (!json.at("tissue").is_null()) layout.tissue = TissueFrom(json.at("tissue"));
  if (json.contains("marks")) layout.marks = TissueFrom(json.at("marks"));
  if (json.contains("blurred")) layout.blurred = TissueFrom(json.at("blurred"));
  for (const Json& tile : json.value("damage", Json::array()))
    layout.damage.push_back(
        {Count<int>(tile.at(0)), Count<int>(tile.at(1)), Count<int>(tile.at(2)), Count<int>(tile.at(3))});
  for (const Json& drawing : json.at("drawings"))
    layout.drawings.push_back({RegionsFrom(drawing.at("regions")), drawing.at("confines")});
  if (json.contains("epithelium")) layout.epithelium = TissueFrom(json.at("epithelium"));
  if (json.contains("transform")) layout.transform = TransformFrom(json.at("transform"));
  layout.corrections = {RegionsFrom(json.value("left_out", Json::array())),
                        RegionsFrom(json.value("painted", Json::array()))};
  for (const Json& mark : json.value("corrected_cells", Json::array()))
    layout.corrections.marks.push_back({{mark.at(0), mark.at(1)}, mark.at(2)});
  return layout;
} catch (const Json::exception&) {
  throw SlideError("{} is damaged; restore it, or remove it and run the slide again", path.string());
}

}  // namespace slidemill
