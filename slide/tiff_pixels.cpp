#include "slide/tiff_pixels.h"

#include "core/error.h"
#include "kernels/cpu/resample.h"
#include "slide/chunked_slide.h"

namespace slidemill {
namespace {

constexpr int64_t kLargestDecodedChunk = 512 << 20;  // in bytes

// Grey, red-green-blue and palette samples are unpacked here. Other colour spaces are left to libtiff, whose
// own conversion knows fewer bit depths and layouts.
bool HasPlainSamples(const TiffDirectory& tags) {
  return tags.photometric <= PHOTOMETRIC_PALETTE && tags.compression != COMPRESSION_OJPEG;
}

int ColorSamples(const TiffDirectory& tags) { return tags.photometric == PHOTOMETRIC_RGB ? 3 : 1; }

enum class Alpha { kNone, kStraight, kPremultiplied };

// Like libtiff, we take a fourth sample that is not declared as anything for alpha.
Alpha AlphaOf(const TiffDirectory& tags) {
  if (tags.samples != ColorSamples(tags) + 1) return Alpha::kNone;
  const int declared = tags.extra_samples.empty() ? EXTRASAMPLE_UNSPECIFIED : tags.extra_samples.back();
  if (declared == EXTRASAMPLE_UNASSALPHA) return Alpha::kStraight;
  return declared == EXTRASAMPLE_ASSOCALPHA || tags.samples == 4 ? Alpha::kPremultiplied : Alpha::kNone;
}

// The decoded bytes of one chunk, with its planes one after the other.
class Samples {
 public:
  Samples(TiffFile& file, const TiffDirectory& tags, int index, int rows)
      : tags_(tags),
        per_pixel_(tags.samples / tags.Planes()),
        row_bytes_(CeilDiv<ptrdiff_t>(ptrdiff_t{tags.chunk.width} * per_pixel_ * tags.bits, 8)),
        plane_bytes_(row_bytes_ * (tags.tiled ? tags.chunk.height : rows)),
        bytes_(BufferPool::Shared().Take(plane_bytes_ * tags.Planes() + ptrdiff_t{3} * Gray8::kSlack)) {
    const auto read = tags.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    for (int plane = 0; plane < tags.Planes(); ++plane) {
      const int number = index + plane * Grid{tags.size, tags.chunk}.count();
      file.Check(read(file.get(), number, bytes_.get() + plane * plane_bytes_, plane_bytes_) == plane_bytes_);
    }
  }

  const uint8_t* Row(int y, int plane = 0) const {
    return reinterpret_cast<const uint8_t*>(bytes_.get()) + plane * plane_bytes_ + y * row_bytes_;
  }

  unsigned Stored(int x, int y, int sample) const {
    const bool planar = per_pixel_ == 1;
    const uint8_t* row = Row(y, planar ? sample : 0);
    const ptrdiff_t index = ptrdiff_t{x} * per_pixel_ + (planar ? 0 : sample);
    if (tags_.bits == 8) return row[index];
    if (tags_.bits == 16) return reinterpret_cast<const uint16_t*>(row)[index];  // libtiff has put it in our byte order
    const ptrdiff_t bit = index * tags_.bits;
    const unsigned window = row[bit / 8] << 16 | row[bit / 8 + 1] << 8 | row[bit / 8 + 2];
    return window >> (24 - tags_.bits - bit % 8) & Largest();
  }

  // The whole range of the bit depth becomes 0 to 255.
  uint8_t Scaled(int x, int y, int sample) const {
    const unsigned sign = tags_.sample_format == SAMPLEFORMAT_INT ? 1U << (tags_.bits - 1) : 0;
    return static_cast<uint8_t>(((Stored(x, y, sample) ^ sign) * 255 + Largest() / 2) / Largest());
  }

 private:
  unsigned Largest() const { return (1U << tags_.bits) - 1; }

  const TiffDirectory& tags_;
  int per_pixel_;
  ptrdiff_t row_bytes_;
  ptrdiff_t plane_bytes_;
  std::shared_ptr<std::byte> bytes_;
};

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

Color ColorAt(const Samples& samples, const TiffDirectory& tags, const std::vector<Color>& palette, int x, int y) {
  if (tags.photometric == PHOTOMETRIC_RGB) {
    return {samples.Scaled(x, y, 0), samples.Scaled(x, y, 1), samples.Scaled(x, y, 2)};
  }
  if (tags.photometric == PHOTOMETRIC_PALETTE) return palette[samples.Stored(x, y, 0)];
  const auto gray =
      static_cast<uint8_t>(samples.Scaled(x, y, 0) ^ (tags.photometric == PHOTOMETRIC_MINISWHITE ? 255 : 0));
  return {gray, gray, gray};
}

void UnpackSamples(const Samples& samples, const TiffDirectory& tags, Size size, Rgb& out) {
  const bool is_rgb8 = tags.photometric == PHOTOMETRIC_RGB && tags.bits == 8 && tags.samples == 3 &&
                       tags.Planes() == 1 && tags.sample_format != SAMPLEFORMAT_INT;
  const std::vector<Color> palette = EightBitPalette(tags);
  const Alpha alpha = AlphaOf(tags);
  for (int y = 0; y < size.height; ++y) {
    if (is_rgb8) {
      cpu::Deinterleave(samples.Row(y), out, y);
      continue;
    }
    for (int x = 0; x < size.width; ++x) {
      Color color = ColorAt(samples, tags, palette, x, y);
      if (alpha != Alpha::kNone) {
        const unsigned opacity = samples.Scaled(x, y, tags.samples - 1);
        for (uint8_t& value : color) value = OverBackground(value, opacity, alpha == Alpha::kPremultiplied, 255);
      }
      out.Set(x, y, color);
    }
  }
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
  if (TIFFIsCODECConfigured(tags.compression) == 0) {
    throw SlideError("the compression ({}) is not supported in this kind of TIFF; save it with JPEG, LZW or Deflate",
                     tags.CodecName());
  }
  if (HasPlainSamples(tags) && tags.samples != ColorSamples(tags) && AlphaOf(tags) == Alpha::kNone) {
    throw SlideError("an image of {} channels, as in fluorescence, is not supported; export one channel, or RGB",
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

bool IsPlainJpeg(const TiffDirectory& tags) {
  const bool is_color =
      tags.samples == 3 && (tags.photometric == PHOTOMETRIC_RGB || tags.photometric == PHOTOMETRIC_YCBCR);
  const bool is_gray = tags.samples == 1 && tags.photometric == PHOTOMETRIC_MINISBLACK;
  return tags.compression == COMPRESSION_JPEG && tags.bits == 8 && tags.Planes() == 1 && (is_color || is_gray);
}

void DecodeTiffChunk(TiffFile& file, const TiffDirectory& tags, int index, const Rect& area, Rgb& out) {
  if (!HasPlainSamples(tags)) return ConvertWithLibtiff(file, area, out);
  UnpackSamples(Samples(file, tags, index, area.height()), tags, area.size(), out);
}

}  // namespace slidemill
