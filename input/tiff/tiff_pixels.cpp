#include "input/tiff/tiff_pixels.h"

#include "core/error.h"
#include "input/chunked_slide.h"
#include "input/jpeg.h"
#include "input/jpeg2000.h"
#include "kernels/cpu/resample.h"

namespace slidemill {
namespace {

constexpr std::array<int, 3> kInOrder{0, 1, 2};
constexpr int64_t kLargestDecodedChunk = 512 << 20;  // in bytes

// Grey, red-green-blue and palette samples are unpacked here. Other colour spaces are left to libtiff, whose
// own conversion knows fewer bit depths and layouts.
bool HasPlainSamples(const TiffDirectory& tags) {
  return tags.photometric <= PHOTOMETRIC_PALETTE && tags.compression != COMPRESSION_OJPEG;
}

int ColorSamples(const TiffDirectory& tags) { return tags.photometric == PHOTOMETRIC_RGB ? 3 : 1; }

enum class Alpha { kNone, kStraight, kPremultiplied };

// A sample that is not called alpha is padding.
Alpha AlphaOf(const TiffDirectory& tags) {
  if (tags.samples != ColorSamples(tags) + 1 || tags.extra_samples.empty()) return Alpha::kNone;
  if (tags.extra_samples.back() == EXTRASAMPLE_UNASSALPHA) return Alpha::kStraight;
  return tags.extra_samples.back() == EXTRASAMPLE_ASSOCALPHA ? Alpha::kPremultiplied : Alpha::kNone;
}

// Whether each chunk is one JPEG stream of grey or colour, which we decode without libtiff.
bool IsPlainJpeg(const TiffDirectory& tags) {
  const bool is_color =
      tags.samples == 3 && (tags.photometric == PHOTOMETRIC_RGB || tags.photometric == PHOTOMETRIC_YCBCR);
  const bool is_gray = tags.samples == 1 && tags.photometric == PHOTOMETRIC_MINISBLACK;
  return tags.compression == COMPRESSION_JPEG && tags.bits == 8 && tags.Planes() == 1 && (is_color || is_gray);
}

// Aperio's number for YCbCr is 33003, and libvips's is 33004, both under the tag for RGB. Bio-Formats uses both for
// RGB.
bool Jpeg2000HoldsYCbCr(const TiffDirectory& tags, std::string_view format) {
  if (tags.compression == 33004 && tags.is_like_libvips) return tags.samples == 3;
  return format == "aperio" ? tags.compression == 33003 : tags.photometric == PHOTOMETRIC_YCBCR;
}

bool IsPlanarJpeg(const TiffDirectory& tags) {
  return tags.compression == COMPRESSION_JPEG && tags.bits == 8 && tags.Planes() == 3;
}

void CheckPixelFormat(const TiffDirectory& tags) {
  if (tags.photometric == PHOTOMETRIC_LOGL || tags.photometric == PHOTOMETRIC_LOGLUV) {
    throw SlideError("LogLuv pixels are not supported; save the image as 8-bit RGB");
  }
  if (tags.sample_format != SAMPLEFORMAT_UINT && tags.sample_format != SAMPLEFORMAT_INT &&
      tags.sample_format != SAMPLEFORMAT_VOID) {
    throw SlideError("floating-point pixels are not supported; save the image with 8 or 16 bits");
  }
  if (tags.bits < 1 || tags.bits > 16) {
    throw SlideError("{}-bit samples are not supported; save the image with 8 or 16 bits", tags.bits);
  }
  if (TIFFIsCODECConfigured(tags.compression) == 0 && !(tags.IsJpeg2000() && HasPlainSamples(tags))) {
    throw SlideError("the compression ({}) is not supported in this kind of TIFF; save it with JPEG, LZW or Deflate",
                     tags.CodecName());
  }
  const bool is_padded = tags.photometric == PHOTOMETRIC_RGB && tags.samples == 4;
  if (HasPlainSamples(tags) && tags.samples != ColorSamples(tags) && AlphaOf(tags) == Alpha::kNone && !is_padded) {
    throw SlideError(
        "an image of {} channels, as in fluorescence, is not supported by a pipeline for colours; use "
        "cells-fluorescence or measure-channels",
        tags.samples);
  }
  if (tags.photometric == PHOTOMETRIC_PALETTE && tags.palette.empty()) {
    throw SlideError("the image's palette is missing");
  }
  if (static_cast<double>(tags.chunk.Area()) * tags.samples * tags.bits / 8 > kLargestDecodedChunk) {
    throw SlideError("one tile or strip decodes to more than the limit of {} MiB; save the image as a tiled TIFF",
                     kLargestDecodedChunk >> 20);
  }
}

// Old writers filled the palette with 8-bit values.
std::vector<Color> EightBitPalette(const TiffDirectory& tags) {
  const bool is_wide =
      std::ranges::any_of(tags.palette, [](const auto& entry) { return std::ranges::max(entry) > 255; });
  std::vector<Color> colors(tags.palette.size());
  for (size_t i = 0; i < colors.size(); ++i) {
    for (int c = 0; c < 3; ++c) {
      colors[i][c] = static_cast<uint8_t>(is_wide ? (tags.palette[i][c] + 128) / 257 : tags.palette[i][c]);
    }
  }
  return colors;
}

void ConvertWithLibtiff(TiffFile& file, const Rect& area, Rgb& out) {
  TIFFRGBAImage image{};
  std::array<char, 1024> reason{};
  std::vector<uint32_t> abgr(area.size().Area());
  if (TIFFRGBAImageBegin(&image, file.get(), 1, reason.data()) == 0) throw SlideError("{}", reason.data());
  image.req_orientation = image.orientation;  // as stored
  image.col_offset = area.x0;
  image.row_offset = area.y0;
  const bool succeeded = TIFFRGBAImageGet(&image, abgr.data(), area.width(), area.height()) != 0;
  TIFFRGBAImageEnd(&image);
  file.Check(succeeded);
  const uint32_t* pixel = abgr.data();
  for (int y = 0; y < area.height(); ++y) {
    for (int x = 0; x < area.width(); ++x, ++pixel) {
      for (int c = 0; c < 3; ++c) {
        out.channels[c](x, y) = OverBackground(*pixel >> 8 * c & 0xff, *pixel >> 24, true, 255);
      }
    }
  }
}

}  // namespace

// The decoded bytes of one chunk, with its planes one after the other.
class TiffPixels::Samples {
 public:
  // As libtiff gives them.
  Samples(TiffFile& file, const TiffDirectory& tags, int index, int rows)
      : Samples(tags, tags.Planes(), tags.bits, tags.tiled ? tags.chunk.height : rows) {
    const auto read = tags.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    for (int plane = 0; plane < tags.Planes(); ++plane) {
      const int number = index + plane * Grid{tags.size, tags.chunk}.count();
      file.Check(read(file.get(), number, Row(0, plane), plane_bytes_) == plane_bytes_);
    }
  }

