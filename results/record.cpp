#include "results/record.h"

#include <charconv>

#include "core/parallel.h"
#include "results/bytes.h"
#include "results/fidelity.h"
#include "results/numbers.h"
#include "results/outline.h"
#include "results/pyramid.h"

namespace slidemill {
namespace {

using enum Column::Dimension;

constexpr int kObjectsPerPiece = 256;

char* Write(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

double UnitFactor(Column::Dimension dimension, const Scale& scale) {
  if (dimension == kArea) return scale.PixelSide() * scale.PixelSide();
  return dimension == kLength ? scale.PixelSide() : 1;
}

// The text of every coordinate along one side of a window, since outlines use each many times.
class CoordinateTexts {
 public:
  static constexpr size_t kRoom = 16;

  void Add(std::string_view before, int coordinate, std::string_view after) {
    Text& text = texts_.emplace_back();
    char* end = Write(text.data(), before);
    end = Write(std::to_chars(end, end + 11, coordinate).ptr, after);
    text.back() = static_cast<char>(end - text.data());
  }

  char* WriteAt(char* out, int position) const {
    std::memcpy(out, texts_[position].data(), kRoom);
    return out + texts_[position].back();
  }

 private:
  using Text = std::array<char, kRoom>;  // its last byte is its length

  std::vector<Text> texts_;
};

// What all objects of a tile share.
struct TileLayout {
  TileLayout(const Plan& plan, const Survey& survey, const Frame& tile_frame, const std::vector<Value>& values)
      : frame(tile_frame), columns(plan.columns), area_name(ColumnName({"area", kArea}, frame.scale)) {
    for (const int step : plan.features) features.push_back(&std::get<Features>(values[step]));
    for (const Column& column : columns) factors.push_back(UnitFactor(column.dimension, frame.scale));
    class_column =
        std::ranges::find_if(columns, [](const Column& column) { return !column.classes.empty(); }) - columns.begin();
    for (const auto& [name, color] :
         class_column < columns.size() ? columns[class_column].classes : std::vector<Column::Class>()) {
      class_texts.push_back(
          fmt::format(R"("classification":{{"name":"{}","color":[{},{},{}]}},)", name, color[0], color[1], color[2]));
    }
    const auto in_qupath = [&](Point corner) { return frame.scale.CornerAtLevel0(corner) + -survey.bounds_origin; };
    for (int x = frame.window.x0; x <= frame.window.x1; ++x) x_texts.Add("[", in_qupath({x, 0}).x, ",");
    for (int y = frame.window.y0; y <= frame.window.y1; ++y) y_texts.Add("", in_qupath({0, y}).y, "],");
  }

  const Frame& frame;
  const std::vector<Column>& columns;
  std::string area_name;
  std::vector<const Features*> features;
  std::vector<double> factors;  // from analysis pixels to each column's unit
  size_t class_column;
  std::vector<std::string> class_texts;  // none without such a column
  CoordinateTexts x_texts;
  CoordinateTexts y_texts;
};

// Writes the entries of one object after another. Each Write function returns the end of what it wrote.
class ObjectWriter {
 public:
  explicit ObjectWriter(const TileLayout& layout) : layout_(layout) {}

  void Count(const Object& object, size_t index, Tally& tally) {
    cells_.clear();
    for (const Features* features : layout_.features) {
      cells_.insert(cells_.end(), features->Row(index), features->Row(index + 1));
    }
    tally.columns.resize(cells_.size());
    for (size_t i = 0; i < cells_.size(); ++i) tally.columns[i].Add(cells_[i] *= layout_.factors[i]);
    ++tally.objects;
    tally.object_pixels += object.area;
  }

  // For the object that was last counted.
  void AppendEntry(Output output, const Object& object, std::string& piece) {
    const char* end = WriteFor(output, object);
    const Point anchor = object.anchor() + layout_.frame.window.origin();
    const auto size = static_cast<uint32_t>(end - text_.data());
    AppendBytes(piece, EntryHeader{anchor.y, anchor.x, size});
    piece.append(text_.data(), size);
  }

 private:
  char* WriteFor(Output output, const Object& object) {
    if (output == Output::kTable) return WriteRow(object);
    return output == Output::kGeoJson ? WriteFeature(object) : WriteRuns(object);
  }

  char* Room(size_t bytes) {
    if (text_.size() < bytes) text_.resize(bytes);
    return text_.data();
  }

  // Sums in the slide's frame, so that the rounding does not depend on where the window lies.
  Level0Position Centroid(const Object& object) const {
    int64_t twice_x = 0;
    int64_t twice_y = 0;
    for (const Run& run : object.runs) {
      const Rect span = run.box().Moved(layout_.frame.window.origin());
      twice_x += int64_t{span.width()} * (span.x0 + span.x1);
      twice_y += int64_t{span.width()} * (span.y0 + span.y1);
    }
    const auto mean = [&](int64_t twice) {
      return static_cast<double>(twice * layout_.frame.scale.factor) / (2.0 * object.area);
    };
    return {mean(twice_x), mean(twice_y)};
  }

  // All that follows the id.
  char* WriteRow(const Object& object) {
    char* out = Room((cells_.size() + 3) * kNumberRoom);
    const Level0Position centroid = Centroid(object);
    out = WriteHundredths(Write(out, ","), centroid.x);
    out = WriteHundredths(Write(out, ","), centroid.y);
    for (size_t i = 0; i < cells_.size(); ++i) {
      *out++ = ',';
      const Column& column = layout_.columns[i];
      if (!column.classes.empty()) {
        out = Write(out, column.classes[static_cast<size_t>(cells_[i])].name);
      } else {
        out = column.dimension == kPosition ? std::to_chars(out, out + kNumberRoom, static_cast<int>(cells_[i])).ptr
                                            : WriteSignificant(out, cells_[i]);
      }
    }
    return Write(out, "\n");
  }

  // From the geometry's type to the measurement's value. Each list is closed over the comma after its last item.
  char* WriteFeature(const Object& object) {
    const Outline& outline = tracer_.Trace(object);
    const bool is_multiple = std::ranges::count(outline.rings, true, &Outline::Ring::is_shell) > 1;
    char* out = Room(256 + 2 * CoordinateTexts::kRoom * (outline.corners.size() + 2 * outline.rings.size()));
    out = Write(out, is_multiple ? R"("MultiPolygon","coordinates":[[)" : R"("Polygon","coordinates":[)");
    for (const Outline::Ring& ring : outline.rings) {
      if (ring.is_shell && ring.first > 0) out = Write(out - 1, "],[");
      *out++ = '[';
      for (const Point corner : outline.CornersOf(ring)) out = WriteCorner(out, corner);
      out = Write(WriteCorner(out, outline.corners[ring.first]) - 1, "],");
    }
    out = Write(out - 1, is_multiple ? "]]" : "]");
    out = Write(out, R"(},"properties":{"objectType":"detection",)");
    if (!layout_.class_texts.empty())
      out = Write(out, layout_.class_texts[static_cast<size_t>(cells_[layout_.class_column])]);
    out = Write(Write(Write(out, R"("measurements":{")"), layout_.area_name), "\":");
    return WriteSignificant(out, object.area * UnitFactor(kArea, layout_.frame.scale));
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

Tally AddObjectsToRecord(const Objects& objects, const TileLayout& layout, const std::vector<Output>& outputs,
                         TileRecord& record) {
  const int count = static_cast<int>(objects.list.size());
  const int pieces = CeilDiv(count, kObjectsPerPiece);
  for (const Output output : outputs) record.sections[SectionOf(output)].resize(pieces);
  std::vector<Tally> tallies(pieces);
  ParallelFor(pieces, 1, [&](int first, int last) {
    ObjectWriter writer(layout);
    std::array<std::string, kSections> growing;  // so that the record's own pieces are allocated once
    for (int piece = first; piece < last; ++piece) {
      for (int i = piece * kObjectsPerPiece; i < std::min(count, (piece + 1) * kObjectsPerPiece); ++i) {
        writer.Count(objects.list[i], i, tallies[piece]);
        for (const Output output : outputs) writer.AppendEntry(output, objects.list[i], growing[SectionOf(output)]);
      }
      for (const Output output : outputs) {
        record.sections[SectionOf(output)][piece] = growing[SectionOf(output)];
        growing[SectionOf(output)].clear();
      }
    }
  });
  Tally total{.oversize_pixels = objects.oversize_area};
  for (const Tally& tally : tallies) total.Add(tally);
  return total;
}

}  // namespace

std::string ColumnName(const Column& column, const Scale& scale) {
  if (column.dimension != kLength && column.dimension != kArea) return column.name;
  if (!scale.level0_mpp) return column.name + "_px";
  return column.name + (column.dimension == kArea ? "_um2" : "_um");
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
    tally.Add(
        AddObjectsToRecord(std::get<Objects>(values[plan.objects]), {plan, survey, frame, values}, of_objects, record));
  }
  record.sections[kTallySection] = {tally.Encode()};
  return record;
}

}  // namespace slidemill
