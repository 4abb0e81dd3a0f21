#include "core/encoding.h"

#include <iconv.h>

#include <cerrno>
#include <clocale>
#include <cstdint>
#include <cwctype>
#include <memory>

#include "core/error.h"

namespace slidemill {
namespace {

// Calls take(piece) for one piece of the result after another. Returns whether all the bytes were valid.
template <class Take>
bool Convert(std::string_view bytes, const char* from, const char* to, const Take& take) {
  iconv_t converter = iconv_open(to, from);
  if (reinterpret_cast<intptr_t>(converter) == -1) throw UsageError("this system's iconv cannot read {}", from);
  const std::unique_ptr<void, int (*)(iconv_t)> owner(converter, iconv_close);
  std::string piece(std::min<size_t>(4 * bytes.size(), 256 << 10), '\0');
  char* in = const_cast<char*>(bytes.data());
  for (size_t in_left = bytes.size(); in_left > 0;) {
    char* out = piece.data();
    size_t out_left = piece.size();
    if (iconv(converter, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) && errno != E2BIG) return false;
    take(std::string_view(piece.data(), out));
  }
  return true;
}

// Without a byte order mark, UTF-16 shows by the zero half of its first character.
const char* GuessEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || (bytes.size() >= 2 && bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || (bytes.size() >= 2 && bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return IsUtf8(bytes) ? "UTF-8" : "WINDOWS-1252";
}

}  // namespace

// UTF-16 holds exactly the code points that UTF-8 may.
bool IsUtf8(std::string_view bytes) {
  return Convert(bytes, "UTF-8", "UTF-16LE", [](std::string_view /*piece*/) {});
}

std::string DecodeText(std::string_view bytes, std::string_view name) {
  std::string text;
  text.reserve(bytes.size());
  const bool is_valid = Convert(bytes, GuessEncoding(bytes), "UTF-8", [&](std::string_view piece) { text += piece; });
  if (!is_valid || text.find('\0') != std::string::npos) {
    throw UsageError("{} is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8", name);
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

std::wstring FoldCase(std::string_view text) {
  static const locale_t kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::string bytes;
  Convert(text, "UTF-8", "WCHAR_T", [&](std::string_view piece) { bytes += piece; });
  std::wstring letters(bytes.size() / sizeof(wchar_t), 0);
  bytes.copy(reinterpret_cast<char*>(letters.data()), bytes.size());
  for (wchar_t& letter : letters) {
    letter = static_cast<wchar_t>(kUnicode != nullptr ? towupper_l(letter, kUnicode) : std::towupper(letter));
  }
  return letters;
}

}  // namespace slidemill
