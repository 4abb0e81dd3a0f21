#include "store/stored_objects.h"

#include "store/parquet_objects.h"
#include "store/summary.h"
#include "store/text_objects.h"

namespace slidemill {
namespace {

// A file of that name that the summary does not list is the user's own. Version 0.1.0 listed none, and wrote no
// Parquet.
bool Holds(const SlideFolder& folder, const StoredSummary& summary, std::string_view name) {
  const bool is_listed = summary.files ? summary.files->contains(std::string(name)) : name != kParquetName;
  return is_listed && std::filesystem::exists(folder.path / name);
}

void RequireAsWritten(const SlideFolder& folder, const StoredSummary& summary, std::string_view name) {
  if (!summary.files || !std::filesystem::exists(folder.path / name)) return;
  const auto listed = summary.files->find(std::string(name));
  if (listed != summary.files->end() && listed->second == ChecksumOfFile(folder.path / name)) return;
  throw SlideError(
      "{} is damaged, or has changed since slidemill wrote it; restore it, or remove it and run the slide again",
      (folder.path / name).string());
}

// Refuses a source that gives more or fewer objects than the summary has counted, as a table that has lost rows does.
class CountedObjects final : public ObjectSource {
 public:
  CountedObjects(std::unique_ptr<ObjectSource> source, int64_t count, Path file)
      : source_(std::move(source)), count_(count), file_(std::move(file)) {}

  const Schema& schema() const override { return source_->schema(); }

  void ForEachBatch(const Selection& selection, const Visit& visit) const override {
    int64_t found = 0;
    source_->ForEachBatch(selection, [&](Batch& batch) {
      found += std::ssize(batch.shapes);
      visit(batch);
    });
    if (found == count_) return;
    throw SlideError("{} has {} objects, where slidemill wrote {}; restore it, or run the slide again", file_.string(),
                     found, count_);
  }

 private:
  std::unique_ptr<ObjectSource> source_;
  int64_t count_;
  Path file_;
};

}  // namespace

std::unique_ptr<ObjectSource> OpenStoredObjects(const SlideFolder& folder) {
  const std::optional<StoredSummary> summary = LoadSummary(folder);
  if (!summary || !summary->row.HasResults()) throw SlideError("{} holds no finished slide", folder.path.string());
  if (!summary->row.objects) throw SlideError("{} is from a pipeline that finds no objects", folder.path.string());
  if (Holds(folder, *summary, kParquetName)) {
    // Opening comes first, since it can tell more of what is wrong.
    std::unique_ptr<ObjectSource> objects = OpenParquetObjects(folder.path / kParquetName);
    RequireAsWritten(folder, *summary, kParquetName);
    return objects;
  }
  if (!Holds(folder, *summary, kTableName)) {
    throw SlideError("{} holds neither slidemill's {} nor its {}; run the slide again with --write parquet",
                     folder.path.string(), kParquetName, kTableName);
  }
  for (const std::string_view name : {kTableName, kGeoJsonName}) RequireAsWritten(folder, *summary, name);
  Schema schema = summary->schema ? *summary->schema : InferSchema(folder, summary->row);
  return std::make_unique<CountedObjects>(OpenTextObjects(folder, std::move(schema)), *summary->row.objects,
                                          folder.path / kTableName);
}

}  // namespace slidemill
