#include "slide/metadata.h"

#include <fmt/core.h>

#include <map>
#include <pugixml.hpp>

#include "core/text.h"
#include "slide/tiff_file.h"

namespace slidemill {
namespace {

// OME's units of length, and ImageJ's names for them. Zero for any other.
double MicronsPer(std::string_view unit) {
  static const std::map<std::string_view, double> kMicrons{
      {"Ym", 1e30},
      {"Zm", 1e27},
      {"Em", 1e24},
      {"Pm", 1e21},
      {"Tm", 1e18},
      {"Gm", 1e15},
      {"Mm", 1e12},
      {"km", 1e9},
      {"hm", 1e8},
      {"dam", 1e7},
      {"m", 1e6},
      {"dm", 1e5},
      {"cm", 1e4},
      {"mm", 1e3},
      {"\u00b5m", 1},
      {"\u03bcm", 1},
      {"\xb5m", 1},
      {"\\u00B5m", 1},
      {"um", 1},
      {"micron", 1},
      {"microns", 1},
      {"nm", 1e-3},
      {"pm", 1e-6},
      {"fm", 1e-9},
      {"am", 1e-12},
      {"zm", 1e-15},
      {"ym", 1e-18},
      {"\u00c5", 1e-4},
      {"\u212b", 1e-4},
      {"thou", 25.4},
      {"li", 25400.0 / 12},
      {"in", 25400},
      {"inch", 25400},
      {"ft", 304800},
      {"yd", 914400},
      {"mi", 1609344e3},
      {"ua", 1.495978707e17},
      {"ly", 9.4607304725808e21},
      {"pc", 3.0856775814914e22},
      {"pt", 25400.0 / 72},
  };
  const auto found = kMicrons.find(unit);
  return found != kMicrons.end() ? found->second : 0;
}

std::optional<RecordedScale> ScaleOf(double mpp_x, double mpp_y, std::string source) {
  if (!(mpp_x > 0)) return std::nullopt;
  return RecordedScale{mpp_x, mpp_y > 0 ? mpp_y : mpp_x, std::move(source)};
}

std::optional<RecordedScale> FromResolution(const TiffDirectory& tags, double microns_per_unit, std::string source) {
  if (!(tags.x_resolution > 0)) return std::nullopt;
  // The tags are single precision. Rounding to what that can tell makes 20,000 pixels per cm exactly 0.5 um again.
  const auto mpp = [=](double resolution) {
    return ParseNumber(fmt::format("{:.6g}", microns_per_unit / resolution)).value_or(0);
  };
  return ScaleOf(mpp(tags.x_resolution), tags.y_resolution > 0 ? mpp(tags.y_resolution) : 0, std::move(source));
}

// The value of `key` among fields that read "key = value".
std::string_view Field(std::string_view description, char separator, std::string_view key) {
  for (const std::string_view field : Split(description, separator)) {
    const size_t equals = field.find('=');
    if (equals != std::string_view::npos && Trim(field.substr(0, equals)) == key) return Trim(field.substr(equals + 1));
  }
  return {};
}

int Count(std::string_view text, int if_absent) {
  return static_cast<int>(std::clamp(ParseNumber(text).value_or(if_absent), 0.0, 1e9));
}

TiffMetadata FromAperio(const TiffDirectory& tags) {
  return {"aperio",
          ScaleOf(ParseLocalNumber(Field(tags.description, '|', "MPP")).value_or(0), 0, "Aperio description")};
}

TiffMetadata FromImageJ(const TiffDirectory& tags) {
  const auto field = [&](std::string_view key) { return Field(tags.description, '\n', key); };
  return {.scale = FromResolution(tags, MicronsPer(field("unit")), "ImageJ calibration"),
          .channels = Count(field("channels"), 0),
          .z_planes = Count(field("slices"),
                            field("channels").empty() && field("frames").empty() ? Count(field("images"), 1) : 1),
          .time_points = Count(field("frames"), 1)};
}

TiffMetadata FromOme(const TiffDirectory& tags) {
  pugi::xml_document document;
  document.load_buffer(tags.description.data(), tags.description.size());
  const pugi::xml_node pixels = document.find_node([](pugi::xml_node node) {
    const std::string_view name = node.name();
    return name == "Pixels" || name.ends_with(":Pixels");
  });
  const auto mpp = [&](const std::string& attribute) {
    return ParseLocalNumber(pixels.attribute(attribute.c_str()).value()).value_or(0) *
           MicronsPer(pixels.attribute((attribute + "Unit").c_str()).as_string("um"));
  };
  return {.format = "ome-tiff",
          .scale = ScaleOf(mpp("PhysicalSizeX"), mpp("PhysicalSizeY"), "OME-XML"),
          .channels = Count(pixels.attribute("SizeC").value(), 0),
          .z_planes = Count(pixels.attribute("SizeZ").value(), 1),
          .time_points = Count(pixels.attribute("SizeT").value(), 1)};
}

}  // namespace

TiffMetadata ReadTiffMetadata(const TiffDirectory& tags) {
  const std::string& description = tags.description;
  TiffMetadata metadata;
  if (description.starts_with("Aperio")) {
    metadata = FromAperio(tags);
  } else if (description.starts_with("ImageJ=")) {
    metadata = FromImageJ(tags);
  } else if (description.find("<OME") != std::string::npos || description.find(":OME") != std::string::npos) {
    metadata = FromOme(tags);
  }
  if (!metadata.scale && tags.resolution_unit != RESUNIT_NONE) {
    metadata.scale = FromResolution(tags, MicronsPer(tags.resolution_unit == RESUNIT_CENTIMETER ? "cm" : "in"),
                                    "TIFF resolution tags");
  }
  return metadata;
}

}  // namespace slidemill
