#include "pipeline/survey/found_tissue.h"

#include "core/bytes.h"
#include "core/cache.h"
#include "core/version.h"
#include "kernels/cpu/components.h"

namespace slidemill {
namespace {

constexpr int kVersionOfTissue = 3;  // Raise it with any change to how tissue is found, or to this file's form.
constexpr size_t kMostKept = 32;
constexpr std::array kKeptMasks{&Tissue::solid, &Tissue::search, &Tissue::marks, &Tissue::canvas};

Path FileOfTissue(const std::string& key) {
  return CacheFolder() / "tissue" /
         fmt::format("{:016x}", Hash(fmt::format("{} {} {}", Version(), kVersionOfTissue, key)));
}

void ForgetOldest(const Path& folder) {
  std::error_code ignored;
  std::multimap<std::filesystem::file_time_type, Path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored))
    files.emplace(entry.last_write_time(ignored), entry.path());
  while (files.size() > kMostKept) std::filesystem::remove(files.extract(files.begin()).mapped(), ignored);
}

}  // namespace

FoundTissue FoundTissue::Share() const {
  FoundTissue shared{
      {.is_dark_field = tissue.is_dark_field}, cell_width, cell_height, damaged_level, thumbnail.Share()};
  for (Mask Tissue::*mask : kKeptMasks) shared.tissue.*mask = (tissue.*mask).Share();
  return shared;
}

// The cache has checked the bytes.
std::optional<FoundTissue> RecallTissue(const std::string& key) {
  const std::string stored = ReadFromCache(FileOfTissue(key)).value_or("");
  std::string_view bytes = stored;
  FoundTissue found;
  Size size;
  if (!TryTakeBytes(bytes, size, found.cell_width, found.cell_height, found.tissue.is_dark_field)) return std::nullopt;
  for (Mask Tissue::*mask : kKeptMasks) found.tissue.*mask = Mask(size);
  for (Run run{}; TryTakeBytes(bytes, run);) (found.tissue.*kKeptMasks.at(run.label)).SetSpan(run.y, run.x0, run.x1);
  return found;
}

void KeepTissue(const std::string& key, const FoundTissue& found) {
  std::string bytes;
  AppendBytes(bytes, found.tissue.solid.size(), found.cell_width, found.cell_height, found.tissue.is_dark_field);
  for (uint32_t i = 0; i < kKeptMasks.size(); ++i) {
    for (const Run& run : cpu::FindRuns(found.tissue.*kKeptMasks[i])) AppendBytes(bytes, Run{run.y, run.x0, run.x1, i});
  }
  WriteToCache(FileOfTissue(key), std::move(bytes));
  ForgetOldest(FileOfTissue(key).parent_path());
}

}  // namespace slidemill
