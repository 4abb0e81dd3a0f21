// Text that is written through a pointer, without a check for each character.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace slidemill {

// Returns the end of what it wrote, as the functions of core/numbers.h do.
inline char* WriteText(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

class TextBuffer {
 public:
  // Where up to `bytes` more may be written. They count once EndAt has been told where they end.
  char* Room(size_t bytes) {
    if (memory_.size() < size_ + bytes) memory_.resize(2 * size_ + bytes);
    return memory_.data() + size_;
  }
  void EndAt(const char* end) { size_ = end - memory_.data(); }

  void Append(std::string_view text) { EndAt(WriteText(Room(text.size()), text)); }
  void Clear() { size_ = 0; }
  std::string_view view() const { return {memory_.data(), size_}; }

 private:
  std::vector<char> memory_;
  size_t size_ = 0;
};

}  // namespace slidemill
