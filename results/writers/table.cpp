// objects.csv
#include "core/csv_cell.h"
#include "results/folders.h"
#include "results/writers/format.h"
#include "results/writers/value_text.h"

namespace slidemill {
namespace {

class TableRows {
 public:
  explicit TableRows(const Schema& schema) {
    for (const Field& field : schema.fields) {
      ColumnText& column = columns_.emplace_back(ColumnText{field.type});
      size_t room = kNumberRoom;
      for (const ObjectClass& one : field.classes)
        room = std::max(room, column.cells.emplace_back(TextCell(one.name)).size());
      row_room_ += room + 1;
    }
  }

  void operator()(const Batch& batch, size_t first_row, size_t count, TextBuffer& text) const {
    for (size_t row = first_row; row < first_row + count; ++row) {
      char* out = text.Room(row_room_);
      const std::vector<double>* values = batch.columns.data();
      for (const ColumnText& column : columns_) {
        out = column.Write(out, (*values++)[row]);
        *out++ = ',';
      }
      out[-1] = '\n';
      text.EndAt(out);
    }
  }

 private:
  struct ColumnText {
    char* Write(char* out, double value) const {
      if (cells.empty()) return WriteValue(out, type, value);
      return std::isnan(value) ? out : WriteText(out, cells[static_cast<size_t>(value)]);
    }

    Field::Type type;
    std::vector<std::string> cells;  // by class
  };

  std::vector<ColumnText> columns_;
  size_t row_room_ = 0;
};

TextLayout TableLayout(const ExportSource& source) {
  const Schema& schema = source.objects->schema();
  TextLayout layout{.reads = Selection::All(schema), .append_rows = TableRows(schema)};
  layout.reads.shapes = false;
  for (const Field& field : schema.fields) layout.head += TextCell(field.name) + ",";
  layout.head.back() = '\n';
  return layout;
}

}  // namespace

extern const Format kTableFormat{.word = "table", .file_name = std::string(kTableName), .text = TableLayout};

}  // namespace slidemill