  Samples(const std::vector<Gray16>& planes, const TiffDirectory& tags)
      : Samples(tags, tags.samples, tags.bits <= 8 ? 8 : 16, planes[0].height()) {
    for (int plane = 0; plane < tags.samples; ++plane) {
      for (int y = 0; y < planes[plane].height(); ++y) {
        const std::span from(planes[plane].Row(y), planes[plane].width());
        if (stored_bits_ == 8) std::ranges::copy(from, Row(y, plane));
        if (stored_bits_ == 16) std::ranges::copy(from, reinterpret_cast<uint16_t*>(Row(y, plane)));
      }
    }
  }

  unsigned Stored(int x, int y, int sample) const {
    const bool planar = per_pixel_ == 1;
    const uint8_t* row = Row(y, planar ? sample : 0);
    const ptrdiff_t index = ptrdiff_t{x} * per_pixel_ + (planar ? 0 : sample);
    if (stored_bits_ == 8) return row[index] & LargestOf(tags_.bits);
    // libtiff has put these in our byte order.
    if (stored_bits_ == 16) return reinterpret_cast<const uint16_t*>(row)[index] & LargestOf(tags_.bits);
    const ptrdiff_t bit = index * tags_.bits;
    const unsigned window = row[bit / 8] << 16 | row[bit / 8 + 1] << 8 | row[bit / 8 + 2];
    return window >> (24 - tags_.bits - bit % 8) & LargestOf(tags_.bits);
  }

