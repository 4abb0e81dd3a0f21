#include "results/readers/stored_objects.h"

#include "results/layout_file.h"
#include "results/readers/parquet_objects.h"
#include "results/readers/text_objects.h"
#include "results/summary/summary_file.h"
#include "results/written_files.h"

namespace slidemill {
namespace {

// A file of that name that the summary does not list is the user's own. Release aad4e45 listed none, and wrote no
// Parquet.
bool Holds(const SlideFolder& folder, const Summary& summary, std::string_view name) {
  const bool is_listed = summary.files ? summary.files->contains(folder.NameOfData(name)) : name != kParquetName;
  return is_listed && std::filesystem::exists(folder.Data(name));
}

// An export that was killed may have replaced the file, and left only a note of that.
void RequireAsWritten(const SlideFolder& folder, const Summary& summary, std::string_view name) {
  if (!summary.files || !std::filesystem::exists(folder.Data(name))) return;
  const auto listed = summary.files->find(folder.NameOfData(name));
  const std::string checksum = ChecksumOfFile(folder.Data(name));
  if ((listed != summary.files->end() && listed->second == checksum) ||
      HasNote(folder, folder.NameOfData(name), checksum))
    return;
  throw SlideError(
      "{} is damaged, or has changed since slidemill wrote it; restore it, or remove it and run the slide again",
      folder.Data(name).string());
}

// Refuses a source that gives more or fewer objects than the summary has counted, as a table that has lost rows does.
class CountedObjects final : public ObjectSource {
 public:
  CountedObjects(std::unique_ptr<ObjectSource> source, Summary summary, SlideFolder folder)
      : source_(std::move(source)), summary_(std::move(summary)), folder_(std::move(folder)) {}

  const Schema& schema() const override { return source_->schema(); }

  std::vector<double> ReadRow(int64_t row) const override { return source_->ReadRow(row); }

  void ForEachBatch(const Selection& selection, const Visit& visit) const override {
    if (selection.shapes) RequireAsWritten(folder_, summary_, kGeoJsonName);
    int64_t found = 0;
    source_->ForEachBatch(selection, [&](Batch& batch) {
      found += std::ssize(batch.shapes);
      visit(batch);
    });
    if (found == summary_.row.objects) return;
    throw SlideError("{} has {} objects, where slidemill wrote {}; restore it, or run the slide again",
                     folder_.Data(kTableName).string(), found, summary_.row.objects.value_or(0));
  }

 private:
  std::unique_ptr<ObjectSource> source_;
  Summary summary_;
  SlideFolder folder_;
};

}  // namespace

SlideFolder FolderOfSet(const SlideFolder& folder, const std::string& name) {
  const std::optional<Summary> summary = name.empty() ? std::nullopt : LoadSummary(folder);
  if (!summary || !summary->row.HasResults()) return folder;
  std::vector<std::string> known;
  for (const Summary& set : summary->sets) known.push_back(set.set_name);
  if (std::ranges::count(known, name) > 0) return {folder.path, name};
  throw UsageError("{} has no further set of objects \"{}\"; {}", folder.path.string(), name,
                   summary->sets.empty() ? "its pipeline has only one" : Suggest(name, known));
}

std::unique_ptr<ObjectSource> OpenStoredObjects(const SlideFolder& folder) {
  const std::optional<Summary> summary = LoadSummary(folder);
  if (!summary || !summary->row.HasResults()) throw SlideError("{} holds no finished slide", folder.path.string());
  if (!summary->row.objects) throw SlideError("{} is from a pipeline that finds no objects", folder.path.string());
  if (Holds(folder, *summary, kParquetName)) {
    // Opening comes first, since it can tell more of what is wrong.
    std::unique_ptr<ObjectSource> objects = OpenParquetObjects(folder.Data(kParquetName));
    RequireAsWritten(folder, *summary, kParquetName);
    return objects;
  }
  if (!Holds(folder, *summary, kTableName)) {
    throw SlideError("{} holds neither slidemill's {} nor its {}; run the slide again with --write parquet",
                     folder.path.string(), kParquetName, kTableName);
  }
  RequireAsWritten(folder, *summary, kTableName);
  Schema schema = summary->schema ? *summary->schema : InferSchema(folder, summary->row);
  return std::make_unique<CountedObjects>(OpenTextObjects(folder, std::move(schema)), *summary, folder);
}

std::optional<SlideLayout> LoadStoredLayout(const SlideFolder& folder) {
  const std::optional<Summary> summary = LoadSummary(folder);
  if (!summary || !summary->files || !Holds(folder, *summary, kLayoutName)) return std::nullopt;
  RequireAsWritten(folder, *summary, kLayoutName);
  return LoadLayout(folder.Layout());
}

Schema SchemaOfStored(const SlideFolder& folder) {
  const std::optional<Summary> summary = LoadSummary(folder);
  return summary && summary->schema ? *summary->schema : OpenStoredObjects(folder)->schema();
}

}  // namespace slidemill
