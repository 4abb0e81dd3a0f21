// Text files as editors and spreadsheets save them.
#pragma once

#include <string>
#include <string_view>

namespace slidemill {

// UTF-8 without a byte order mark, from UTF-8, UTF-16 or, when the bytes are neither, Windows-1252.
// Throws UsageError, with `name` in the message, if the bytes are not text.
std::string DecodeText(std::string_view bytes, std::string_view name);

bool IsUtf8(std::string_view bytes);

// A form of UTF-8 text that is the same for all texts that differ from it only in case.
std::wstring FoldCase(std::string_view text);

}  // namespace slidemill
