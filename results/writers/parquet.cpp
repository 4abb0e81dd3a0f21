// objects.parquet, which is GeoParquet 1.1.
#include <cmath>
#include <set>

#include "core/parallel.h"
#include "objects/wkb.h"
#include "results/folders.h"
#include "results/json.h"
#include "results/readers/parquet_objects.h"
#include "results/writers/format.h"

namespace slidemill {
namespace {

// Where a row group ends depends on the objects alone, and so do the file's bytes.
class ParquetFile {
 public:
  ParquetFile(const Schema& schema, DraftFile& file)
      : schema_(schema), file_(file), writer_(Arrow().begin_file(ParquetColumnsOf(schema))) {}

  void Add(const Batch& batch) {
    size_t first_row = 0;
    for (size_t row = 0; row < batch.size(); ++row) {
      group_runs_ += batch.shapes[row].run_count;
      if (batch.shapes[row].run_count == 0) boxes_.push_back({rows_, batch.shapes[row].area});
      ++rows_;
      if (group_.size() + row + 1 - first_row < rows_per_group_ && group_runs_ < kMostRunsPerGroup) continue;
      group_.Append(batch, first_row, row + 1 - first_row);
      first_row = row + 1;
      WriteGroup();
    }
    group_.Append(batch, first_row, batch.size() - first_row);
  }

  void Close() {
    if (group_.size() > 0) WriteGroup();
    const Json column{{"encoding", "WKB"}, {"geometry_types", geometry_types_}, {"crs", nullptr}};
    const Json geo{{"version", "1.1.0"}, {"primary_column", "geometry"}, {"columns", {{"geometry", column}}}};
    const Json own{{"version", kParquetVersion}, {"schema", ToJson(schema_)}, {"boxes", boxes_}};
    writer_->Close({{"geo", Dump(geo, -1)}, {kParquetKey, Dump(own, -1)}});
    file_.Append(writer_->TakeBytes());
  }

 private:
  static constexpr size_t kRowsPerGroup = 16384;
  static constexpr size_t kMostCellsPerGroup = 1 << 21;
  static constexpr size_t kMostRunsPerGroup = 1 << 20;  // Bounds the memory where objects are large.
  static constexpr size_t kRowsPerPiece = 256;

  // The geometries of some rows, one after the other.
  struct Piece {
    std::string bytes;
    std::vector<size_t> ends;
    std::set<std::string_view> types;
  };

  void WriteGroup() {
    const std::vector<std::string_view> geometries = TraceGroup();
    writer_->BeginRowGroup();
    // The geometries are the last column, and begin first since they take longest.
    const int last = static_cast<int>(schema_.fields.size());
    ParallelFor(last + 1, 1, [&](int begin, int end) {
      if (begin == 0) writer_->WriteTexts(last, geometries);
      for (int i = std::max(begin, 1); i < end; ++i) WriteColumn(last - i);
    });
    file_.Append(writer_->TakeBytes());
    group_.Clear();
    group_runs_ = 0;
  }

  void WriteColumn(int column) {
    const Field& field = schema_.fields[column];
    const std::vector<double>& values = group_.columns[column];
    if (!field.HasNames()) return writer_->WriteNumbers(column, values);
    std::vector<std::string_view> names(values.size());
    for (size_t row = 0; row < values.size(); ++row) {
      if (!std::isnan(values[row])) names[row] = field.classes[static_cast<size_t>(values[row])].name;
    }
    writer_->WriteTexts(column, names);
  }

  std::vector<std::string_view> TraceGroup() {
    pieces_.resize(CeilDiv(group_.size(), kRowsPerPiece));
    ForEachPiece(group_.size(), kRowsPerPiece,
                 [this](size_t piece, size_t first_row, size_t count) { Trace(first_row, count, pieces_[piece]); });
    std::vector<std::string_view> geometries;
    for (const Piece& piece : pieces_) {
      size_t start = 0;
      for (const size_t end : piece.ends) {
        geometries.push_back(std::string_view(piece.bytes).substr(start, end - start));
        start = end;
      }
      geometry_types_.insert(piece.types.begin(), piece.types.end());
    }
    return geometries;
  }

  void Trace(size_t first_row, size_t count, Piece& piece) const {
    piece.bytes.clear();
    piece.ends.clear();
    OutlineTracer tracer;
    for (size_t row = first_row; row < first_row + count; ++row) {
      const Outline& outline = tracer.Trace(group_, row);
      AppendWkb(outline, schema_.scale, piece.bytes);
      piece.ends.push_back(piece.bytes.size());
      piece.types.insert(outline.CountPolygons() > 1 ? "MultiPolygon" : "Polygon");
    }
  }

  const Schema& schema_;
  size_t rows_per_group_ = std::min(kRowsPerGroup, CeilDiv(kMostCellsPerGroup, schema_.fields.size()));
  DraftFile& file_;
  std::unique_ptr<ParquetWriter> writer_;
  Batch group_;
  size_t group_runs_ = 0;
  std::vector<Piece> pieces_;
  int64_t rows_ = 0;
  std::vector<std::array<int64_t, 2>> boxes_;
  std::set<std::string_view> geometry_types_;
};

void WriteParquet(const ExportSource& source, DraftFile& file) {
  const Schema& schema = source.objects->schema();
  ParquetFile parquet(schema, file);
  source.objects->ForEachBatch(Selection::All(schema), [&parquet](const Batch& batch) { parquet.Add(batch); });
  parquet.Close();
}

}  // namespace

extern const Format kParquetFormat{
    .word = "parquet", .file_name = std::string(kParquetName), .check = Arrow, .write = WriteParquet};

}  // namespace slidemill
