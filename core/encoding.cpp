#include "core/encoding.h"

#include <iconv.h>

#include <algorithm>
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
    const bool is_valid = iconv(converter, &in, &in_left, &out, &out_left) != static_cast<size_t>(-1) || errno == E2BIG;
    take(std::string_view(piece.data(), out));
    if (!is_valid) return false;
  }
  return true;
}

}  // namespace

// UTF-16 holds exactly the code points that UTF-8 may.
bool IsUtf8(std::string_view bytes) {
  return Convert(bytes, "UTF-8", "UTF-16LE", [](std::string_view /*piece*/) {});
}

std::string DecodeText(std::string_view bytes, std::string_view name, int64_t first_line) {
  const bool is_wide = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string text;
  text.reserve(bytes.size());
  const bool is_valid =
      Convert(bytes, is_wide ? "UTF-16" : "UTF-8", "UTF-8", [&](std::string_view piece) { text += piece; });
  if (const size_t zero = text.find('\0'); !is_valid || zero != std::string::npos) {
    const std::string_view good = std::string_view(text).substr(0, zero);
    throw UsageError(
        "{}:{}: this is not text in UTF-8; save the file as UTF-8, or for a table give the workbook, or save it as "
        "\"CSV UTF-8\"",
        name, first_line + std::max(std::ranges::count(good, '\n'), std::ranges::count(good, '\r')));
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
