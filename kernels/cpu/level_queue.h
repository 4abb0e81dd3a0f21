// The queue of a flood: pixels wait by grey level, and the highest level leaves first.
#pragma once

#include <array>
#include <cstdint>
#include <queue>
#include <vector>

namespace slidemill::cpu {

// Pushing costs a constant, and each level that is in use one heap operation. An emptied queue is as good as new.
class LevelQueue {
 public:
  explicit LevelQueue(size_t levels) : newest_(levels, kNone) {}

  bool empty() const { return levels_.empty(); }

  void Push(int level, uint32_t pixel) {
    if (newest_[level] == kNone) levels_.push(level);
    entries_.push_back({pixel, newest_[level]});
    newest_[level] = static_cast<uint32_t>(entries_.size() - 1);
  }

  // Replaces `pixels` by those of the highest level, in no particular order, and returns that level.
  int PopLevel(std::vector<uint32_t>& pixels) {
    const int level = levels_.top();
    levels_.pop();
    pixels.clear();
    for (uint32_t i = newest_[level]; i != kNone; i = entries_[i].older) pixels.push_back(entries_[i].pixel);
    newest_[level] = kNone;
    if (empty()) entries_.clear();
    return level;
  }

 private:
  struct Entry {
    uint32_t pixel;
    uint32_t older;
  };
  static constexpr uint32_t kNone = ~0U;

  std::vector<uint32_t> newest_;  // per level, the head of its list
  std::vector<Entry> entries_;
  std::priority_queue<int> levels_;
};

// What to add to a pixel's index to reach its neighbours. The first four share an edge with it.
inline std::array<int, 8> NeighbourOffsets(int stride) {
  return {-stride, -1, 1, stride, -stride - 1, -stride + 1, stride - 1, stride + 1};
}

}  // namespace slidemill::cpu
