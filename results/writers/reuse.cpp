#include "results/writers/reuse.h"

#include "results/readers/line_reader.h"
#include "results/summary/summary_file.h"
#include "results/writers/export.h"

namespace slidemill {
namespace {

// Each row gets the cells of the fields from `first_new` on.
void ExtendTable(const Format& format, const ObjectSource& objects, size_t first_new, const Path& table,
                 DraftFile& file) {
  Schema added = objects.schema();
  added.fields.erase(added.fields.begin(), added.fields.begin() + static_cast<ptrdiff_t>(first_new));
  const ObjectsInMemory none(added, {});
  const TextLayout layout = format.text({&none});
  LineReader lines(table);
  const auto extend_line = [&](std::string_view cells) {
    const std::string_view line = lines.Next();
    if (line.empty()) lines.Fail();
    file.Append(line.substr(0, line.size() - 1));
    file.Append(",");
    file.Append(cells);
  };
  extend_line(layout.head);

  Selection selection = Selection::None(objects.schema());
  std::fill(selection.columns.begin() + static_cast<ptrdiff_t>(first_new), selection.columns.end(), true);
  Batch only_new{std::vector<std::vector<double>>(added.fields.size())};
  TextBuffer text;
  objects.ForEachBatch(selection, [&](const Batch& batch) {
    std::ranges::copy(std::span(batch.columns).subspan(first_new), only_new.columns.begin());
    for (size_t row = 0; row < batch.size(); ++row) {
      text.Clear();
      layout.append_rows(only_new, row, 1, text);
      extend_line(text.view());
    }
  });
}

}  // namespace

bool WriteFromEarlierFile(const Format& format, const ObjectSource& objects, const SlideFolder& earlier,
                          DraftFile& file) {
  const Summary summary = LoadSummary(earlier).value_or(Summary());
  const std::string name = earlier.NameOfData(format.file_name);
  const Path path = earlier.path / name;
  if (!summary.schema || !summary.files || !summary.files->contains(name) || !std::filesystem::exists(path))
    return false;
  const Schema& schema = objects.schema();
  const bool has_new_columns = schema.fields.size() > summary.schema->fields.size();
  const bool is_extended = format.file_name == kTableName && has_new_columns;
  bool is_same = !has_new_columns || format.file_name == kLabelsName;
  if (format.file_name == kGeoJsonName)
    is_same = summary.measurements.empty() && schema.FindClass() == summary.schema->FindClass();
  if ((!is_same && !is_extended) || ChecksumOfFile(path) != summary.files->at(name)) return false;
  if (is_extended) {
    ExtendTable(format, objects, summary.schema->fields.size(), path, file);
  } else {
    CopyFile(path, [&file](std::string_view bytes) { file.Append(bytes); });
  }
  return true;
}

}  // namespace slidemill
