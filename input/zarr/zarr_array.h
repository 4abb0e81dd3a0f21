// An array in Zarr's format 2 or 3, in a folder or under a URL. It throws SlideError.
#pragma once

#include <functional>
#include <optional>

#include "core/file.h"
#include "core/geometry.h"
#include "core/json.h"
#include "input/channels/sample_type.h"

namespace slidemill {

// Nothing if there is no such file.
std::optional<Json> ReadZarrMetadata(const std::string& folder, std::string_view name);

// An array's last two axes are y and x. Any number of threads may read at once.
class ZarrArray {
 public:
  using Index = std::vector<int64_t>;
  // Gets a row of a part of a chunk. The row's numbers are in our byte order, and begin at the part's left edge.
  using VisitRow = std::function<void(int y, const char* numbers)>;

  explicit ZarrArray(std::string folder);

  const Index& shape() const { return shape_; }
  Grid grid() const;
  SampleType type() const { return {kind_, 8 * item_size_}; }
  std::string CodecName() const;

  // `plane` has the places along the other axes, and `part` lies in one chunk. A missing chunk has the fill value.
  void ReadRows(const Index& plane, const Rect& part, const VisitRow& visit) const;
  // Begins to fetch the chunks under an area, if they are on a server.
  void Expect(const Index& plane, const Rect& area) const;
  // Nothing if the chunk that holds this pixel is missing. Of a chunk that is larger than `at_most`, the middle.
  std::optional<std::string> StoredBytes(const Index& plane, Point pixel, size_t at_most = SIZE_MAX) const;
  // The chunks of a plane that are not stored. On a server that would take a request for each, and so gives none.
  std::vector<Rect> MissingChunks(const Index& plane) const;

 private:
  struct Stored {
    InputFile file;
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  void ReadFormat2(const Json& metadata);
  void ReadFormat3(const Json& metadata);
  void ReadCodecs(const Json& codecs);
  void Check() const;
  bool HasNestedChunks() const;
  std::string FileOf(const Index& place) const;
  std::optional<Stored> Find(const Index& place) const;

  std::string folder_;
  Index shape_;
  Index chunk_;
  Index file_shape_;  // The shape of a shard, or else that of a chunk.
  bool is_sharded_ = false;
  bool has_index_first_ = false;
  std::vector<std::string> index_codecs_;
  std::vector<std::string> codecs_;
  std::string key_start_;
  std::string separator_;
  char kind_ = 0;
  int item_size_ = 0;
  bool is_big_endian_ = false;
  double fill_ = 0;
};

}  // namespace slidemill
