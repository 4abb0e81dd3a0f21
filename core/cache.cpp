#include "core/cache.h"

#include <cstdlib>

#include "core/error.h"
#include "core/hash.h"

namespace slidemill {
namespace {

constexpr size_t kChecksumSize = 16;

std::string ChecksumOf(std::string_view bytes) { return fmt::format("{:016x}", Hash(bytes)); }

}  // namespace

Path CacheFolder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != '\0')
    return Path(cache) / "slidemill";
  const char* home = std::getenv("HOME");
  return Path(home != nullptr ? home : "") / ".cache" / "slidemill";
}

std::optional<std::string> ReadFromCache(const Path& path) try {
  const std::string stored = ReadIfPresent(path).value_or("");
  if (stored.size() < kChecksumSize) return std::nullopt;
  std::string bytes = stored.substr(kChecksumSize);
  return stored.starts_with(ChecksumOf(bytes)) ? std::optional(std::move(bytes)) : std::nullopt;
} catch (const SlideError&) {
  return std::nullopt;
}

void WriteToCache(const Path& path, std::string bytes) try {
  MakeFolder(path.parent_path());
  PublishFile(path, bytes.insert(0, ChecksumOf(bytes)), DraftFile::Safety::kAtomic);
} catch (const OutputError&) {
  return;  // as on a node whose home is read-only
}

}  // namespace slidemill
