// Gets one range of an object from its server, and tries again while a failure may pass.
#pragma once

#include <cstdint>
#include <string>

namespace slidemill {

struct FetchedRange {
  std::string bytes;  // The bytes end early only where the object does.
  uint64_t object_size = 0;
  std::string version;  // the object's ETag, or else the time of its last change
};

// `name` is from RegisterUrl. Throws MissingFile and ReadError.
FetchedRange FetchRange(const std::string& name, uint64_t offset, uint64_t size);

}  // namespace slidemill
