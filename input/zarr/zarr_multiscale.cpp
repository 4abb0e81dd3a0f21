#include "input/zarr/zarr_multiscale.h"

#include "core/url.h"
#include "input/series.h"
#include "input/tiff/metadata.h"

namespace slidemill {
namespace {

constexpr const char* kKeyOfCollection = "bioformats2raw.layout";

double MicronsInZarrUnit(const std::string& unit) {
  static const std::map<std::string, const char*> kSymbols{
      {"micrometer", "um"}, {"nanometer", "nm"}, {"millimeter", "mm"}, {"centimeter", "cm"}, {"meter", "m"}};
  return MicronsPer(kSymbols.contains(unit) ? kSymbols.at(unit) : unit);
}

std::string PathOf(const Json& entry) {
  const Json& path = entry.at("path");
  return path.is_number() ? path.dump() : path.get<std::string>();
}

// A plate, a well and a store of SpatialData are no one image.
void RefuseContainer(const std::string& folder, const Json& attributes) {
  constexpr size_t kMostNamed = 12;
  std::vector<std::string> parts;
  const auto refuse = [&](const char* what) {
    const size_t count = parts.size();
    if (count > kMostNamed) parts.insert(parts.erase(parts.begin() + kMostNamed, parts.end()), "...");
    throw SlideError("it is {}; add one of its {} part(s) to the path: {}", what, count, Join(parts, ", "));
  };
  if (attributes.contains("plate")) {
    for (const Json& well : attributes.at("plate").value("wells", Json())) parts.push_back(PathOf(well) + "/0");
    refuse("a plate, with an image or more in each well");
  }
  if (attributes.contains("well")) {
    for (const Json& image : attributes.at("well").value("images", Json())) parts.push_back(PathOf(image));
    refuse("a well of a plate");
  }
  std::error_code absent;
  for (const char* group : {"images", "labels"}) {
    if (attributes.contains("multiscales") || attributes.contains(kKeyOfCollection)) return;
    for (const auto& entry : std::filesystem::directory_iterator(Path(folder) / group, absent)) {
      if (entry.is_directory(absent)) parts.push_back(group / entry.path().filename());
    }
  }
  std::ranges::sort(parts);
  if (!parts.empty() || attributes.contains("spatialdata_attrs")) refuse("a store of SpatialData");
}

}  // namespace

// Version 0.5 has them under "ome".
Json AttributesOfZarr(const std::string& folder) {
  const std::optional<Json> group = ReadZarrMetadata(folder, "zarr.json");
  const Json attributes =
      group ? group->value("attributes", Json::object()) : ReadZarrMetadata(folder, ".zattrs").value_or(Json::object());
  return attributes.is_object() ? attributes.value("ome", attributes) : Json::object();
}

std::string MemberOfZarr(const std::string& folder, const std::string& name) {
  if (name.starts_with('/') || name.find("..") != std::string::npos)
    throw SlideError("the OME-Zarr names a part outside itself");
  return NameWithin(folder, name);
}

Multiscale::Multiscale(std::string folder) try : attributes(AttributesOfZarr(folder)) {
  RefuseContainer(folder, attributes);
  if (attributes.contains(kKeyOfCollection)) {
    folder = NameWithin(folder, "0");
    attributes = AttributesOfZarr(folder);
  }
  if (attributes.contains("multiscales")) {
    ReadLevels(folder, attributes.at("multiscales").at(0));
    ReadAxes(attributes.at("multiscales").at(0));
  } else {
    levels.emplace_back(folder);
  }
  const size_t rank = levels[0].shape().size();
  if (axes.empty())
    axes = std::string(rank == 3 ? "cyx" : "tczyx").substr(rank == 3 ? 0 : 5 - std::min<size_t>(rank, 5));
  if (axes.size() != rank || !axes.ends_with("yx")) throw SlideError("the image's last two axes must be y and x");
} catch (const Json::exception&) {
  throw SlideError("the metadata of the OME-Zarr is damaged, or is not that of version 0.4 or 0.5");
}

Multiscale Multiscale::Choose(const std::string& folder, std::optional<int> series, SlideInfo& info) {
  constexpr size_t kMostSeries = 1024;
  std::vector<Multiscale> images{Multiscale(folder)};
  for (const bool has_more = AttributesOfZarr(folder).contains(kKeyOfCollection);
       has_more && images.size() < kMostSeries;) {
    const std::string next = NameWithin(folder, std::to_string(images.size()));
    if (!AttributesOfZarr(next).contains("multiscales")) break;
    images.emplace_back(next);
  }
  std::vector<SeriesCandidate> candidates;
  for (const Multiscale& image : images) candidates.push_back({image.name, image.levels[0].grid().image, image.scale});
  if (images.size() > 1) ChooseAmongSeries(candidates, series, info);
  return std::move(images[info.series_read]);
}

void Multiscale::ReadLevels(const std::string& folder, const Json& multiscale) {
  constexpr size_t kMostLevels = 32;
  if (multiscale.contains("name") && multiscale.at("name").is_string()) name = multiscale.at("name");
  for (const Json& dataset : multiscale.at("datasets")) {
    ZarrArray level(MemberOfZarr(folder, PathOf(dataset)));
    const bool fits = levels.empty() || (level.grid().image.width < levels.back().grid().image.width &&
                                         level.type() == levels[0].type() &&
                                         std::ranges::equal(OtherSidesOf(level), OtherSidesOf(levels[0])));
    if (!fits || levels.size() == kMostLevels) break;
    levels.push_back(std::move(level));
  }
}

// The transformations apply one after the other, and those of the whole image last.
void Multiscale::ReadAxes(const Json& multiscale) {
  const Json& finest = multiscale.at("datasets").at(0);
  std::vector<double> sides;
  std::vector<double> corners;
  for (const Json& axis : multiscale.value("axes", Json::array())) {
    const Json described = axis.is_string() ? Json{{"name", axis}} : axis;
    double side = 1;
    double corner = 0;
    for (const Json* owner : {&finest, &multiscale}) {
      for (const Json& change : owner->value("coordinateTransformations", Json::array())) {
        const double factor = change.contains("scale") ? change.at("scale").at(axes.size()).get<double>() : 1;
        side *= factor;
        corner = corner * factor +
                 (change.contains("translation") ? change.at("translation").at(axes.size()).get<double>() : 0);
      }
    }
    axes +=
        described.value("type", "") == "channel" ? 'c' : Lowercase(described.at("name").get<std::string>()).c_str()[0];
    const double microns = MicronsInZarrUnit(described.value("unit", ""));
    sides.push_back(side * microns);
    corners.push_back(corner * microns);
  }
  if (axes.size() < 2) return;
  scale = ScaleOf(sides.back(), sides[axes.size() - 2], "OME-Zarr");
  corner_um = {corners.back(), corners[axes.size() - 2]};
}

int Multiscale::CountAlong(char axis) const {
  return axes.find(axis) != std::string::npos ? static_cast<int>(levels[0].shape()[axes.find(axis)]) : 1;
}

ZarrArray::Index Multiscale::PlaneAt(const std::map<char, int>& places) const {
  ZarrArray::Index plane;
  for (const char axis : axes.substr(0, axes.size() - 2)) plane.push_back(places.contains(axis) ? places.at(axis) : 0);
  return plane;
}

}  // namespace slidemill
