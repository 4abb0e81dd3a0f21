// A binary image, at one bit a pixel.
#pragma once

#include <cstdint>

#include "core/image.h"

namespace slidemill {

// Pixel x of a row is bit x % 64 of word x / 64. The bits past the width are zero; whoever writes whole
// words calls TrimRow. A new mask is empty.
class Mask {
 public:
  static constexpr int kWordBits = 64;
  static constexpr uint64_t kFullWord = ~uint64_t{0};

  Mask() = default;
  explicit Mask(Size size) : size_(size), words_({CeilDiv(size.width, kWordBits), size.height}, 0) {}

  // The same pixels without a copy, for a mask that nobody will write to again.
  Mask Share() const {
    Mask shared;
    shared.size_ = size_;
    shared.words_ = words_.Share();
    return shared;
  }

  Size size() const { return size_; }
  int width() const { return size_.width; }
  int height() const { return size_.height; }
  int words_per_row() const { return words_.width(); }

  uint64_t* Row(int y) { return words_.Row(y); }
  const uint64_t* Row(int y) const { return words_.Row(y); }
  // The bits of a row's last word that are pixels.
  uint64_t LastWordBits() const { return BitsBelow(width()); }
  void TrimRow(int y) { Row(y)[words_per_row() - 1] &= LastWordBits(); }

  bool operator()(int x, int y) const { return (Row(y)[WordOf(x)] >> BitOf(x) & 1) != 0; }
  void Set(int x, int y) { Row(y)[WordOf(x)] |= uint64_t{1} << BitOf(x); }

  // Sets the pixels x0 <= x < x1, of which there is at least one.
  void SetSpan(int y, int x0, int x1) {
    const auto [first, last, head, tail] = WordSpan(x0, x1);
    uint64_t* row = Row(y);
    row[first] |= head;
    row[last] |= tail;
    for (unsigned word = first + 1; word < last; ++word) row[word] = kFullWord;
  }

  // The area must lie in the mask.
  void SetArea(const Rect& area) {
    for (int y = area.y0; y < area.y1 && !area.empty(); ++y) SetSpan(y, area.x0, area.x1);
  }

  // The area may reach beyond the mask.
  bool AnyIn(const Rect& area) const {
    const Rect part = area.Intersection(Rect::Of(size_));
    for (int y = part.y0; y < part.y1 && !part.empty(); ++y) {
      if (AnyInSpan(y, part.x0, part.x1)) return true;
    }
    return false;
  }

  // Whether any of the pixels x0 <= x < x1, of which there is at least one, is set.
  bool AnyInSpan(int y, int x0, int x1) const {
    const auto [first, last, head, tail] = WordSpan(x0, x1);
    const uint64_t* row = Row(y);
    uint64_t found = (row[first] & head) | (row[last] & tail);
    for (unsigned word = first + 1; word < last; ++word) found |= row[word];
    return found != 0;
  }

 private:
  // The outermost words of a span, and its bits in them. Whether they are one word takes no branch.
  struct WordSpan {
    WordSpan(int x0, int x1) : first(WordOf(x0)), last(WordOf(x1 - 1)) {
      const uint64_t apart = -static_cast<uint64_t>(first != last);
      head = kFullWord << BitOf(x0) & (BitsBelow(x1) | apart);
      tail = BitsBelow(x1) & apart;
    }

    unsigned first;
    unsigned last;
    uint64_t head;
    uint64_t tail;
  };
  static unsigned WordOf(int x) { return static_cast<unsigned>(x) / kWordBits; }
  static unsigned BitOf(int x) { return static_cast<unsigned>(x) % kWordBits; }
  // In the word that holds pixel `end` - 1, the bits up to and including that pixel.
  static uint64_t BitsBelow(int end) { return kFullWord >> BitOf(-end); }

  Size size_;
  Plane<uint64_t> words_;
};

}  // namespace slidemill
