#include "slide/seams.h"

#include <numeric>

#include "core/parallel.h"
#include "slide/chunked_slide.h"

namespace slidemill {
namespace {

// A block is made of whole chunks and of whole reduced pixels. This is its side in level-0 pixels.
int BlockSide(int chunk_side, int factor) {
  constexpr int kLeast = 128;
  return RoundUp(kLeast, std::lcm(chunk_side, factor));
}

size_t BytesIn(const Rgb& pixels) { return 3 * pixels.channels[0].stride() * pixels.size().height; }

}  // namespace

Rgb Seams::Read(const Source& source, const Rect& window, Damage* damage) {
  const SlideInfo& info = source.slide.info();
  const Size chunk = info.levels[0].chunk;
  const Size block{BlockSide(chunk.width, source.factor), BlockSide(chunk.height, source.factor)};
  if (block.Longest() > ChunkedSlide::kLargestUncachedSide || info.is_mirrored) {
    return ReadReduced(source.slide, 0, source.factor, window, damage);
  }

  source.slide.Expect(0, window.Scaled(source.factor).Intersection(Rect::Of(info.size())));
  const Grid grid{info.size().ReducedBy(source.factor), block.ReducedBy(source.factor)};
  const Rect cells = grid.CellsUnder(window);
  std::vector<Damage> damage_of(cells.size().Area());
  Rgb out(window.size());
  ParallelFor(static_cast<int>(damage_of.size()), 4, [&](int first, int last) {
    for (int i = first; i < last; ++i) {
      const Rect cell = grid.Cell(cells.x0 + i % cells.width(), cells.y0 + i / cells.width());
      const Rect part = cell.Intersection(window);
      const Point at = part.origin() + -window.origin();
      if (const auto shared = SharedBlock(source, cell)) {
        CopyPixels(*shared, part.Moved(-cell.origin()), out, at);
      } else {
        const Rgb pixels =
            DecodeReduced(source.slide, 0, source.factor, part, damage != nullptr ? &damage_of[i] : nullptr);
        CopyPixels(pixels, Rect::Of(part.size()), out, at);
      }
    }
  });
  for (const Damage& found : damage_of) {
    for (const Rect& damaged : found) damage->push_back(damaged);
  }
  return out;
}

size_t Seams::HeldBytes() const {
  const std::lock_guard lock(mutex_);
  return held_;
}

std::shared_ptr<const Rgb> Seams::SharedBlock(const Source& source, const Rect& area) {
  const int readers = source.windows_on(area);
  if (readers < 2) return nullptr;
  if (auto kept = Take(source.id, area.origin())) return kept;
  Damage damage;
  auto pixels = std::make_shared<const Rgb>(DecodeReduced(source.slide, 0, source.factor, area, &damage));
  if (!damage.empty()) return nullptr;
  // Another thread may have done the same meanwhile.
  if (!Take(source.id, area.origin())) Keep({area.origin(), source.id, pixels, readers - 1});
  return pixels;
}

std::shared_ptr<const Rgb> Seams::Take(const std::string& id, Point origin) {
  const std::lock_guard lock(mutex_);
  const auto block =
      std::ranges::find_if(blocks_, [&](const Block& one) { return one.origin == origin && one.id == id; });
  if (block == blocks_.end()) return nullptr;
  std::shared_ptr<const Rgb> pixels = block->pixels;
  if (--block->readers_left == 0) {
    held_ -= BytesIn(*pixels);
    blocks_.erase(block);
  }
  return pixels;
}

void Seams::Keep(Block block) {
  const std::lock_guard lock(mutex_);
  held_ += BytesIn(*block.pixels);
  blocks_.push_back(std::move(block));
  for (; held_ > most_bytes_; blocks_.pop_front()) held_ -= BytesIn(*blocks_.front().pixels);
}

}  // namespace slidemill
