#include "input/annotations/region_file.h"

#include <map>
#include "core/encoding.h"
#include "core/error.h"
#include "core/text.h"
#include "core/url.h"
#include "input/annotations/region_formats.h"
#include "input/annotations/stored_regions.h"
#include "input/annotations/unpacker.h"

namespace slidemill {
namespace {

constexpr size_t kLargestWholeText = 64 << 20;
constexpr size_t kLongestRegionName = 1000;

bool EnclosesArea(const Region::Ring& ring) {
  for (size_t i = 2; i < ring.size(); ++i) {
    if ((ring[i - 1].x - ring[0].x) * (ring[i].y - ring[0].y) !=
        (ring[i - 1].y - ring[0].y) * (ring[i].x - ring[0].x)) {
      return true;
    }
  }
  return false;
}

// `bytes` is the first piece.
std::string ReadWholeText(std::string bytes, Unpacker& source, const RegionCollector& regions) {
  constexpr int64_t kBytesPerByte = 4;  // as it grows, and as text
  for (std::string piece; !(piece = source.Next()).empty(); bytes += piece) {
    regions.RequireMemory(kBytesPerByte * std::ssize(bytes));
    if (bytes.size() + piece.size() <= kLargestWholeText) continue;
    throw UsageError("{} is larger than the limit of {} MiB for XML and UTF-16; export it as GeoJSON in UTF-8",
                     regions.file_name(), kLargestWholeText >> 20);
  }
  return DecodeText(bytes, regions.file_name());
}

bool IsXml(std::string_view text) { return Trim(text).starts_with('<'); }

// An earlier run's layout.json gives the last regions that it kept to, or else the first that it was given.
void ReadLayout(std::string text, Unpacker& source, RegionCollector& regions) try {
  for (std::string piece; !(piece = source.Next()).empty(); text += piece) regions.RequireMemory(8 * std::ssize(text));
  const Json layout = Json::parse(text);
  const Json* chosen = &layout.at("drawings").at(0);
  for (const Json& drawing : layout.at("drawings")) chosen = drawing.at("confines") == true ? &drawing : chosen;
  for (Region& region : RegionsFrom(chosen->at("regions"))) regions.Add(std::move(region), regions.count(), "a region");
} catch (const Json::exception&) {
  throw UsageError("{} is damaged, or holds no regions", regions.file_name());
}

// GeoJSON may be huge, and is read as it comes.
void ReadAnyFormat(const Path& path, RegionFile& file, RegionCollector& regions) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const LocalFile local(path);
  Unpacker source(local.path());
  std::string start = source.Next();
  if (start.starts_with(kByteOrderMark)) start.erase(0, kByteOrderMark.size());
  if (start.starts_with(fmt::format("{{\"{}\"", kLayoutKey))) {
    file.counts_from_bounds = false;
    return ReadLayout(std::move(start), source, regions);
  }
  const bool has_wide_letters = start.substr(0, 4).find('\0') != std::string::npos;
  if (has_wide_letters || IsXml(start)) start = ReadWholeText(std::move(start), source, regions);
  file.counts_from_bounds = !IsXml(start);
  if (IsXml(start)) return ReadAnnotationXml(std::move(start), regions);
  ReadGeoJson([&] { return start.empty() ? source.Next() : std::exchange(start, {}); }, regions);
}

}  // namespace

void RegionCollector::Add(Region region, size_t place, const std::string& where) {
  constexpr int64_t kBytesPerCorner = 120;
  constexpr int64_t kBytesPerRegion = 1500;
  region.class_name = std::string(Trim(region.class_name));
  if (visit_) return visit_({std::move(region)});
  if (std::max(region.name.size(), region.class_name.size()) > kLongestRegionName) {
    throw UsageError("{}, {}: expected a name of at most {} bytes", file_.name, where, kLongestRegionName);
  }
  without_area_ += region.polygons.empty() ? 1 : 0;
  DropSlivers(region.polygons, where);
  if (region.polygons.empty()) return;
  region.is_ignored = region.is_ignored || Lowercase(region.class_name) == "ignore*";
  file_.bytes += kBytesPerRegion;
  ForEachCorner(region, [this](Level0Position /*corner*/) { file_.bytes += kBytesPerCorner; });
  RequireMemory(0);
  file_.regions.insert(file_.regions.begin() + static_cast<ptrdiff_t>(place), std::move(region));
}

