// objects.geojson, as QuPath imports it. It has one feature to a line, for tools that cannot hold the whole file.
#include <cstring>

#include "core/json.h"
#include "objects/outline.h"
#include "results/folders.h"
#include "results/writers/format.h"
#include "results/writers/value_text.h"

namespace slidemill {
namespace {

std::string Quoted(const std::string& text) { return std::string(Trim(Dump(text))); }

// The text of every coordinate along one side of the slide, since outlines use each many times.
class CoordinateTexts {
 public:
  static constexpr size_t kRoom = 16;

  void Add(std::string_view before, int hundredths, std::string_view after) {
    Text& text = texts_.emplace_back();
    char* out = WriteText(text.data(), before);
    if (hundredths < 0) *out++ = '-';
    const int size = std::abs(hundredths);
    out = std::to_chars(out, text.end(), size / 100).ptr;
    if (size % 100 != 0) out = fmt::format_to(out, ".{}", size / 10 % 10);
    if (size % 10 != 0) out = fmt::format_to(out, "{}", size % 10);
    text.back() = static_cast<char>(WriteText(out, after) - text.data());
  }

  char* WriteAt(char* out, int position) const {
    const Text& text = texts_[position];
    char* end = out + text.back();
    std::memcpy(out, text.data(), kRoom);
    return end;
  }

 private:
  using Text = std::array<char, kRoom>;  // A text's last byte is its length.

  std::vector<Text> texts_;
};

// The fields of the measurements that follow the area.
std::vector<size_t> ChooseMeasurements(const Schema& schema, const std::vector<std::string>& names) {
  std::vector<size_t> fields;
  const auto add = [&](size_t field) {
    if (schema.fields[field].name != schema.AreaName() && std::ranges::count(fields, field) == 0)
      fields.push_back(field);
  };
  for (const std::string& name : names) {
    if (name == "all") {
      for (size_t field = Schema::kY + 1; field < schema.fields.size(); ++field) {
        if (!schema.fields[field].HasNames()) add(field);
      }
    } else if (schema.fields[schema.Require(name)].HasNames()) {
      throw UsageError("the column {} holds names, and a measurement must be a number", name);
    } else {
      add(schema.Require(name));
    }
  }
  return fields;
}

// Each Write function returns the end of what it wrote.
class GeoJsonFeatures {
 public:
  GeoJsonFeatures(const Schema& schema, const std::vector<std::string>& measurements)
      : schema_(schema),
        class_field_(schema.FindClass()),
        area_field_(schema.Find(schema.AreaName())),
        area_key_(fmt::format(R"("measurements":{{"{}":)", schema.AreaName())) {
    const Size image = schema.scale.AnalysisSize();
    const auto at = [&](int x, int y) { return HundredthsAtLevel0({x, y}, schema.scale); };
    for (int x = 0; x <= image.width; ++x) x_texts_.Add("[", at(x, 0).x - 100 * schema.bounds_origin.x, ",");
    for (int y = 0; y <= image.height; ++y) y_texts_.Add("", at(0, y).y - 100 * schema.bounds_origin.y, "],");
    for (const auto& [name, color] : class_field_ ? schema.fields[*class_field_].classes : std::vector<ObjectClass>()) {
      class_texts_.push_back(fmt::format(R"("classification":{{"name":{},"color":[{},{},{}]}},)", Quoted(name),
                                         color[0], color[1], color[2]));
      room_beside_corners_ += class_texts_.back().size();
    }
    for (const size_t field : ChooseMeasurements(schema, measurements)) {
      measurements_.push_back({field, fmt::format(",{}:", Quoted(schema.fields[field].name))});
      room_beside_corners_ += measurements_.back().key.size() + kNumberRoom;
    }
  }

  Selection Reads() const {
    Selection selection = Selection::None(schema_);
    selection.shapes = selection.columns[Schema::kId] = true;
    if (class_field_) selection.columns[*class_field_] = true;
    if (area_field_) selection.columns[*area_field_] = true;
    for (const Measurement& measurement : measurements_) selection.columns[measurement.field] = true;
    return selection;
  }

  void operator()(const Batch& batch, size_t first_row, size_t count, TextBuffer& text) const {
    OutlineTracer tracer;
    for (size_t row = first_row; row < first_row + count; ++row) {
      const Outline& outline = tracer.Trace(batch, row);
      const size_t corners = outline.corners.size() + 2 * outline.rings.size();
      char* out = text.Room(room_beside_corners_ + 2 * CoordinateTexts::kRoom * corners);
      out = WriteText(out,
                      ",\n"
                      R"({"type":"Feature","geometry":{"type":)");
      text.EndAt(WriteProperties(WriteOutline(out, outline), batch, row));
    }
  }

 private:
  struct Measurement {
    size_t field;
    std::string key;
  };

  // Each list is closed over the comma after its last item.
  char* WriteOutline(char* out, const Outline& outline) const {
    const bool is_multiple = outline.CountPolygons() > 1;
    out = WriteText(out, is_multiple ? R"("MultiPolygon","coordinates":[[)" : R"("Polygon","coordinates":[)");
    for (const Outline::Ring& ring : outline.rings) {
      if (ring.is_shell && ring.first > 0) out = WriteText(out - 1, "],[");
      *out++ = '[';
      for (const Point corner : outline.CornersOf(ring)) out = WriteCorner(out, corner);
      out = WriteText(WriteCorner(out, outline.corners[ring.first]) - 1, "],");
    }
    return WriteText(out - 1, is_multiple ? "]]" : "]");
  }

  char* WriteCorner(char* out, Point corner) const {
    return y_texts_.WriteAt(x_texts_.WriteAt(out, corner.x), corner.y);
  }

  char* WriteProperties(char* out, const Batch& batch, size_t row) const {
    out = WriteText(out, R"(},"properties":{"objectType":)");
    out = WriteText(out, schema_.HoldsRegions() ? R"("annotation",)" : R"("detection",)");
    const double class_index = class_field_ ? batch.columns[*class_field_][row] : kUndefined;
    if (!std::isnan(class_index)) out = WriteText(out, class_texts_[static_cast<size_t>(class_index)]);
    const double area = area_field_ ? batch.columns[*area_field_][row] : schema_.AreaOf(batch.shapes[row].area);
    out = WriteSignificant(WriteText(out, area_key_), area);
    for (const auto& [field, key] : measurements_) {
      const double value = batch.columns[field][row];
      if (std::isfinite(value)) out = WriteValue(WriteText(out, key), schema_.fields[field].type, value);
    }
    out = WriteValue(WriteText(out, R"(},"name":")"), Field::Type::kWhole, batch.columns[Schema::kId][row]);
    return WriteText(out, R"("}})");
  }

  const Schema& schema_;
  std::optional<size_t> class_field_;
  std::optional<size_t> area_field_;
  std::string area_key_;
  std::vector<std::string> class_texts_;
  std::vector<Measurement> measurements_;
  size_t room_beside_corners_ = 384;
  CoordinateTexts x_texts_;
  CoordinateTexts y_texts_;
};

TextLayout GeoJsonLayout(const ExportSource& source) {
  const GeoJsonFeatures features(source.objects->schema(), source.measurements);
  return {.reads = features.Reads(),
          .head = R"({"type":"FeatureCollection","features":[)",
          .append_rows = features,
          .separator = ",",
          .tail = "\n]}\n"};
}

}  // namespace

extern const Format kGeoJsonFormat{.word = "geojson", .file_name = std::string(kGeoJsonName), .text = GeoJsonLayout};

}  // namespace slidemill
