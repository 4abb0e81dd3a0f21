#include "input/seams.h"

#include <numeric>

#include "core/parallel.h"
#include "input/chunked_slide.h"
#include "input/resampling.h"

namespace slidemill {
namespace {

// A block is made of whole chunks and of whole reduced pixels. This is its side in level-0 pixels.
int BlockSide(int chunk_side, int factor) {
  constexpr int kLeast = 128;
  return RoundUp(kLeast, std::lcm(chunk_side, factor));
}

constexpr size_t kBytesForSeams = 64 << 20;

size_t BytesIn(Size size) { return size_t{3} * (RoundUp(size.width, Gray8::kSlack) + 2 * Gray8::kSlack) * size.height; }

// A block's rows lie far apart in the window, which is not in the cache. So each is asked for some rows ahead.
void CopyIntoWindow(const Rgb& block, const Rect& area, Rgb& window, Point at) {
  constexpr int kRowsAhead = 8;
  constexpr int kCacheLine = 64;
  for (int c = 0; c < 3; ++c) {
    for (int y = 0; y < area.height(); ++y) {
      const int ahead = at.y + std::min(y + kRowsAhead, area.height() - 1);
      for (int x = 0; x < area.width() + kCacheLine - 1; x += kCacheLine) Prefetch(window.channels[c], at.x + x, ahead);
      std::copy_n(block.channels[c].Row(area.y0 + y) + area.x0, area.width(), window.channels[c].Row(at.y + y) + at.x);
    }
  }
}

// What `cut` leaves of the area, if it takes its whole left side or top, and no more.
std::optional<Rect> WithoutSide(const Rect& area, const Rect& cut) {
  const Rect common = area.Intersection(cut);
  if (common.empty() || common == area || common.origin() != area.origin()) return std::nullopt;
  if (common.y1 == area.y1) return Rect{common.x1, area.y0, area.x1, area.y1};
  if (common.x1 == area.x1) return Rect{area.x0, common.y1, area.x1, area.y1};
  return std::nullopt;
}

}  // namespace

Rgb Seams::Read(const Source& source, const Rect& window, Damage* damage) {
  const SlideInfo& info = source.slide.info();
  const Size chunk = info.levels[0].chunk;
  const auto factor = static_cast<int>(source.factor);
  if (factor != source.factor) return ReadWithFraction(source, window, damage);
  const Size block{BlockSide(chunk.width, factor), BlockSide(chunk.height, factor)};
  const bool has_strips = chunk.width == info.size().width && chunk.height < info.size().height;
  if ((block.Longest() > ChunkedSlide::kLargestUncachedSide && !has_strips) || info.is_mirrored) {
    return ReadReduced(source.slide, 0, factor, window, damage);
  }

  source.slide.Expect(0, window.Scaled(factor).Intersection(Rect::Of(info.size())));
  const Grid grid{info.size().ReducedBy(factor), block.ReducedBy(factor)};
  const Rect cells = grid.CellsUnder(window);
  const int count = static_cast<int>(cells.size().Area());
  const size_t block_bytes = BytesIn(grid.Cell(0).size());
  const size_t most_bytes = std::min(room_, std::max(kBytesForSeams, has_strips ? 2 * count * block_bytes : 0));
  // Strips beyond the room would each push out the one that the next window needs first.
  const size_t shared_count = has_strips ? most_bytes / block_bytes : count;
  // Windows that are read at once begin at different strips, and so share out the decoding.
  const int start = has_strips ? window.x0 % count : 0;
  std::vector<Damage> damage_of(count);
  Rgb out(window.size());
  ParallelFor(count, 4, [&](int first, int last) {
    for (int turn = first; turn < last; ++turn) {
      const int i = (start + turn) % count;
      const Rect cell = grid.Cell(cells.x0 + i % cells.width(), cells.y0 + i / cells.width());
      const Rect part = cell.Intersection(window);
      const Point at = part.origin() + -window.origin();
      if (const auto shared = std::cmp_less(i, shared_count) ? SharedBlock(source, cell, most_bytes) : nullptr) {
        CopyIntoWindow(*shared, part.Moved(-cell.origin()), out, at);
      } else {
        const Rgb pixels = DecodeReduced(source.slide, 0, factor, part, damage != nullptr ? &damage_of[i] : nullptr);
        CopyIntoWindow(pixels, Rect::Of(part.size()), out, at);
      }
    }
  });
  for (const Damage& found : damage_of) {
    for (const Rect& damaged : found) damage->push_back(damaged);
  }
  return out;
}

// With such a factor no block is made of whole chunks. So a window leaves its finished right side and bottom for the
// next ones, which begin to decode where those end.
Rgb Seams::ReadWithFraction(const Source& source, const Rect& window, Damage* damage) {
  Rgb out(window.size());
  Rect rest = window;
  for (const Block& side : TakeSides(source.id, rest)) {
    const Rect part = side.area.Intersection(window);
    CopyPixels(*side.pixels->decoded, part.Moved(-side.area.origin()), out, part.origin() + -window.origin());
  }
  ReadResampled(source.slide, source.factor, rest, out, rest.origin() + -window.origin(), damage);
  if (damage != nullptr && !damage->empty()) return out;  // The next window must find that for itself.

  const auto [x0, y0, x1, y1] = window;
  for (const auto& [side, beyond] : {std::pair(Rect{x1 - source.overlap, y0, x1, y1}, Rect{x1, y0, x1 + 1, y1}),
                                     std::pair(Rect{x0, y1 - source.overlap, x1, y1}, Rect{x0, y1, x1, y1 + 1})}) {
    if (!side.empty() && window.Holds(side) && source.windows_on(beyond) > 0)
      KeepSide(source.id, side, Crop(out, side.Moved(-window.origin())));
  }
  return out;
}

std::list<Seams::Block> Seams::TakeSides(const std::string& id, Rect& area) {
  const std::lock_guard lock(mutex_);
  std::list<Block> taken;
  for (auto next = blocks_.begin(); next != blocks_.end();) {
    const auto block = next++;
    const std::optional<Rect> rest = block->id == id ? WithoutSide(area, block->area) : std::nullopt;
    if (!rest) continue;
    area = *rest;
    held_ -= BytesIn(block->area.size());
    taken.splice(taken.end(), blocks_, block);
  }
  return taken;
}

void Seams::KeepSide(const std::string& id, const Rect& area, Rgb pixels) {
  const std::lock_guard lock(mutex_);
  blocks_.emplace_back(Block{area, id, std::make_shared<Pixels>(), 1}).pixels->decoded = std::move(pixels);
  held_ += BytesIn(area.size());
  MakeRoom(std::min(room_, kBytesForSeams));
}

void Seams::MakeRoom(size_t most_bytes) {
  for (; held_ > most_bytes; blocks_.pop_front()) held_ -= BytesIn(blocks_.front().area.size());
}

size_t Seams::HeldBytes() const {
  const std::lock_guard lock(mutex_);
  return held_;
}

std::shared_ptr<const Rgb> Seams::SharedBlock(const Source& source, const Rect& area, size_t most_bytes) {
  const int readers = source.windows_on(area);
  if (readers < 2) return nullptr;
  const std::shared_ptr<Pixels> pixels = Take(source.id, area, readers, most_bytes);
  const std::lock_guard lock(pixels->decoding);
  if (!pixels->decoded) {
    Damage damage;
    pixels->decoded = DecodeReduced(source.slide, 0, static_cast<int>(source.factor), area, &damage);
    pixels->is_damaged = !damage.empty();
  }
  if (pixels->is_damaged) return nullptr;
  return {pixels, &*pixels->decoded};
}

std::shared_ptr<Seams::Pixels> Seams::Take(const std::string& id, const Rect& area, int readers, size_t most_bytes) {
  const std::lock_guard lock(mutex_);
  auto block = std::ranges::find_if(blocks_, [&](const Block& one) { return one.area == area && one.id == id; });
  if (block == blocks_.end()) {
    block = blocks_.insert(block, {area, id, std::make_shared<Pixels>(), readers});
    held_ += BytesIn(area.size());
  }
  std::shared_ptr<Pixels> pixels = block->pixels;
  if (--block->readers_left == 0) {
    held_ -= BytesIn(area.size());
    blocks_.erase(block);
  }
  MakeRoom(most_bytes);
  return pixels;
}

}  // namespace slidemill
