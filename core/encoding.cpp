#include "core/encoding.h"

#include <iconv.h>

#include <cstdint>
#include <optional>

#include "core/error.h"

namespace slidemill {
namespace {

std::optional<std::string> Convert(std::string_view bytes, const char* from, const char* to = "UTF-8") {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(converter) == -1) throw UsageError("this system's iconv cannot read {}", from);
  std::string text(3 * bytes.size(), '\0');  // no encoding that we take grows more
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  if (in_left > 0) iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left > 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

// Without a byte order mark, UTF-16 shows by the zero half of its first character.
const char* GuessEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || (bytes.size() >= 2 && bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || (bytes.size() >= 2 && bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return IsUtf8(bytes) ? "UTF-8" : "WINDOWS-1252";
}

}  // namespace

// UTF-16 holds exactly the code points that UTF-8 may.
bool IsUtf8(std::string_view bytes) { return Convert(bytes, "UTF-8", "UTF-16LE").has_value(); }

std::string DecodeText(std::string_view bytes, std::string_view name) {
  const std::optional<std::string> text = Convert(bytes, GuessEncoding(bytes));
  if (!text || text->find('\0') != std::string::npos) {
    throw UsageError("{} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8", name);
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  return text->starts_with(kByteOrderMark) ? text->substr(kByteOrderMark.size()) : *text;
}

}  // namespace slidemill
