// The codes of a JPEG table, looked up two symbols at a time.
#pragma once

#include <vector>

#include "core/jpeg_tiles.h"

namespace slidemill::cpu {

class HuffmanCodes {
 public:
  // The bits that one look-up sees. With more, the tables of two components would not stay in the first-level cache.
  static constexpr int kDcBits = 8;
  static constexpr int kAcBits = 11;
  // Steps along the zigzag, which both lead out of any block.
  static constexpr int kNoCode = 64;
  static constexpr int kEndOfBlock = 128;

  // Two coefficients, each some steps along the zigzag from the one before. A lone one stands here twice.
  struct Entry {
    uint8_t length;  // in bits, or 0 if the first coefficient takes more than a look-up sees
    uint8_t first_length;
    uint8_t first_steps;
    uint8_t second_steps;
    int16_t first;
    int16_t second;
  };

  // libjpeg must have accepted the table.
  HuffmanCodes(const JpegCoding::Huffman& table, bool is_dc);

  const Entry* entries() const { return entries_.data(); }

  // The next coefficient, whose code has at least `length` bits. `bits` has the stream's next 32, from the highest on.
  Entry Lone(uint64_t bits, int length) const {
    while (length <= 16 && static_cast<int>(bits >> 48) >= limits_[length]) ++length;
    if (length > 16) return {16, 16, kNoCode};
    const int symbol = symbols_[static_cast<int>(bits >> (64 - length)) + offsets_[length]];
    const int size = symbol % 16;
    const auto all_bits = static_cast<uint8_t>(length + size);
    if (size == 0 && symbol != 0xf0 && !is_dc_) return {all_bits, all_bits, 1, kEndOfBlock};
    const int magnitude = static_cast<int>(bits << length >> 48) >> (16 - size);
    const auto value = static_cast<int16_t>(2 * magnitude < 1 << size ? magnitude + 1 - (1 << size) : magnitude);
    return {all_bits, all_bits, static_cast<uint8_t>(symbol / 16 + 1), 0, value, value};
  }

 private:
  bool is_dc_;
  std::array<uint8_t, 256> symbols_;
  std::array<int, 17> limits_{};   // by length: the next 16 bits are below this if the code is no longer
  std::array<int, 17> offsets_{};  // by length: from a code to its place among the symbols
  std::vector<Entry> entries_;
};

}  // namespace slidemill::cpu
