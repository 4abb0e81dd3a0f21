#include "results/record.h"

#include <charconv>

#include <cmath>
#include "core/parallel.h"
#include "results/bytes.h"
#include "results/clumps.h"
#include "results/digest.h"
#include "results/fidelity.h"
#include "results/json.h"
#include "results/numbers.h"
#include "results/outline.h"
#include "results/pyramid.h"
#include "results/slide_row.h"
#include "results/tile_table.h"

namespace slidemill {
namespace {

using enum Column::Dimension;

using Row = TileTable::Row;

constexpr int kObjectsPerPiece = 256;
constexpr size_t kPropertiesRoom = 256;

char* Write(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

// The text of every coordinate along one side of a window, since outlines use each many times.
class CoordinateTexts {
 public:
  static constexpr size_t kRoom = 16;

  void Add(std::string_view before, double coordinate, std::string_view after) {
    Text& text = texts_.emplace_back();
    const char* end = fmt::format_to(text.data(), "{}{}{}", before, coordinate, after);
    text.back() = static_cast<char>(end - text.data());
  }

  char* WriteAt(char* out, int position) const {
    const Text& text = texts_[position];
    char* end = out + text.back();
    std::memcpy(out, text.data(), kRoom);
    return end;
  }

 private:
  using Text = std::array<char, kRoom>;  // its last byte is its length

  std::vector<Text> texts_;
};

// What all objects of a tile share.
struct TileLayout {
  TileLayout(const Plan& plan, const Survey& survey, const Frame& tile_frame, const TileTable& tile_table)
      : frame(tile_frame),
        table(tile_table),
        columns(plan.columns),
        has_source_ids(plan.labels != kNoStep),
        qupath_origin(survey.bounds_origin),
        area_name(ColumnName({"area", kArea}, frame.scale)) {
    if (survey.regions.empty()) row_ends[0] = "\n";
    for (const Row& row : table.rows()) {
      if (row_ends.contains(row.region)) continue;
      const SurveyedRegion& region = survey.regions[row.region];
      row_ends[row.region] = fmt::format(",{},{}\n", TextCell(region.name), TextCell(region.class_name));
    }
    class_column =
        std::ranges::find_if(columns, [](const Column& column) { return !column.classes.empty(); }) - columns.begin();
    for (const auto& [name, color] :
         class_column < columns.size() ? columns[class_column].classes : std::vector<Column::Class>()) {
      class_texts.push_back(fmt::format(R"("classification":{{"name":{},"color":[{},{},{}]}},)", Trim(Dump(name)),
                                        color[0], color[1], color[2]));
      properties_room = std::max(properties_room, kPropertiesRoom + class_texts.back().size());
    }
    for (const Column& column : columns) {
      std::vector<std::string>& cells = class_cells.emplace_back();
      for (const Column::Class& one : column.classes) row_room += cells.emplace_back(TextCell(one.name)).size();
    }
    for (int x = frame.window.x0; x <= frame.window.x1; ++x) x_texts.Add("[", InQuPath({x, 0}).x, ",");
    for (int y = frame.window.y0; y <= frame.window.y1; ++y) y_texts.Add("", InQuPath({0, y}).y, "],");
  }

  // In hundredths of a pixel, which only exact resampling needs.
  Level0Position InQuPath(Point corner) const {
    const auto [x, y] = frame.scale.CornerAtLevel0(corner);
    return {(std::round(100 * x) - 100.0 * qupath_origin.x) / 100,
            (std::round(100 * y) - 100.0 * qupath_origin.y) / 100};
  }

  const Frame& frame;
  const TileTable& table;
  const std::vector<Column>& columns;
  bool has_source_ids;
  Point qupath_origin;
  std::string area_name;
  std::map<int, std::string> row_ends;  // by region
  size_t class_column;
  std::vector<std::string> class_texts;               // none without such a column
  std::vector<std::vector<std::string>> class_cells;  // by column, then by class
  size_t row_room = (columns.size() + 4) * kNumberRoom;
  size_t properties_room = kPropertiesRoom;
  CoordinateTexts x_texts;
  CoordinateTexts y_texts;
};

// Writes the entries of one object after another. Each Write function returns the end of what it wrote.
class ObjectWriter {
 public:
  explicit ObjectWriter(const TileLayout& layout) : layout_(layout) {}

  void Count(const Row& row, Tally& tally) {
    cells_.resize(layout_.columns.size());
    tally.columns.resize(cells_.size());
    for (size_t i = 0; i < cells_.size(); ++i) tally.columns[i].Add(cells_[i] = layout_.table.Cell(row, i));
    ++tally.objects;
    tally.object_pixels += row.area;
  }

  // For the row that was last counted.
  void AppendEntry(Output output, const Row& row, std::string& piece) {
    const char* end = WriteFor(output, row);
    const auto size = static_cast<uint32_t>(end - text_.data());
    AppendBytes(piece, EntryHeader{row.anchor.y, row.anchor.x, size});
    piece.append(text_.data(), size);
  }

 private:
  // Of a large label, no pixels are known.
  char* WriteFor(Output output, const Row& row) {
    if (output == Output::kTable) return WriteRow(row);
    if (output == Output::kLabels) return row.object != nullptr ? WriteRuns(*row.object) : Room(1);
    return WriteProperties(row.object != nullptr ? WriteOutline(*row.object) : WriteBox(row.large->box), row);
  }

  char* Room(size_t bytes) {
    if (text_.size() < bytes) text_.resize(bytes);
    return text_.data();
  }

  // All that follows the id.
  char* WriteRow(const Row& row) {
    const std::string& end = layout_.row_ends.at(row.region);
    char* out = Room(layout_.row_room + end.size());
    out = WriteHundredths(Write(out, ","), row.centroid.x);
    out = WriteHundredths(Write(out, ","), row.centroid.y);
    if (layout_.has_source_ids) *out++ = ',';
    if (row.source_id != 0) out = std::to_chars(out, out + kNumberRoom, row.source_id).ptr;
    for (size_t i = 0; i < cells_.size(); ++i) out = WriteCell(Write(out, ","), i);
    return Write(out, end);
  }

  char* WriteCell(char* out, size_t index) const {
    const Column& column = layout_.columns[index];
    const double value = cells_[index];
    if (std::isnan(value)) return out;
    if (!column.classes.empty()) return Write(out, layout_.class_cells[index][static_cast<size_t>(value)]);
    return column.dimension == kPosition ? std::to_chars(out, out + kNumberRoom, static_cast<int>(value)).ptr
                                         : WriteSignificant(out, value);
  }

  // A feature's entry goes from the geometry's type to the measurement's value.
  // Each list is closed over the comma after its last item.
  char* WriteOutline(const Object& object) {
    const Outline& outline = tracer_.Trace(object);
    const bool is_multiple = std::ranges::count(outline.rings, true, &Outline::Ring::is_shell) > 1;
    char* out = Room(layout_.properties_room +
                     2 * CoordinateTexts::kRoom * (outline.corners.size() + 2 * outline.rings.size()));
    out = Write(out, is_multiple ? R"("MultiPolygon","coordinates":[[)" : R"("Polygon","coordinates":[)");
    for (const Outline::Ring& ring : outline.rings) {
      if (ring.is_shell && ring.first > 0) out = Write(out - 1, "],[");
      *out++ = '[';
      for (const Point corner : outline.CornersOf(ring)) out = WriteCorner(out, corner);
      out = Write(WriteCorner(out, outline.corners[ring.first]) - 1, "],");
    }
    return Write(out - 1, is_multiple ? "]]" : "]");
  }

  char* WriteBox(const Rect& box) {
    const Level0Position first = layout_.InQuPath({box.x0, box.y0});
    const Level0Position last = layout_.InQuPath({box.x1, box.y1});
    return fmt::format_to(Room(kPropertiesRoom + layout_.properties_room),
                          R"("Polygon","coordinates":[[[{0},{1}],[{2},{1}],[{2},{3}],[{0},{3}],[{0},{1}]]])", first.x,
                          first.y, last.x, last.y);
  }

  char* WriteProperties(char* out, const Row& row) const {
    out = Write(out, R"(},"properties":{"objectType":"detection",)");
    if (!layout_.class_texts.empty() && !std::isnan(cells_[layout_.class_column])) {
      out = Write(out, layout_.class_texts[static_cast<size_t>(cells_[layout_.class_column])]);
    }
    out = Write(Write(Write(out, R"("measurements":{")"), layout_.area_name), "\":");
    return WriteSignificant(out, static_cast<double>(row.area) * UnitFactor(kArea, layout_.frame.scale));
  }

  char* WriteCorner(char* out, Point corner) const {
    return layout_.y_texts.WriteAt(layout_.x_texts.WriteAt(out, corner.x), corner.y);
  }

  char* WriteRuns(const Object& object) {
    char* out = Room(object.runs.size() * sizeof(PackedRun));
    for (const Run& run : object.runs) {
      const Rect span = run.box().Moved(-object.anchor());
      out = Write(out, BytesOf(PackedRun{static_cast<int16_t>(span.y0), static_cast<int16_t>(span.x0),
                                         static_cast<int16_t>(span.width())}));
    }
    return out;
  }

  const TileLayout& layout_;
  std::vector<double> cells_;
  std::vector<char> text_;
  OutlineTracer tracer_;
};

Tally AddObjectsToRecord(const TileLayout& layout, const std::vector<Output>& outputs, TileRecord& record) {
  const std::vector<Row>& rows = layout.table.rows();
  const int count = static_cast<int>(rows.size());
  const int pieces = CeilDiv(count, kObjectsPerPiece);
  for (const Output output : outputs) record.sections[SectionOf(output)].resize(pieces);
  std::vector<Tally> tallies(pieces);
  ParallelFor(pieces, 1, [&](int first, int last) {
    ObjectWriter writer(layout);
    std::array<std::string, kSections> growing;  // so that the record's own pieces are allocated once
    for (int piece = first; piece < last; ++piece) {
      for (int i = piece * kObjectsPerPiece; i < std::min(count, (piece + 1) * kObjectsPerPiece); ++i) {
        writer.Count(rows[i], tallies[piece]);
        for (const Output output : outputs) writer.AppendEntry(output, rows[i], growing[SectionOf(output)]);
      }
      for (const Output output : outputs) {
        record.sections[SectionOf(output)][piece] = growing[SectionOf(output)];
        growing[SectionOf(output)].clear();
      }
    }
  });
  Tally total;
  for (const Tally& tally : tallies) total.Add(tally);
  return total;
}

}  // namespace

std::string TableHeader(const Plan& plan, const Survey& survey) {
  std::string header = plan.labels != kNoStep ? "id,x,y,source_id" : "id,x,y";
  for (const Column& column : plan.columns) header += "," + TextCell(ColumnName(column, plan.scale));
  return header + (survey.regions.empty() ? "\n" : ",region,region_class\n");
}

TileRecord MakeRecord(int tile, const Plan& plan, const Survey& survey, const Frame& frame,
                      const std::vector<Value>& values, const Tally& so_far) {
  TileRecord record{tile};
  Tally tally;
  tally.Add(so_far);
  std::vector<Output> of_objects = survey.outputs;
  if (std::erase(of_objects, Output::kImage) > 0)
    AddImageToRecord(values[plan.image], frame, survey.origin.jpeg_quality, record);
  if (plan.image != kNoStep)
    tally.Add({.counts = {CompareImages(std::get<Rgb>(values[0]), values[plan.image], frame.CoreInWindow())}});
  if (plan.objects != kNoStep) {
    const TileTable table(plan, survey, frame, values);
    tally.Add(AddObjectsToRecord({plan, survey, frame, table}, of_objects, record));
    tally.oversize_pixels += std::get<Objects>(values[plan.objects]).oversize_area;
    record.sections[kDigestSection] = {Digest::Of(table, plan, survey, frame).Encode()};
  }
  if (const int64_t pixels = PixelsOfCutClumps(plan, frame, values); pixels > 0) {
    tally.counts.resize(plan.steps.size());
    tally.counts[plan.clumps[0]] = {pixels};
  }
  record.sections[kTallySection] = {tally.Encode()};
  return record;
}

}  // namespace slidemill