void RegionCollector::DropSlivers(std::vector<Region::Polygon>& polygons, const std::string& where) {
  for (Region::Polygon& polygon : polygons) {
    if (!EnclosesArea(polygon[0])) polygon.resize(1);  // its holes go with it
    slivers_ += static_cast<int64_t>(std::erase_if(polygon, std::not_fn(EnclosesArea)));
  }
  std::erase_if(polygons, [](const Region::Polygon& polygon) { return polygon.empty(); });
  if (slivers_ > 0 && first_sliver_.empty()) first_sliver_ = where;
}

void RegionCollector::Finish() {
  if (file_.regions.empty()) {
    const char* found = "no features";
    if (without_area_ > 0) found = "only points, lines or empty features";
    if (slivers_ > 0) found = "only rings without three corners that span an area";
    if (missing_cores_ > 0) found = "only cores that are marked as missing";
    if (detections_ > 0) found = "only detections and cells, which are no regions; export the annotations";
    throw UsageError("{}: expected polygons, but found {}", file_.name, found);
  }
  std::ranges::stable_partition(file_.regions, std::not_fn(&Region::is_ignored));
  if (without_area_ > 0) Warn(fmt::format("{} feature(s) are points, lines or empty, and are left out", without_area_));
  if (missing_cores_ > 0) Warn(fmt::format("{} core(s) are marked as missing, and are left out", missing_cores_));
  if (of_other_planes_ > 0 && of_other_planes_ < std::ssize(file_.regions))
    Warn("the regions were drawn on different z-planes or time points, and all of them are used");
  std::map<std::string, std::string> spellings;
  for (const Region& region : file_.regions) {
    const std::string& first = spellings.try_emplace(Lowercase(region.class_name), region.class_name).first->second;
    if (first == region.class_name) continue;
    Warn(fmt::format(R"(the classes "{}" and "{}" differ only in case, and are kept apart)", first, region.class_name));
    break;
  }
  if (slivers_ > 0) {
    Warn(fmt::format("{} ring(s) are slivers that span no area, and are left out, the first in {}", slivers_,
                     first_sliver_));
  }
  if (open_rings_ > 0) {
    Warn(fmt::format("expected each ring to end where it begins, but found {} open, and closed them", open_rings_));
  }
}

void RegionCollector::Warn(const std::string& what) {
  file_.warnings.push_back(fmt::format("{}: {}", Path(file_.name).filename().string(), what));
}

RegionFile ReadRegionFile(const Path& path, MemoryLimit memory) try {
  const auto read = [&] {
    RegionFile file{WithoutSecrets(path.native()), FingerprintOfRegions(path)};
    RegionCollector regions(file, memory);
    ReadAnyFormat(path, file, regions);
    regions.Finish();
    return file;
  };
  try {
    return read();
  } catch (const ReadError&) {
    return read();  // zlib cannot go on after a failed read, and a network file system may recover
  }
} catch (const SlideError& error) {
  throw UsageError("{}: {}", WithoutSecrets(path.native()), error.what());
}

RegionFile ReadFeatures(const Path& path, MemoryLimit memory, const std::function<void(DrawnFeature)>& visit) try {
  RegionFile file{WithoutSecrets(path.native())};
  RegionCollector regions(file, memory, visit);
  ReadAnyFormat(path, file, regions);
  return file;
} catch (const SlideError& error) {
  throw UsageError("{}: {}", WithoutSecrets(path.native()), error.what());
}

// A checksum is the size, a hyphen and the hash. Stored results have the hash alone.
std::string FingerprintOfRegions(const Path& path) try {
  if (InputFile(path).size() > Unpacker::kLargest)
    throw SlideError("it is larger than the limit of {} GiB", Unpacker::kLargest >> 30);
  const std::string checksum = ChecksumOfFile(path);
  return checksum.substr(checksum.find('-') + 1);
} catch (const SlideError& error) {
  throw UsageError("{}: {}", WithoutSecrets(path.native()), error.what());
}

}  // namespace slidemill
