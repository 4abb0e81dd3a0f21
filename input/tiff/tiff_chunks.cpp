#include "input/tiff/tiff_chunks.h"

#include "core/error.h"
#include "input/jpeg2000.h"

namespace slidemill {

TiffSamples::TiffSamples(Size size, int planes, int samples_per_pixel, int stored_bits)
    : bits(stored_bits),
      per_pixel(samples_per_pixel),
      row_bytes(CeilDiv<ptrdiff_t>(ptrdiff_t{size.width} * per_pixel * bits, 8)),
      plane_bytes(row_bytes * size.height),
      bytes_(BufferPool::Shared().Take(plane_bytes * planes + ptrdiff_t{3} * Gray8::kSlack)) {}

void TiffChunks::WithHandle(const std::function<void(TiffFile&)>& use) const {
  file_.handles.With([&](TiffFile& tiff) {
    tiff.GoTo(tags_.offset);
    use(tiff);
  });
}

const std::vector<Extent>& TiffChunks::Extents() const {
  const std::lock_guard lock(listing_);
  if (extents_.empty()) WithHandle([this](TiffFile& tiff) { extents_ = tiff.Extents(); });
  if (std::ssize(extents_) != int64_t{grid().columns()} * grid().rows() * tags_.Planes())
    throw SlideError("a volume, or z-stack, is not supported; export one plane");
  return extents_;
}

bool TiffChunks::HasSoundList() const {
  try {
    return !Extents().empty();
  } catch (const ReadError&) {
    throw;
  } catch (const SlideError&) {
    return false;
  }
}

uint32_t TiffChunks::NumberOf(const Rect& chunk, int plane) const {
  return static_cast<uint32_t>(plane) * grid().count() + chunk.y0 / tags_.chunk.height * grid().columns() +
         chunk.x0 / tags_.chunk.width;
}

std::vector<Rect> TiffChunks::EmptyChunks(int plane) const {
  const std::span extents = std::span(Extents()).subspan(NumberOf({}, plane), grid().count());
  std::vector<Rect> cells;
  for (int cell = 0; cell < grid().count(); ++cell) {
    if (extents[cell].bytes == 0) cells.push_back(grid().Cell(cell));
  }
  return cells;
}

std::string TiffChunks::DescribeTruncation() const {
  const uint64_t size = file_.input.size();
  const auto missing = std::ranges::count_if(Extents(), [size](const Extent& extent) {
    return extent.bytes > 0 && (extent.offset > size || extent.bytes > size - extent.offset);
  });
  if (missing == 0) return {};
  return fmt::format("the file is truncated: {} of its {} tiles lie beyond its {} bytes", missing, Extents().size(),
                     size);
}

// Chunks that follow each other in the file are asked for together, up to a limit that leaves the cache alone.
void TiffChunks::Expect(const Rect& area, int plane) const {
  constexpr uint64_t kLargestGap = 16;
  uint64_t allowance = 256 << 20;
  Extent wanted;
  const auto ask = [&] {
    if (wanted.bytes > 0 && wanted.bytes <= allowance) file_.input.Expect(wanted.offset, wanted.bytes);
    allowance -= std::min(allowance, wanted.bytes);
  };
  const Rect cells = grid().CellsUnder(area);
  for (int row = cells.y0; row < cells.y1; ++row) {
    for (const Extent& next :
         std::span(Extents()).subspan(NumberOf(grid().Cell(cells.x0, row), plane), cells.width())) {
      if (next.offset - wanted.offset - wanted.bytes > kLargestGap) {
        ask();
        wanted.offset = next.offset;
      }
      wanted.bytes = next.offset + next.bytes - wanted.offset;
    }
  }
  ask();
}

std::string TiffChunks::Stream(const Rect& chunk, int plane) const {
  const Extent extent = ExtentOf(chunk, plane);
  // The limit is more bytes than any encoder makes of one chunk.
  const uint64_t most = tags_.chunk.Area() * std::max(16, 4 * tags_.samples) + (1 << 20);
  std::string bytes = file_.input.ReadAt(extent.offset, std::min(extent.bytes, most));
  if (bytes.size() < std::min(extent.bytes, most)) throw SlideError("the file is truncated");
  return bytes;
}

TiffSamples TiffChunks::Decode(const Rect& chunk, int first_plane, int planes, bool is_ycbcr) const {
  const int per_plane = tags_.samples / tags_.Planes();
  if (!tags_.IsJpeg2000()) {
    TiffSamples samples({tags_.chunk.width, tags_.tiled ? tags_.chunk.height : chunk.height()}, planes, per_plane,
                        tags_.bits);
    const auto read = tags_.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    WithHandle([&](TiffFile& tiff) {
      for (int i = 0; i < planes; ++i)
        tiff.Check(read(tiff.get(), NumberOf(chunk, first_plane + i), samples.Row(0, i), samples.plane_bytes) ==
                   samples.plane_bytes);
    });
    return samples;
  }
  TiffSamples samples({tags_.chunk.width, chunk.height()}, planes * per_plane, 1, RoundUp<int>(tags_.bits, 8));
  for (int plane = first_plane, sample = 0; plane < first_plane + planes; ++plane) {
    const std::string bytes = Stream(chunk, plane);
    for (const Gray16& one : DecodeJpeg2000({bytes, tags_.chunk, per_plane, samples.bits, is_ycbcr}, chunk.size())) {
      for (int y = 0; y < chunk.height(); ++y) {
        const std::span from(one.Row(y), chunk.width());
        if (samples.bits == 8) std::ranges::copy(from, samples.Row(y, sample));
        if (samples.bits == 16) std::ranges::copy(from, reinterpret_cast<uint16_t*>(samples.Row(y, sample)));
      }
      ++sample;
    }
  }
  return samples;
}

}  // namespace slidemill
