#include "input/tiff/metadata.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "core/text.h"
#include "input/calibration.h"
#include "input/tiff/tiff_file.h"

namespace slidemill {
namespace {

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

// As in "46000x32914 [0,100 2220x2967] (240x240) -> 1110x1483 JPEG/RGB", where the last size before the first semicolon
// or bar is the image's. That in round brackets is the tiles'.
std::optional<Size> DescribedSize(std::string_view description) {
  std::string head(description.substr(0, description.find_first_of(";|")));
  std::ranges::replace_if(
      head, [](char letter) { return letter == '\r' || letter == '\n' || letter == ']'; }, ' ');
  std::optional<Size> last;
  for (const std::string_view word : Split(head, ' ')) {
    const std::vector<std::string_view> sides = Split(word, 'x');
    if (sides.size() != 2) continue;
    if (const Size size{CountIn(sides[0], 0), CountIn(sides[1], 0)}; size.Area() > 0) last = size;
  }
  return last;
}

bool Agree(double a, double b, double tolerance) { return std::abs(a / b - 1) <= tolerance; }

// Tools that resize an image keep its description, and only some of them mend the tags. A crop keeps the scale, and
// seldom the shape.
RecordedScale CheckedAgainstImage(RecordedScale described, const TiffDirectory& tags) {
  constexpr double kTolerance = 0.05;
  constexpr const char* kRemedy = "give the right one with --mpp";
  const Size was = DescribedSize(tags.description).value_or(tags.size);
  const double reduction = 1.0 * was.width / tags.size.width;
  const bool is_resized =
      !Agree(reduction, 1, kTolerance) && Agree(reduction, 1.0 * was.height / tags.size.height, 0.01);
  std::optional<RecordedScale> tagged = ScaleFromTags(tags);
  if (tagged && IsBelievable(*tagged) && !Agree(tagged->mpp_x, described.mpp_x, kTolerance)) {
    const bool is_stale = !Agree(reduction, 1, kTolerance);
    RecordedScale taken = is_stale ? *tagged : described;
    taken.doubt = fmt::format(
        "the file has two scales, {:.4g} um per pixel in its description and {:.4g} in its resolution tags, and {}; if "
        "that is wrong, {}",
        described.mpp_x, tagged->mpp_x,
        is_stale ? "the second was taken, since the description is of an image of another size" : "the first was taken",
        kRemedy);
    return taken;
  }
  if (is_resized) {
    described.doubt = fmt::format(
        "the scale of {:.4g} um per pixel is from a description of {} x {} pixels, but the image has {} x {}; if it "
        "was "
        "resized, its scale is {:.4g}, so {}",
        described.mpp_x, was.width, was.height, tags.size.width, tags.size.height, described.mpp_x * reduction,
        kRemedy);
  }
  return described;
}

// Motic's scanners, and converters for others, write Aperio's fields under another first word.
TiffMetadata FromAperioFields(const TiffDirectory& tags) {
  const bool is_aperio = tags.description.starts_with("Aperio");
  TiffMetadata metadata;
  if (is_aperio) metadata.format = "aperio";
  if (tags.description.starts_with("Motic")) metadata.format = "motic";
  const std::optional<RecordedScale> tagged = ScaleFromTags(tags);
  const auto described = ScaleOf(ParseLocalNumber(Field(tags.description, '|', "MPP")).value_or(0), 0,
                                 is_aperio ? "Aperio description" : "description");
  if (!described) return metadata;
  const bool have_tags_decided = !is_aperio && tagged && Agree(tagged->mpp_x, described->mpp_x, 0.05);
  metadata.scale = CheckedAgainstImage(have_tags_decided ? *tagged : *described, tags);
  return metadata;
}

TiffMetadata FromImageJ(const TiffDirectory& tags) {
  const auto field = [&](std::string_view key) { return Field(tags.description, '\n', key); };
  return {.scale = FromResolution(tags, MicronsPer(field("unit")), "ImageJ calibration"),
          .channels = CountIn(field("channels"), 0),
          .z_planes = CountIn(field("slices"),
                              field("channels").empty() && field("frames").empty() ? CountIn(field("images"), 1) : 1),
          .time_points = CountIn(field("frames"), 1)};
}

// QPTIFF gives each page a type. Other files name a page in a tag, or in a short description.
std::string NameOfPage(const TiffDirectory& tags) {
  constexpr std::string_view kType = "<ImageType>";
  constexpr size_t kLongest = 80;
  std::string_view name = tags.page_name.empty() ? tags.description : tags.page_name;
  if (const size_t type = name.find(kType); type != std::string_view::npos) {
    name.remove_prefix(type + kType.size());
    name = name.substr(0, name.find('<'));
  }
  return std::string(name.size() <= kLongest && name.find_first_of("{=") == std::string_view::npos ? Trim(name) : "");
}

}  // namespace

TiffMetadata ReadTiffMetadata(const TiffDirectory& tags) {
  TiffMetadata metadata = tags.description.starts_with("ImageJ=") ? FromImageJ(tags) : FromAperioFields(tags);
  if (!metadata.scale) metadata.scale = ScaleFromTags(tags);
  metadata.name = NameOfPage(tags);
  return metadata;
}

std::optional<RecordedScale> ScaleFromTags(const TiffDirectory& tags) {
  if (tags.resolution_unit == RESUNIT_NONE) return std::nullopt;
  return FromResolution(tags, MicronsPer(tags.resolution_unit == RESUNIT_CENTIMETER ? "cm" : "in"),
                        "TIFF resolution tags");
}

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

int CountIn(std::string_view text, int if_absent) {
  return static_cast<int>(std::clamp(ParseNumber(text).value_or(if_absent), 0.0, 1e9));
}

}  // namespace slidemill
