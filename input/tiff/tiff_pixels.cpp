#include "input/tiff/tiff_pixels.h"

#include "core/error.h"
#include "input/chunked_slide.h"
#include "input/jpeg.h"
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

// One chunk's samples, and what they mean.
class TiffPixels::Samples {
 public:
  Samples(TiffSamples decoded, const TiffDirectory& tags) : decoded_(std::move(decoded)), tags_(tags) {}

  unsigned Stored(int x, int y, int sample) const {
    const auto [row, index] = decoded_.Find(x, y, sample);
    if (decoded_.bits == 8) return row[index] & LargestOf(tags_.bits);
    if (decoded_.bits == 16) return reinterpret_cast<const uint16_t*>(row)[index] & LargestOf(tags_.bits);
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
  static unsigned LargestOf(int bits) { return (1U << bits) - 1; }

  void CopyRow(int y, int width, Rgb& out) const {
    if (decoded_.per_pixel == 3) return cpu::Deinterleave(decoded_.Row(y, 0), out, y);
    for (int c = 0; c < 3; ++c) std::copy_n(decoded_.Row(y, c), width, out.channels[c].Row(y));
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

  TiffSamples decoded_;
  const TiffDirectory& tags_;
};

TiffPixels::TiffPixels(const TiffSource& file, const TiffDirectory& tags, const TiffMetadata& metadata)
    : chunks_(file, tags),
      tags_(tags),
      significant_bits_(metadata.significant_bits > 0 ? std::min<int>(metadata.significant_bits, tags_.bits)
                                                      : tags_.bits),
      rgb_places_(tags_.samples == 3 ? metadata.rgb_places.value_or(kInOrder) : kInOrder) {
  const bool is_tagged_ycbcr = tags_.photometric == PHOTOMETRIC_YCBCR;
  // Bio-Formats tags planes of red, green and blue as YCbCr.
  const bool is_mistagged =
      is_tagged_ycbcr && IsPlanarJpeg(tags_) && (metadata.format == "ome-tiff" || !tags_.has_reference_levels);
  is_ycbcr_ = tags_.IsJpeg2000() && Jpeg2000HoldsYCbCr(tags_, metadata.format);
  const bool has_named_colors =
      metadata.rgb_places && tags_.samples == 3 && tags_.photometric == PHOTOMETRIC_MINISBLACK;
  if (is_mistagged || has_named_colors || (is_tagged_ycbcr && tags_.IsJpeg2000())) tags_.photometric = PHOTOMETRIC_RGB;
  CheckPixelFormat(tags_);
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
  const std::string stream = chunks_.Stream(area);
  const CommonJpeg* common = CommonJpegOf(stream);
  if (common == nullptr || !common->decoder.Decode(stream, out))
    DecodeJpeg({stream, tags_.jpeg_tables, tags_.photometric == PHOTOMETRIC_RGB}, area.size(), out);
}

void TiffPixels::Decode(const Rect& area, Rgb& out) const {
  if (IsPlainJpeg(tags_)) {
    DecodePlainJpeg(area, out);
  } else if (IsPlanarJpeg(tags_) && tags_.photometric == PHOTOMETRIC_RGB) {
    for (int c = 0; c < 3; ++c)
      DecodeGrayJpeg({chunks_.Stream(area, c), tags_.jpeg_tables}, area.size(), out.channels[c]);
  } else if (HasPlainSamples(tags_)) {
    ReadSamples(area).Unpack(significant_bits_, area.size(), out);
  } else if (tags_.compression == COMPRESSION_OJPEG) {
    // A handle gives wrong pixels once it has to go back to an earlier strip.
    TiffFile tiff(chunks_.file().input.path(), tags_.offset);
    ConvertWithLibtiff(tiff, area, out);
  } else {
    chunks_.WithHandle([&](TiffFile& tiff) { ConvertWithLibtiff(tiff, area, out); });
  }
  std::array<Gray8, 3>& planes = out.channels;
  planes = {std::move(planes[rgb_places_[0]]), std::move(planes[rgb_places_[1]]), std::move(planes[rgb_places_[2]])};
}

std::optional<JpegTiles> TiffPixels::JpegTilesUnder(const Rect& area, Color background) const {
  if (!IsPlainJpeg(tags_) || !tags_.tiled || rgb_places_ != kInOrder) return std::nullopt;
  JpegTiles tiles{.cells = chunks_.grid().CellsUnder(area), .background = background};
  std::vector<Extent> stored;
  for (int row = tiles.cells.y0; row < tiles.cells.y1; ++row) {
    for (const Extent& extent :
         std::span(chunks_.Extents()).subspan(row * chunks_.grid().columns() + tiles.cells.x0, tiles.cells.width())) {
      if (std::cmp_greater(extent.bytes, 4 * tags_.chunk.Area() + 4096)) return std::nullopt;
      tiles.lengths.push_back(static_cast<uint32_t>(extent.bytes));
      if (extent.bytes > 0) stored.push_back(extent);
    }
  }
  if (stored.empty()) return std::nullopt;
  const CommonJpeg* common = CommonJpegOf(chunks_.file().input.ReadAt(stored[0].offset, stored[0].bytes));
  if (common == nullptr) return std::nullopt;
  tiles.coding = common->decoder.coding;
  tiles.read = [this, stored, common](std::span<char> bytes) {
    for (const auto& [offset, length] : stored) {
      const std::string_view stream(bytes.data(), chunks_.file().input.ReadAt(offset, bytes.first(length)));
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
  for (int chunk = 0; chunk < chunks_.grid().count(); ++chunk) {
    if (chunks_.Extents()[chunk].bytes > 0) filled.push_back(chunk);
  }
  const size_t count = std::min<size_t>(filled.size(), CeilDiv<int64_t>(kPixelsWanted, tags_.chunk.Area()));
  unsigned largest = 0;
  for (size_t i = 0; i < count; ++i) {
    const Rect area = chunks_.grid().Cell(filled[(2 * i + 1) * filled.size() / (2 * count)]);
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

TiffPixels::Samples TiffPixels::ReadSamples(const Rect& area) const {
  return {chunks_.Decode(area, 0, tags_.Planes(), is_ycbcr_), tags_};
}

}  // namespace slidemill
