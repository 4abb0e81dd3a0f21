// Numbers in the journal: as they lie in a little-endian machine's memory, without padding.
#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/error.h"

namespace slidemill {

static_assert(std::endian::native == std::endian::little);

// For a reader that meets nonsense before it has reached the checksum at the end of a section.
[[noreturn]] inline void FailOnCorruptRecord() {
  throw SlideError("a record in the journal is corrupt; run the same command again to redo that tile");
}

template <class T>
std::string_view BytesOf(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class... T>
void AppendBytes(std::string& out, const T&... values) {
  (out.append(BytesOf(values)), ...);
}

// Takes the values from the front of `bytes`.
template <class... T>
void TakeBytes(std::string_view& bytes, T&... values) {
  if (bytes.size() < (sizeof values + ...)) FailOnCorruptRecord();
  ((std::memcpy(&values, bytes.data(), sizeof values), bytes.remove_prefix(sizeof values)), ...);
}

}  // namespace slidemill
