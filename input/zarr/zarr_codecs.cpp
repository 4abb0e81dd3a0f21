#include "input/zarr/zarr_codecs.h"

#include <blosc.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "core/bytes.h"

namespace slidemill {
namespace {

constexpr size_t kChecksumSize = 4;

uint32_t Crc32c(std::string_view bytes) {
  static const auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) table[byte] = table[byte] >> 1 ^ (table[byte] & 1) * 0x82f63b78;
    }
    return table;
  }();
  uint32_t sum = ~0U;
  for (const char byte : bytes) sum = sum >> 8 ^ kTable[static_cast<uint8_t>(sum ^ byte)];
  return ~sum;
}

// The decompressors give how many bytes they have made, or else more than there is room for.

size_t Inflate(std::string& bytes, std::string& out) {
  constexpr int kZlibOrGzip = MAX_WBITS + 32;
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(bytes.data()), .avail_in = static_cast<uInt>(bytes.size())};
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  const bool is_whole = inflateInit2(&stream, kZlibOrGzip) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  return is_whole ? stream.total_out : SIZE_MAX;
}

size_t Decompress(const std::string& codec, std::string& bytes, std::string& out) {
  if (codec == "zstd") return ZSTD_decompress(out.data(), out.size(), bytes.data(), bytes.size());
  if (codec != "blosc") return Inflate(bytes, out);
  if (size_t size = 0; blosc_cbuffer_validate(bytes.data(), bytes.size(), &size) != 0) return SIZE_MAX;
  return blosc_decompress_ctx(bytes.data(), out.data(), out.size(), 1);
}

}  // namespace

void RequireKnownCodec(const std::string& name) {
  if (std::ranges::count(std::array{"blosc", "zstd", "gzip", "zlib", "crc32c"}, name) > 0) return;
  throw SlideError("Zarr's codec {} is not supported; save the image with Blosc, zstd or gzip", name);
}

std::string UndoCodecs(const std::vector<std::string>& codecs, std::string bytes, size_t size) {
  for (const std::string& codec : std::vector(codecs.rbegin(), codecs.rend())) {
    if (codec == "crc32c") {
      const size_t kept = bytes.size() - std::min(bytes.size(), kChecksumSize);
      if (bytes.substr(kept) != BytesOf(Crc32c({bytes.data(), kept}))) throw SlideError("its checksum is wrong");
      bytes.resize(kept);
      continue;
    }
    std::string out(size + kChecksumSize, '\0');
    const size_t made = Decompress(codec, bytes, out);
    if (made > out.size()) throw SlideError("{} cannot decode it", codec);
    out.resize(made);
    bytes = std::move(out);
  }
  if (bytes.size() != size) throw SlideError("it has {} bytes, and not {}", bytes.size(), size);
  return bytes;
}

}  // namespace slidemill
