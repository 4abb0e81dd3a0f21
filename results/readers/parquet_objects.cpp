#include "results/readers/parquet_objects.h"

#include "core/module.h"
#include "core/parallel.h"
#include "objects/wkb.h"
#include "results/json.h"

namespace slidemill {
namespace {

constexpr int64_t kMostRowsInGroup = 1 << 20;

class ParquetObjects final : public ObjectSource {
 public:
  explicit ParquetObjects(Path path) : path_(std::move(path)) {
    const ArrowModule& arrow = Arrow();
    Reading([&] {
      file_ = arrow.open_file(path_);
      ReadMetadata();
    });
  }

  const Schema& schema() const override { return schema_; }

  void ForEachBatch(const Selection& selection, const Visit& visit) const override {
    Batch batch{std::vector<std::vector<double>>(schema_.fields.size())};
    for (int64_t group = 0, first_row = 0; group < file_->RowGroups(); ++group) {
      batch.Clear();
      Reading([&] { ReadGroup(static_cast<int>(group), first_row, selection, batch); });
      first_row += std::ssize(batch.shapes);
      if (batch.size() > 0) visit(batch);
    }
  }

  std::vector<double> ReadRow(int64_t row) const override {
    Batch batch{std::vector<std::vector<double>>(schema_.fields.size())};
    Reading([&] {
      int group = 0;
      for (; group < file_->RowGroups() && row >= file_->RowsIn(group); ++group) row -= file_->RowsIn(group);
      Require(group < file_->RowGroups(), "it has too few rows");
      ReadGroup(group, 0, {Selection::All(schema_).columns, false}, batch);
    });
    return batch.ValuesOf(row);
  }

 private:
  void Reading(const std::function<void()>& read) const try { read(); } catch (const SlideError&) {
    throw;
  } catch (const std::exception& error) {
    throw SlideError("{} is damaged or cut short ({}); restore it, or remove it and run the slide again",
                     path_.string(), Trim(error.what()));
  }

  static void Require(bool is_so, const char* otherwise) {
    if (!is_so) throw std::runtime_error(otherwise);
  }

  void ReadMetadata() {
    const std::string text = file_->Metadata(kParquetKey);
    if (text.empty()) throw SlideError("{} lacks slidemill's metadata; has another program saved it?", path_.string());
    const Json json = Json::parse(text);
    if (json.at("version") > kParquetVersion) {
      throw SlideError("{} was written by a later version of slidemill; read it with that one", path_.string());
    }
    std::optional<Schema> schema = SchemaFrom(json.at("schema"));
    Require(schema && ParquetColumnsOf(*schema) == file_->Columns(), "its columns are not those of its metadata");
    schema_ = std::move(*schema);
    for (const Json& box : json.at("boxes")) areas_of_boxes_[Count<int64_t>(box.at(0))] = Count<int64_t>(box.at(1));
  }

  void ReadGroup(int group, int64_t first_row, const Selection& selection, Batch& batch) const {
    const int64_t rows = file_->RowsIn(group);
    Require(rows >= 0 && rows <= kMostRowsInGroup, "a row group is too large");
    if (!selection.shapes) batch.shapes.resize(rows);
    // The shapes begin first, since they take longest.
    ParallelFor(static_cast<int>(schema_.fields.size()) + 1, 1, [&](int begin, int end) {
      if (begin == 0 && selection.shapes) ReadShapes(group, first_row, batch);
      for (int column = std::max(begin - 1, 0); column < end - 1; ++column) {
        if (selection.columns[column]) ReadColumn(group, column, batch.columns[column]);
      }
    });
  }

  void ReadShapes(int group, int64_t first_row, Batch& batch) const {
    Outline outline;
    file_->ReadTexts(group, static_cast<int>(schema_.fields.size()), [&](std::string_view bytes) {
      const auto box = areas_of_boxes_.find(first_row + std::ssize(batch.shapes));
      Require(ParseWkb(bytes, schema_.scale, outline) && AddShapeWithin(outline, batch),
              "a geometry does not follow the edges of pixels");
      if (box != areas_of_boxes_.end()) batch.ForgetLastRuns(box->second);
    });
  }

  void ReadColumn(int group, int column, std::vector<double>& values) const {
    const Field& field = schema_.fields[column];
    if (!field.HasNames()) {
      file_->ReadNumbers(group, column, values);
      return Require(AreValid(field, values), "a number is out of range");
    }
    std::map<std::string_view, double> values_of_names{{"", kUndefined}};
    for (size_t i = 0; i < field.classes.size(); ++i) values_of_names.emplace(field.classes[i].name, i);
    file_->ReadTexts(group, column, [&](std::string_view name) {
      const auto found = values_of_names.find(name);
      Require(found != values_of_names.end(), "a class is not in its metadata");
      values.push_back(found->second);
    });
  }

  Path path_;
  std::unique_ptr<ParquetReader> file_;
  Schema schema_;
  std::map<int64_t, int64_t> areas_of_boxes_;  // by row
};

}  // namespace

const ArrowModule& Arrow() {
  static const void* const kModule =
      FindInModule("libslidemill_arrow.so", "kSlidemillArrowModule", "Parquet needs Apache Arrow");
  return *static_cast<const ArrowModule*>(kModule);
}

std::vector<ParquetColumn> ParquetColumnsOf(const Schema& schema) {
  using enum ParquetColumn::Type;
  std::vector<ParquetColumn> columns;
  for (const Field& field : schema.fields) {
    columns.push_back({field.name, field.HasNames() ? kText : kReal});
    if (field.type == Field::Type::kWhole) columns.back().type = kWhole;
  }
  columns.push_back({"geometry", kBytes});
  return columns;
}

std::unique_ptr<ObjectSource> OpenParquetObjects(const Path& path) { return std::make_unique<ParquetObjects>(path); }

}  // namespace slidemill
