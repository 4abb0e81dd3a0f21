#include "ops/value.h"

#include "core/text.h"

namespace slidemill {

namespace {

template <class Image>
bool SameRows(const Image& a, const Image& b, int length) {
  for (int y = 0; y < a.height() && a.size() == b.size(); ++y) {
    if (!std::equal(a.Row(y), a.Row(y) + length, b.Row(y))) return false;
  }
  return a.size() == b.size();
}

template <class T>
bool Same(const Plane<T>& a, const Plane<T>& b) {
  return SameRows(a, b, a.width());
}
bool Same(const Mask& a, const Mask& b) { return SameRows(a, b, a.words_per_row()); }
bool Same(const Rgb& a, const Rgb& b) { return std::ranges::equal(a.channels, b.channels, Same<uint8_t>); }
bool Same(const Maps& a, const Maps& b) { return std::ranges::equal(a.planes, b.planes, Same<uint8_t>); }
bool Same(const Labels& a, const Labels& b) { return a.size == b.size && a.count == b.count && a.runs == b.runs; }
bool Same(std::monostate /*a*/, std::monostate /*b*/) { return true; }

// The labels of an object's runs mean nothing, but in a ring.
bool Same(const Objects& a, const Objects& b) {
  return a.oversize_area == b.oversize_area && a.owners == b.owners && (!a.owners || a.runs == b.runs) &&
         std::ranges::equal(a.runs, b.runs, {}, &Run::box, &Run::box) &&
         std::ranges::equal(a.list, b.list, {}, &Object::area, &Object::area);
}

bool Same(const Features& a, const Features& b) {
  return std::ranges::equal(std::as_bytes(std::span(a.cells)), std::as_bytes(std::span(b.cells)));
}

bool Same(const Several& a, const Several& b) {
  for (size_t i = 0; i < std::min(a.outputs.size(), b.outputs.size()); ++i) {
    if (!HaveSameBytes(Pick(a, i), Pick(b, i))) return false;
  }
  return a.outputs.size() == b.outputs.size();
}

bool Same(const PieceSamples& a, const PieceSamples& b) { return a.by_piece == b.by_piece; }

template <class T>
T Shared(const T& content) {
  if constexpr (requires { content.Share(); }) {
    return content.Share();
  } else {
    return content;
  }
}

Maps Shared(const Maps& maps) {
  Maps shared;
  for (const Gray8& plane : maps.planes) shared.planes.push_back(plane.Share());
  return shared;
}

Objects Shared(const Objects& objects) {
  Objects copy;
  copy.list = objects.list;
  copy.runs = objects.runs;
  copy.oversize_area = objects.oversize_area;
  copy.owners = objects.owners;
  copy.links = objects.links;
  for (Object& object : copy.list)
    object.runs = std::span(copy.runs).subspan(object.runs.data() - objects.runs.data(), object.runs.size());
  return copy;
}

Several Shared(const Several& several) {
  Several shared;
  for (const auto& output : several.outputs)
    std::visit([&shared](const auto& content) { shared.outputs.emplace_back(Shared(content)); }, output);
  return shared;
}

}  // namespace

Value Pick(const Several& several, size_t output) {
  return std::visit([](const auto& content) -> Value { return Shared(content); }, several.outputs[output]);
}

Value Share(const Value& value) {
  return std::visit([](const auto& content) -> Value { return Shared(content); }, value);
}

bool HaveSameBytes(const Value& a, const Value& b) {
  return a.index() == b.index() &&
         std::visit([&]<class T>(const T& content) { return Same(content, std::get<T>(b)); }, a);
}

std::string Describe(Kind kinds) {
  std::vector<std::string> names;
  if (Includes(kinds, Kind::kRgb)) names.emplace_back("a colour image");
  if (Includes(kinds, Kind::kGray)) {
    names.emplace_back(Includes(kinds, Kind::kGray16) ? "a grey image" : "an 8-bit grey image");
  }
  if (Includes(kinds, Kind::kMask)) names.emplace_back("a mask");
  if (Includes(kinds, Kind::kLabels | Kind::kObjects)) names.emplace_back("labels");
  if (Includes(kinds, Kind::kFeatures)) names.emplace_back("features");
  if (Includes(kinds, Kind::kMaps)) names.emplace_back("a network's maps");
  if (Includes(kinds, Kind::kSeveral)) names.emplace_back("several results");
  return Join(names, " or ");
}

std::string Describe(const Type& type) {
  if (type.kind == Kind::kObjects) return "a ring";
  if (type.IsUsersMaps()) return "a set of maps";
  if (type.kind != Kind::kGray16) return Describe(type.kind);
  if (type.encoding.meaning == Meaning::kBrightness) return "a channel of 16 bits";
  return type.encoding.meaning == Meaning::kDistance ? "a distance map" : "a stain density";
}

double BytesPerPixel(const Type& type) {
  switch (type.kind) {
    case Kind::kMaps:
      return type.Planes();
    case Kind::kRgb:
      return 3;
    case Kind::kGray16:
      return 2;
    case Kind::kGray8:
      return 1;
    case Kind::kMask:
      return 1.0 / 8;
    default:
      return 0.5;
  }
}

}  // namespace slidemill