  // The whole range of so many bits becomes 0 to 255.
  void Unpack(int bits, Size size, Rgb& out) const {
    const bool is_rgb8 = tags_.photometric == PHOTOMETRIC_RGB && tags_.bits == 8 && tags_.samples == 3 &&
                         tags_.sample_format != SAMPLEFORMAT_INT;
    const std::vector<Color> palette = EightBitPalette(tags_);
    const Alpha alpha = AlphaOf(tags_);
    for (int y = 0; y < size.height; ++y) {
      if (is_rgb8) {
        CopyRow(y, size.width, out);
        continue;
      }
      for (int x = 0; x < size.width; ++x) {
        Color color = palette.empty() ? ColorAt(x, y, bits) : palette[Stored(x, y, 0)];
        if (alpha != Alpha::kNone) {
          const unsigned opacity = Scaled(x, y, tags_.samples - 1, bits);
          for (uint8_t& value : color) value = OverBackground(value, opacity, alpha == Alpha::kPremultiplied, 255);
        }
        out.Set(x, y, color);
      }
    }
  }

 private:
  Samples(const TiffDirectory& tags, int planes, int stored_bits, int rows)
      : tags_(tags),
        stored_bits_(stored_bits),
        per_pixel_(tags.samples / planes),
        row_bytes_(CeilDiv<ptrdiff_t>(ptrdiff_t{tags.chunk.width} * per_pixel_ * stored_bits, 8)),
        plane_bytes_(row_bytes_ * rows),
        bytes_(BufferPool::Shared().Take(plane_bytes_ * planes + ptrdiff_t{3} * Gray8::kSlack)) {}

  static unsigned LargestOf(int bits) { return (1U << bits) - 1; }

  uint8_t* Row(int y, int plane) const {
    return reinterpret_cast<uint8_t*>(bytes_.get()) + plane * plane_bytes_ + y * row_bytes_;
  }

  void CopyRow(int y, int width, Rgb& out) const {
    if (per_pixel_ == 3) return cpu::Deinterleave(Row(y, 0), out, y);
    for (int c = 0; c < 3; ++c) std::copy_n(Row(y, c), width, out.channels[c].Row(y));
  }

  uint8_t Scaled(int x, int y, int sample, int bits) const {
    const unsigned sign = tags_.sample_format == SAMPLEFORMAT_INT ? 1U << (tags_.bits - 1) : 0;
    const unsigned largest = LargestOf(bits);
    return static_cast<uint8_t>((std::min(Stored(x, y, sample) ^ sign, largest) * 255 + largest / 2) / largest);
  }

  Color ColorAt(int x, int y, int bits) const {
    if (tags_.photometric == PHOTOMETRIC_RGB)
      return {Scaled(x, y, 0, bits), Scaled(x, y, 1, bits), Scaled(x, y, 2, bits)};
    const auto gray =
        static_cast<uint8_t>(Scaled(x, y, 0, bits) ^ (tags_.photometric == PHOTOMETRIC_MINISWHITE ? 255 : 0));
    return {gray, gray, gray};
  }

