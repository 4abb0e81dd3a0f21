// Text files as editors and spreadsheets save them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace slidemill {

// UTF-8 without a byte order mark, from UTF-8, or from UTF-16 that has one. Any other bytes are a UsageError, with
// `name` and the line, since no code page can be told from another.
std::string DecodeText(std::string_view bytes, std::string_view name, int64_t first_line = 1);

bool IsUtf8(std::string_view bytes);

// A form of UTF-8 text that is the same for all texts that differ from it only in case.
std::wstring FoldCase(std::string_view text);

}  // namespace slidemill
