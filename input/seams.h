// Where the windows of neighbouring tiles overlap. What one has decoded there is kept for the others.
#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "input/slide.h"

namespace slidemill {

// Thread-safe, and for any number of slides. A block goes with its last reader. If that is too long in coming, as under
// a wide row of tiles or on another rank, the oldest blocks make room. Strips lie under a whole row of windows,
// so for them it holds that row, as far as its room allows.
class Seams {
 public:
  struct Source {
    const Slide& slide;
    std::string id;
    double factor;
    std::function<int(const Rect&)> windows_on;  // how many of them touch an area of the reduced image
    int overlap = 0;                             // of two windows side by side
  };

  // Before the first read.
  void LimitTo(size_t bytes) { room_ = bytes; }

  // Gives what ReadResampled does.
  Rgb Read(const Source& source, const Rect& window, Damage* damage);

  size_t HeldBytes() const;

 private:
  // A chunk's first reader decodes it, while the others wait.
  struct Pixels {
    std::mutex decoding;
    std::optional<Rgb> decoded;
    bool is_damaged = false;
  };
  struct Block {
    Rect area;
    std::string id;
    std::shared_ptr<Pixels> pixels;
    int readers_left;
  };

  Rgb ReadWithFraction(const Source& source, const Rect& window, Damage* damage);
  // Takes the blocks that cover a whole side of `area` out of the store, and off that area.
  std::list<Block> TakeSides(const std::string& id, Rect& area);
  void KeepSide(const std::string& id, const Rect& area, Rgb pixels);
  void MakeRoom(size_t most_bytes);

  // Nothing for a block that only one window touches, or that is damaged.
  std::shared_ptr<const Rgb> SharedBlock(const Source& source, const Rect& area, size_t most_bytes);
  std::shared_ptr<Pixels> Take(const std::string& id, const Rect& area, int readers, size_t most_bytes);

  size_t room_ = SIZE_MAX;
  mutable std::mutex mutex_;
  std::list<Block> blocks_;  // the oldest first
  size_t held_ = 0;
};

}  // namespace slidemill