  const TiffDirectory& tags_;
  int stored_bits_;
  int per_pixel_;
  ptrdiff_t row_bytes_;
  ptrdiff_t plane_bytes_;
  std::shared_ptr<std::byte> bytes_;
};

TiffPixels::TiffPixels(const InputFile& file, TiffFile& tiff, TiffDirectory tags, const TiffMetadata& metadata)
    : file_(file),
      tags_(std::move(tags)),
      significant_bits_(metadata.significant_bits > 0 ? std::min<int>(metadata.significant_bits, tags_.bits)
                                                      : tags_.bits),
      rgb_places_(tags_.samples == 3 ? metadata.rgb_places.value_or(kInOrder) : kInOrder),
      handles_([&file, offset = tags_.offset] { return std::make_unique<TiffFile>(file.path(), offset); }) {
  const bool is_tagged_ycbcr = tags_.photometric == PHOTOMETRIC_YCBCR;
  // Bio-Formats tags planes of red, green and blue as YCbCr.
  const bool is_mistagged =
      is_tagged_ycbcr && IsPlanarJpeg(tags_) && (metadata.format == "ome-tiff" || !tags_.has_reference_levels);
  is_ycbcr_ = tags_.IsJpeg2000() && Jpeg2000HoldsYCbCr(tags_, metadata.format);
  const bool has_named_colors =
      metadata.rgb_places && tags_.samples == 3 && tags_.photometric == PHOTOMETRIC_MINISBLACK;
  if (is_mistagged || has_named_colors || (is_tagged_ycbcr && tags_.IsJpeg2000())) tags_.photometric = PHOTOMETRIC_RGB;
  CheckPixelFormat(tags_);
  tiff.GoTo(tags_.offset);
  extents_ = tiff.Extents();
  if (std::ssize(extents_) != int64_t{grid().count()} * tags_.Planes()) {
    throw SlideError("a volume, or z-stack, is not supported; export one plane");
  }
}

const TiffPixels::CommonJpeg* TiffPixels::CommonJpegOf(std::string_view stream) const {
  std::call_once(first_jpeg_, [&] {
    const auto coding = ReadJpegCoding({stream, tags_.jpeg_tables, tags_.photometric == PHOTOMETRIC_RGB});
    if (coding && coding->size == tags_.chunk)
      common_jpeg_ = CommonJpeg{std::string(stream.substr(0, coding->header_bytes)), cpu::JpegDecoder(*coding)};
  });
  return common_jpeg_ && stream.starts_with(common_jpeg_->header) ? &*common_jpeg_ : nullptr;
}

void TiffPixels::DecodePlainJpeg(const Rect& area, Rgb& out) const {
  const std::string stream = StreamOf(area, 0);
  const CommonJpeg* common = CommonJpegOf(stream);
  if (common == nullptr || !common->decoder.Decode(stream, out))
    DecodeJpeg({stream, tags_.jpeg_tables, tags_.photometric == PHOTOMETRIC_RGB}, area.size(), out);
}

void TiffPixels::Decode(const Rect& area, Rgb& out) const {
  if (IsPlainJpeg(tags_)) {
    DecodePlainJpeg(area, out);
  } else if (IsPlanarJpeg(tags_) && tags_.photometric == PHOTOMETRIC_RGB) {
    for (int c = 0; c < 3; ++c) DecodeGrayJpeg({StreamOf(area, c), tags_.jpeg_tables}, area.size(), out.channels[c]);
  } else if (HasPlainSamples(tags_)) {
    ReadSamples(area).Unpack(significant_bits_, area.size(), out);
  } else if (tags_.compression == COMPRESSION_OJPEG) {
    TiffFile tiff(file_.path(),
                  tags_.offset);  // A handle gives wrong pixels once it has to go back to an earlier strip.
    ConvertWithLibtiff(tiff, area, out);
  } else {
    handles_.With([&](TiffFile& tiff) { ConvertWithLibtiff(tiff, area, out); });
  }
  std::array<Gray8, 3>& planes = out.channels;
  planes = {std::move(planes[rgb_places_[0]]), std::move(planes[rgb_places_[1]]), std::move(planes[rgb_places_[2]])};
}

std::optional<JpegTiles> TiffPixels::JpegTilesUnder(const Rect& area, Color background) const {
  if (!IsPlainJpeg(tags_) || !tags_.tiled || rgb_places_ != kInOrder) return std::nullopt;
  JpegTiles tiles{.cells = grid().CellsUnder(area), .background = background};
  std::vector<Extent> stored;
  for (int row = tiles.cells.y0; row < tiles.cells.y1; ++row) {
    for (const Extent& extent :
         std::span(extents_).subspan(row * grid().columns() + tiles.cells.x0, tiles.cells.width())) {
      if (std::cmp_greater(extent.bytes, 4 * tags_.chunk.Area() + 4096)) return std::nullopt;
      tiles.lengths.push_back(static_cast<uint32_t>(extent.bytes));
      if (extent.bytes > 0) stored.push_back(extent);
    }
  }
  if (stored.empty()) return std::nullopt;
  const CommonJpeg* common = CommonJpegOf(file_.ReadAt(stored[0].offset, stored[0].bytes));
  if (common == nullptr) return std::nullopt;
  tiles.coding = common->decoder.coding;
  tiles.read = [this, stored, common](std::span<char> bytes) {
    for (const auto& [offset, length] : stored) {
      const std::string_view stream(bytes.data(), file_.ReadAt(offset, bytes.first(length)));
      if (stream.size() < length || !stream.starts_with(common->header)) return false;
      bytes = bytes.subspan(length);
    }
    return true;
  };
  return tiles;
}

unsigned TiffPixels::LargestSample() const {
  constexpr int kPixelsWanted = 1 << 20;
  if (!HasPlainSamples(tags_)) return 0;
  std::vector<int> filled;
  for (int chunk = 0; chunk < grid().count(); ++chunk) {
    if (extents_[chunk].bytes > 0) filled.push_back(chunk);
  }
  const size_t count = std::min<size_t>(filled.size(), CeilDiv<int64_t>(kPixelsWanted, tags_.chunk.Area()));
  unsigned largest = 0;
  for (size_t i = 0; i < count; ++i) {
    const Rect area = grid().Cell(filled[(2 * i + 1) * filled.size() / (2 * count)]);
    try {
      const Samples samples = ReadSamples(area);
      for (int y = 0; y < area.height(); ++y) {
        for (int x = 0; x < area.width(); ++x) {
          for (int c = 0; c < ColorSamples(tags_); ++c) largest = std::max(largest, samples.Stored(x, y, c));
        }
      }
    } catch (const ReadError&) {
      throw;
    } catch (const SlideError&) {
      continue;  // whoever needs its pixels will tell of the damage
    }
  }
  return largest;
}

int TiffPixels::IndexOf(const Rect& area) const {
  return area.y0 / tags_.chunk.height * grid().columns() + area.x0 / tags_.chunk.width;
}

std::string TiffPixels::StreamOf(const Rect& area, int plane) const {
  const Extent extent = extents_[IndexOf(area) + size_t{1} * plane * grid().count()];
  const uint64_t most = 16 * tags_.chunk.Area() + (1 << 20);  // more than any encoder makes of it
  std::string bytes = file_.ReadAt(extent.offset, std::min(extent.bytes, most));
  if (bytes.size() < std::min(extent.bytes, most)) throw SlideError("the file is truncated");
  return bytes;
}

TiffPixels::Samples TiffPixels::ReadSamples(const Rect& area) const {
  if (!tags_.IsJpeg2000()) {
    std::optional<Samples> samples;
    handles_.With([&](TiffFile& tiff) { samples.emplace(tiff, tags_, IndexOf(area), area.height()); });
    return *samples;
  }
  std::vector<Gray16> planes;
  for (int plane = 0; plane < tags_.Planes(); ++plane) {
    const std::string bytes = StreamOf(area, plane);
    const Jpeg2000Stream stream{bytes, tags_.chunk, tags_.samples / tags_.Planes(), RoundUp<int>(tags_.bits, 8),
                                is_ycbcr_};
    std::ranges::move(DecodeJpeg2000(stream, area.size()), std::back_inserter(planes));
  }
  return {planes, tags_};
}

}  // namespace slidemill
