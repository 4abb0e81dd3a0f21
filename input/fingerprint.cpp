#include "input/fingerprint.h"

#include <set>

#include "core/bytes.h"
#include "core/hash.h"
#include "core/text.h"
#include "core/url.h"
#include "input/tiff/ome_xml.h"
#include "input/zarr/zarr_image.h"

namespace slidemill {
namespace {

std::string SampleFile(const Path& path, uint64_t samples) {
  constexpr uint64_t kSampleSize = 64 << 10;
  const InputFile file(path);
  const uint64_t stride = std::max(kSampleSize, (file.size() - std::min(file.size(), kSampleSize)) / (samples - 1));
  for (uint64_t offset = 0; offset < file.size() && IsUrl(path.native()); offset += stride)
    file.Expect(offset, kSampleSize);
  Hasher hasher;
  for (uint64_t offset = 0; offset < file.size(); offset += stride) hasher.Add(file.ReadAt(offset, kSampleSize));
  return fmt::format("{}:{:016x}", file.size(), hasher.Value());
}

std::set<Path> VisibleFilesIn(const Path& folder) {
  std::set<Path> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.is_regular_file(absent) && !entry.path().filename().string().starts_with('.')) files.insert(entry.path());
  }
  return files;
}

// The other files that hold a slide of MIRAX, of Hamamatsu's VMS or VMU, of DICOM, or of an OME-TIFF set.
std::set<Path> CompanionsOf(const Path& path) {
  const auto kind_of = [](const Path& file) { return Lowercase(file.extension().string()); };
  const bool is_hamamatsu = kind_of(path) == ".vms" || kind_of(path) == ".vmu";
  const std::string series = DicomSeriesOf(path);
  std::set<Path> files;
  if (kind_of(path) == ".mrxs") {
    files = VisibleFilesIn(Path(path).replace_extension());
    std::erase_if(files, [&](const Path& file) { return kind_of(file) != ".dat" && kind_of(file) != ".ini"; });
  } else if (is_hamamatsu || !series.empty()) {
    const std::string index = is_hamamatsu ? InputFile(path).ReadAt(0, 1 << 20) : "";
    files = VisibleFilesIn(std::filesystem::absolute(path).parent_path());
    std::erase_if(files, [&](const Path& file) {
      return is_hamamatsu ? index.find(file.filename()) == std::string::npos : DicomSeriesOf(file) != series;
    });
  } else {
    files = OtherFilesOfOmeSet(path);
    std::erase_if(files, std::not_fn(IsOccupied));  // The reader tells of those.
  }
  return files;
}

}  // namespace

std::string FingerprintOf(const Path& path, uint64_t samples) {
  if (IsZarr(path)) return FingerprintOfZarr(path, samples);
  std::string own = SampleFile(path, samples);
  if (IsUrl(path.native())) return own;
  std::vector<std::string> others;
  for (const Path& file : CompanionsOf(path)) others.push_back(SampleFile(file, samples / 4));
  std::ranges::sort(others);  // The files' names do not count.
  return others.empty() ? own : fmt::format("{}+{:016x}", own, Hash(Join(others, " ")));
}

bool HasFingerprint(const Path& path, const std::string& stored) {
  const std::string now = FingerprintOf(path);
  return now == stored || now.starts_with(stored + "+");
}

// The element SeriesInstanceUID follows StudyInstanceUID. References to other series have both too, but come earlier.
std::string DicomSeriesOf(const Path& path) {
  using namespace std::string_view_literals;
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return {};
  const InputFile file(path);
  if (file.ReadAt(128, 4) != "DICM") return {};
  const std::string head = file.ReadAt(0, 64 << 10);
  const auto take_value = [](std::string_view tag, std::string_view& rest) {
    uint32_t found = 0;
    std::array<uint16_t, 2> type_and_length{};
    if (!TryTakeBytes(rest, found, type_and_length) || BytesOf(found) != tag) return std::string_view();
    const std::string_view value = rest.substr(0, type_and_length[BytesOf(type_and_length[0]) == "UI" ? 1 : 0]);
    rest.remove_prefix(value.size());
    return value;
  };
  constexpr std::string_view kStudy = "\x20\0\x0d\0"sv;
  constexpr std::string_view kSeries = "\x20\0\x0e\0"sv;
  std::string series = "unknown";
  for (size_t at = head.find(kStudy); at != std::string::npos; at = head.find(kStudy, at + 1)) {
    std::string_view rest = std::string_view(head).substr(at);
    take_value(kStudy, rest);
    if (const std::string_view value = take_value(kSeries, rest); !value.empty()) series = value;
  }
  return series;
}

}  // namespace slidemill
