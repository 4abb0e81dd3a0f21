// Numbers in binary files lie as in a little-endian machine's memory, without padding.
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

// Takes the values from the front of `bytes`. Returns false if those are too few.
template <class... T>
bool TryTakeBytes(std::string_view& bytes, T&... values) {
  if (bytes.size() < (sizeof values + ...)) return false;
  ((std::memcpy(&values, bytes.data(), sizeof values), bytes.remove_prefix(sizeof values)), ...);
  return true;
}

// The same, from a record of the journal.
template <class... T>
void TakeBytes(std::string_view& bytes, T&... values) {
  if (!TryTakeBytes(bytes, values...)) FailOnCorruptRecord();
}

}  // namespace slidemill
