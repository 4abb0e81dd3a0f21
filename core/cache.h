// Files that only save time: compiled kernels and measured speeds. Trouble with them is never an error.
#pragma once

#include "core/file.h"

namespace slidemill {

// slidemill/ in $XDG_CACHE_HOME, or else in ~/.cache.
Path CacheFolder();

// Nothing if the file is missing or fails its checksum.
std::optional<std::string> ReadFromCache(const Path& path);
void WriteToCache(const Path& path, std::string bytes);

}  // namespace slidemill
