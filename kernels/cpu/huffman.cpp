#include "kernels/cpu/huffman.h"

namespace slidemill::cpu {

HuffmanCodes::HuffmanCodes(const JpegCoding::Huffman& table, bool is_dc) : is_dc_(is_dc), symbols_(table.symbols) {
  for (int length = 1, code = 0, place = 0; length <= 16; ++length, code *= 2) {
    offsets_[length] = place - code;
    place += table.counts[length];
    code += table.counts[length];
    limits_[length] = code << (16 - length);
  }
  const int seen = is_dc ? kDcBits : kAcBits;
  entries_.resize(size_t{1} << seen);
  for (int index = 0, shortest = 1; index < 1 << seen; ++index) {
    const uint64_t bits = static_cast<uint64_t>(index) << (64 - seen);
    while (shortest <= seen && index << (16 - seen) >= limits_[shortest]) ++shortest;
    Entry& entry = entries_[index] = Lone(bits, shortest);
    if (entry.length > seen) entry = {.first_length = static_cast<uint8_t>(shortest)};
    if (entry.length == 0 || entry.second_steps != 0 || is_dc) continue;
    const Entry next = Lone(bits << entry.length, 1);
    if (entry.length + next.length > seen) continue;
    entry.length += next.length;
    entry.second_steps = next.second_steps != 0 ? next.second_steps : next.first_steps;
    entry.second = next.first;
  }
}

}  // namespace slidemill::cpu
