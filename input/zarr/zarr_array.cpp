#include "input/zarr/zarr_array.h"

#include <cmath>
#include <numeric>

#include "core/bytes.h"
#include "core/remote_file.h"
#include "core/url.h"
#include "input/chunked_slide.h"
#include "input/zarr/zarr_codecs.h"

namespace slidemill {
namespace {

constexpr size_t kLargestMetadata = 16 << 20;
constexpr double kLargestChunkBytes = 512 << 20;
constexpr double kMostChunksInShard = 1 << 22;

double ProductOf(const ZarrArray::Index& sides) {
  return std::accumulate(sides.begin(), sides.end(), 1.0, std::multiplies<double>());
}

ZarrArray::Index SidesIn(const Json& list) {
  ZarrArray::Index sides;
  for (const Json& side : list) sides.push_back(Count<int64_t>(side));
  return sides;
}

ZarrArray::Index PlaceOfPixel(ZarrArray::Index plane, Point pixel) {
  plane.insert(plane.end(), {pixel.y, pixel.x});
  return plane;
}

}  // namespace

std::optional<Json> ReadZarrMetadata(const std::string& folder, std::string_view name) try {
  constexpr int kDeepest = 64;  // Copying JSON recurses, and so could overflow the stack.
  const auto is_shallow = [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
    return depth <= kDeepest;
  };
  Json json = Json::parse(InputFile(NameWithin(folder, name)).ReadAt(0, kLargestMetadata), is_shallow, false);
  if (!json.is_object()) throw SlideError("{} is damaged", WithoutSecrets(NameWithin(folder, name)));
  return json;
} catch (const MissingFile&) {
  return std::nullopt;
} catch (const ForbiddenFile&) {
  if (name == ".zarray") throw;  // .zarray is tried last, so the server has refused all metadata.
  return std::nullopt;
}

ZarrArray::ZarrArray(std::string folder) : folder_(std::move(folder)) {
  std::optional<Json> metadata = ReadZarrMetadata(folder_, "zarr.json");
  if (!metadata) metadata = ReadZarrMetadata(folder_, ".zarray");
  if (!metadata) throw SlideError("{} is no array of Zarr's", WithoutSecrets(folder_));
  try {
    shape_ = SidesIn(metadata->at("shape"));
    if (const Json& fill = (*metadata)["fill_value"]; fill.is_number() || fill == "NaN")
      fill_ = fill.is_number() ? fill.get<double>() : NAN;
    metadata->at("zarr_format") == 2 ? ReadFormat2(*metadata) : ReadFormat3(*metadata);
  } catch (const Json::exception& error) {
    throw SlideError("the metadata of {} is damaged: {}", WithoutSecrets(folder_), error.what());
  }
  Check();
  // Some writers nest the chunks in folders and do not say so.
  if (separator_ == "." && key_start_.empty() && HasNestedChunks()) separator_ = "/";
}

// A server lists no folders, so there the first chunk must tell.
bool ZarrArray::HasNestedChunks() const {
  if (std::error_code absent; !IsUrl(folder_)) {
    for (const auto& entry : std::filesystem::directory_iterator(folder_, absent)) {
      if (ParseNumber(entry.path().filename().string().substr(0, 1))) return entry.is_directory(absent);
    }
    return false;
  }
  const auto is_there = [&](const char* separator) {
    try {
      return InputFile(NameWithin(folder_, Join(std::vector<std::string>(shape_.size(), "0"), separator))).size() > 0;
    } catch (const ReadError&) {
      return false;
    }
  };
  return !is_there(".") && is_there("/");
}

void ZarrArray::ReadFormat2(const Json& metadata) {
  chunk_ = file_shape_ = SidesIn(metadata.at("chunks"));
  separator_ = metadata.value("dimension_separator", ".");
  const std::string type = metadata.at("dtype").get<std::string>() + "??";
  is_big_endian_ = type[0] == '>';
  kind_ = type[1];
  item_size_ = type[2] - '0';
  if (metadata.at("order") != "C" || !metadata.value("filters", Json()).empty())
    throw SlideError("Zarr's filters and Fortran's order are not supported");
  if (!metadata.at("compressor").is_null()) codecs_ = {metadata.at("compressor").at("id").get<std::string>()};
}

void ZarrArray::ReadFormat3(const Json& metadata) {
  chunk_ = file_shape_ = SidesIn(metadata.at("chunk_grid").at("configuration").at("chunk_shape"));
  const Json& keys = metadata.at("chunk_key_encoding");
  const bool has_prefix = keys.at("name") == "default";
  separator_ = keys.value("configuration", Json::object()).value("separator", has_prefix ? "/" : ".");
  if (has_prefix) key_start_ = "c" + separator_;
  const std::string type = metadata.at("data_type");
  kind_ = type.c_str()[0];
  item_size_ =
      static_cast<int>(std::min(
          ParseNumber(type.substr(std::min(type.find_first_of("0123456789"), type.size()))).value_or(0), 1024.0)) /
      8;

  const Json& codecs = metadata.at("codecs");
  is_sharded_ = codecs.size() == 1 && codecs.at(0).at("name") == "sharding_indexed";
  if (!is_sharded_) return ReadCodecs(codecs);
  const Json& shard = codecs.at(0).at("configuration");
  chunk_ = SidesIn(shard.at("chunk_shape"));
  has_index_first_ = shard.value("index_location", "end") == "start";
  ReadCodecs(shard.at("index_codecs"));
  index_codecs_ = std::exchange(codecs_, {});
  ReadCodecs(shard.at("codecs"));
}

void ZarrArray::ReadCodecs(const Json& codecs) {
  for (const Json& codec : codecs) {
    if (codec.at("name") != "bytes") {
      codecs_.push_back(codec.at("name"));
    } else {
      is_big_endian_ = codec.value("configuration", Json::object()).value("endian", "little") == "big";
    }
  }
}

void ZarrArray::Check() const {
  std::ranges::for_each(codecs_, RequireKnownCodec);
  const auto is_side = [](int64_t side) { return side >= 1 && side <= INT32_MAX; };
  const auto fits = [&](const Index& sides) {
    return sides.size() == shape_.size() && std::ranges::all_of(sides, is_side);
  };
  const auto divides = [](int64_t whole, int64_t part) { return whole % part == 0; };
  if (shape_.size() < 2 || !fits(shape_) || !fits(chunk_) || !fits(file_shape_) ||
      !std::ranges::equal(file_shape_, chunk_, divides) || (separator_ != "/" && separator_ != ".") ||
      std::ranges::count(index_codecs_, "crc32c") != std::ssize(index_codecs_)) {
    throw SlideError("the metadata of {} describes no image", WithoutSecrets(folder_));
  }
  if (std::ranges::count(std::array{1, 2, 4, 8}, item_size_) == 0)
    throw SlideError("the type of the array's numbers is not supported");
  if (ProductOf(chunk_) * item_size_ > kLargestChunkBytes ||
      ProductOf(file_shape_) / ProductOf(chunk_) > kMostChunksInShard) {
    throw SlideError("a chunk or a shard is over the limit; save the image with smaller ones");
  }
  ChunkedSlide::CheckLevel(grid().image, grid().cell);
}

Grid ZarrArray::grid() const {
  const auto size_of = [](const Index& sides) {
    return Size{static_cast<int>(sides.back()), static_cast<int>(sides[sides.size() - 2])};
  };
  return {size_of(shape_), size_of(chunk_)};
}

std::string ZarrArray::CodecName() const { return codecs_.empty() ? "none" : codecs_[0]; }

std::string ZarrArray::FileOf(const Index& place) const {
  std::vector<std::string> numbers;
  for (size_t axis = 0; axis < place.size(); ++axis) numbers.push_back(std::to_string(place[axis] / file_shape_[axis]));
  return NameWithin(folder_, key_start_ + Join(numbers, separator_));
}

// A shard's index has an offset and a size for each of its chunks, in raster order. Only the one entry is read.
std::optional<ZarrArray::Stored> ZarrArray::Find(const Index& place) const try {
  constexpr uint64_t kEntrySize = 16;
  Stored stored{InputFile(FileOf(place))};
  stored.size = stored.file.size();
  if (!is_sharded_) return stored;
  uint64_t entry = 0;
  uint64_t entries = 1;
  for (size_t axis = 0; axis < place.size(); ++axis) {
    entry = entry * (file_shape_[axis] / chunk_[axis]) + place[axis] % file_shape_[axis] / chunk_[axis];
    entries *= file_shape_[axis] / chunk_[axis];
  }
  const uint64_t index_size = entries * kEntrySize + 4 * index_codecs_.size();
  const uint64_t file_size = stored.size;
  const std::string bytes =
      file_size < index_size
          ? ""
          : stored.file.ReadAt((has_index_first_ ? 0 : file_size - index_size) + entry * kEntrySize, kEntrySize);
  if (std::string_view rest = bytes; !TryTakeBytes(rest, stored.offset, stored.size))
    throw SlideError("its shard is cut short");
  if (stored.offset == UINT64_MAX && stored.size == UINT64_MAX) return std::nullopt;
  if (stored.offset > file_size || stored.size > file_size - stored.offset)
    throw SlideError("its shard's index is damaged");
  return stored;
} catch (const MissingFile&) {
  return std::nullopt;
} catch (const ForbiddenFile& error) {
  throw ForbiddenFile("{}. S3 answers so for a chunk that was left out as empty too, unless you may list the bucket",
                      error.what());
}

std::optional<std::string> ZarrArray::StoredBytes(const Index& plane, Point pixel, size_t at_most) const {
  const std::optional<Stored> stored = Find(PlaceOfPixel(plane, pixel));
  if (!stored) return std::nullopt;
  if (static_cast<double>(stored->size) > 2 * kLargestChunkBytes) throw SlideError("it is too large");
  const size_t size = std::min<uint64_t>(stored->size, at_most);
  return stored->file.ReadAt(stored->offset + (stored->size - size) / 2, size);
}

std::vector<Rect> ZarrArray::MissingChunks(const Index& plane) const {
  std::vector<Rect> missing;
  for (int chunk = 0; !IsUrl(folder_) && chunk < grid().count(); ++chunk) {
    try {
      if (!Find(PlaceOfPixel(plane, grid().Cell(chunk).origin()))) missing.push_back(grid().Cell(chunk));
    } catch (const SlideError&) {
      continue;  // The tiles tell of damage.
    }
  }
  return missing;
}

void ZarrArray::ReadRows(const Index& plane, const Rect& part, const VisitRow& visit) const {
  std::optional<std::string> stored = StoredBytes(plane, part.origin());
  if (!stored) {
    const auto whole = static_cast<int64_t>(std::isnan(fill_) ? 0 : std::clamp(fill_, -1e18, 1e18));
    std::string fill(BytesOf(whole).substr(0, item_size_));
    if (kind_ == 'f') type().With([&](auto zero) { fill = BytesOf(static_cast<decltype(zero)>(fill_)); });
    std::string row;
    for (int x = 0; x < part.width(); ++x) row += fill;
    for (int y = part.y0; y < part.y1; ++y) visit(y, row.data());
    return;
  }
  std::string numbers = UndoCodecs(codecs_, std::move(*stored), static_cast<size_t>(ProductOf(chunk_)) * item_size_);
  for (auto item = numbers.begin(); is_big_endian_ && item != numbers.end(); item += item_size_)
    std::reverse(item, item + item_size_);
  const Index place = PlaceOfPixel(plane, part.origin());
  int64_t first = 0;
  for (size_t axis = 0; axis < place.size(); ++axis) first = first * chunk_[axis] + place[axis] % chunk_[axis];
  for (int y = part.y0; y < part.y1; ++y, first += chunk_.back()) visit(y, &numbers[first * item_size_]);
}

// The files are opened in the background, since each costs a request. A shard's chunks can be found only after that.
void ZarrArray::Expect(const Index& plane, const Rect& area) const {
  constexpr int kMostChunks = 128;
  if (!IsUrl(folder_)) return;
  const Rect cells = grid().CellsUnder(area);
  for (int i = 0; i < std::min<int64_t>(cells.size().Area(), kMostChunks); ++i) {
    const Index place =
        PlaceOfPixel(plane, grid().Cell(cells.x0 + i % cells.width(), cells.y0 + i / cells.width()).origin());
    try {
      if (!is_sharded_) {
        ExpectWholeFile(FileOf(place));
      } else if (const std::optional<Stored> stored = Find(place)) {
        stored->file.Expect(stored->offset, stored->size);
      }
    } catch (const SlideError&) {
      return;  // The read that follows tells of it.
    }
  }
}

}  // namespace slidemill
