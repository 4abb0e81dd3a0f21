#include "kernels/gpu/reading.h"

#include <cmath>
#include <numeric>

#include "kernels/cpu/area_means.h"

namespace slidemill::gpu {
namespace {

// While it is decoded, a pixel takes 12 bytes of the device's memory.
constexpr int64_t kMostSourcePixels = 100'000'000;

// libjpeg has checked that the counts make a prefix code.
HuffmanTable MakeTable(const JpegCoding::Huffman& huffman) {
  HuffmanTable table{};
  std::ranges::copy(huffman.symbols, table.symbols);
  for (int length = 1, code = 0, place = 0; length <= 16; ++length, code *= 2) {
    table.offsets[length] = place - code;
    for (int i = 0; i < huffman.counts[length]; ++i, ++code, ++place) {
      if (const int spare = kHuffmanFastBits - length; spare >= 0)
        std::fill_n(table.fast + (code << spare), 1 << spare, 256 * length + huffman.symbols[place]);
    }
    table.limits[length] = code << (16 - length);
  }
  return table;
}

std::vector<Scan> ScansOf(const JpegTiles& tiles) {
  std::vector<Scan> scans;
  int at = 0;
  for (const uint32_t length : tiles.lengths) {
    const int begin = at + static_cast<int>(tiles.coding.header_bytes);
    at += static_cast<int>(length);
    scans.push_back(length > 0 ? Scan{begin, at} : Scan{});
  }
  return scans;
}

Buffer UploadFirsts(Stream& stream, const cpu::AreaWeights& weights) {
  std::vector<int> firsts = weights.firsts;
  for (int& first : firsts) first -= weights.source_begin();
  return stream.Upload(firsts);
}

void RequireRoomFor(Size source) {
  if (source.Area() > kMostSourcePixels) throw DeviceDeclines("the tile is made from too many pixels");
}

}  // namespace

Image DecodeJpegTiles(Stream& stream, const JpegTiles& tiles, const Rect& area) {
  const auto& [size, subsampling, is_ycbcr, components, header_bytes] = tiles.coding;
  RequireRoomFor({size.width * tiles.cells.width(), size.height * tiles.cells.height()});
  const size_t length = std::accumulate(tiles.lengths.begin(), tiles.lengths.end(), size_t{0});
  const Buffer bytes = stream.Upload(length, [&](std::byte* to) {
    if (!tiles.read({reinterpret_cast<char*>(to), length})) throw DeviceDeclines("the JPEG tiles' headers differ");
  });
  std::vector<HuffmanTable> tables;
  std::vector<int> quantizers;
  for (const JpegCoding::Component& component : components) {
    tables.insert(tables.end(), {MakeTable(component.dc), MakeTable(component.ac)});
    quantizers.insert(quantizers.end(), component.quantizers.begin(), component.quantizers.end());
  }

  const JpegShape shape{size.width,           size.height,       tiles.cells.width(),
                        tiles.cells.height(), subsampling.width, subsampling.height};
  const int count = shape.columns * shape.rows;
  const auto blocks = static_cast<int>(count * size.Area() / 64 / subsampling.Area() * (subsampling.Area() + 2));
  const Buffer scans = stream.Upload(ScansOf(tiles));
  const Buffer declined = stream.Filled(sizeof(int), 0);
  const Buffer samples = stream.Allocate(size_t{64} * blocks);
  {
    const Buffer coefficients = stream.Filled(64 * sizeof(int16_t) * blocks, 0);
    stream.Launch("DecodeScans", GroupEach(CeilDiv<int>(count, kScansPerGroup), kScansPerGroup), bytes, scans, shape,
                  stream.Upload(tables), coefficients, declined);
    stream.Launch("InvertBlocks", ItemEach(blocks), coefficients, blocks, shape, stream.Upload(quantizers), samples,
                  declined);
  }
  Image rgb = NewImage(stream, area.size(), 1, 3);
  const auto [red, green, blue] = tiles.background;
  stream.Launch("ColorTiles", ItemPerPixel({area.width(), CeilDiv<int>(area.height(), kJpegRowsPerItem)}), samples,
                scans, shape, static_cast<int>(is_ycbcr), red | green << 8 | blue << 16,
                area.Moved({-tiles.cells.x0 * size.width, -tiles.cells.y0 * size.height}), rgb.data);
  if (stream.Download<int>(declined, 1)[0] != 0) throw DeviceDeclines("a JPEG tile is irregular");
  return rgb;
}

Image Resample(Stream& stream, Size level0, double factor, const Rect& area,
               const std::function<Image(const Rect&)>& read) {
  if (factor == 1) return read(area);
  const auto read_source = [&](const Rect& source) {
    RequireRoomFor({source.width(), std::max(source.height(), area.height())});
    return read(source);
  };
  if (factor == std::floor(factor)) {
    const auto whole = static_cast<int>(factor);
    const Image source = read_source(area.Scaled(whole).Intersection(Rect::Of(level0)));
    Image out = NewImage(stream, area.size(), 1, 3);
    stream.Launch("MeanOfBlocks", ItemPerPixel(out.size, 3), source.data, source.width(), source.height(), whole,
                  out.data, out.width());
    return out;
  }
  using Weights = cpu::AreaWeights;
  const Weights across(factor, area.x0, area.x1, level0.width);
  const Weights down(factor, area.y0, area.y1, level0.height);
  const Image source =
      read_source({across.source_begin(), down.source_begin(), across.source_end(), down.source_end()});
  const Image sums = NewImage(stream, {source.width(), area.height()}, sizeof(int16_t), 3);
  stream.Launch("WeighDown", ItemPerPixel(sums.size), source.data, source.width(), source.height(),
                UploadFirsts(stream, down), stream.Upload(down.weights), down.taps,
                Weights::kBits - Weights::kFractionBits, sums.data);
  Image out = NewImage(stream, area.size(), 1, 3);
  stream.Launch("WeighAcross", ItemPerPixel(out.size), sums.data, sums.width(), UploadFirsts(stream, across),
                stream.Upload(across.weights), across.taps, Weights::kBits + Weights::kFractionBits, out.data,
                out.width());
  return out;
}

}  // namespace slidemill::gpu
