// Where the windows of neighbouring tiles overlap. What one has decoded there is kept for the others.
#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "slide/slide.h"

namespace slidemill {

// Thread-safe, and for any number of slides. A block goes with its last reader. If that is too long in coming, as under
// a wide row of tiles or on another rank, the oldest blocks make room.
class Seams {
 public:
  struct Source {
    const Slide& slide;
    std::string id;
    int factor;
    std::function<int(const Rect&)> windows_on;  // how many of them touch an area of the reduced image
  };

  // Before the first read.
  void LimitTo(size_t bytes) { most_bytes_ = std::min(most_bytes_, bytes); }

  // Gives what ReadReduced does for level 0.
  Rgb Read(const Source& source, const Rect& window, Damage* damage);

  size_t HeldBytes() const;

 private:
  struct Block {
    Point origin;
    std::string id;
    std::shared_ptr<const Rgb> pixels;
    int readers_left;
  };

  // Nothing for a block that only one window touches, or that is damaged.
  std::shared_ptr<const Rgb> SharedBlock(const Source& source, const Rect& area);
  std::shared_ptr<const Rgb> Take(const std::string& id, Point origin);
  void Keep(Block block);

  size_t most_bytes_ = 64 << 20;
  mutable std::mutex mutex_;
  std::list<Block> blocks_;  // the oldest first
  size_t held_ = 0;
};

}  // namespace slidemill
