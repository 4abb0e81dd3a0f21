// Ordinary PNG and JPEG files, each of which is one chunk.
#include <libexif/exif-data.h>
#include <png.h>

#include <csetjmp>

#include "core/error.h"
#include "input/chunked_slide.h"
#include "input/formats.h"
#include "input/jpeg.h"
#include "input/labels/label_formats.h"

namespace slidemill {
namespace {

constexpr size_t kLargestFile = size_t{1} << 30;

std::string ReadWhole(const InputFile& file) {
  if (file.size() > kLargestFile) {
    throw SlideError("the file is larger than the limit of 1 GiB for PNG and JPEG; save it as a tiled TIFF");
  }
  return file.ReadAt(0, file.size());
}

// `bytes` are a JPEG file, or its EXIF segment alone.
std::string DescribeExifOrientation(std::string_view bytes) {
  const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()), exif_data_unref);
  const ExifEntry* entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return {};
  const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
  if (orientation < 2 || orientation > 8) return {};
  return fmt::format(
      "the image was read as it is stored, although its EXIF orientation ({}) makes most viewers turn it", orientation);
}

class JpegSlide final : public ChunkedSlide {
 public:
  explicit JpegSlide(InputFile file) : file_(std::move(file)) {
    info_.format = info_.codec = "jpeg";
    const std::string bytes = ReadWhole(file_);
    const JpegHeader header = ReadJpegHeader({bytes});
    info_.orientation_doubt = DescribeExifOrientation(bytes);
    AddLevel(header.size, header.size);
    info_.color_profile = IfForRgb(header.color_profile);
    if (header.dots_per_cm_x > 0 && header.dots_per_cm_y > 0) {
      info_.scale = {1e4 / header.dots_per_cm_x, 1e4 / header.dots_per_cm_y, "JPEG density"};
    }
  }

 private:
  void Decode(int /*level*/, const Rect& area, Rgb& out) const override {
    DecodeJpeg({ReadWhole(file_)}, area.size(), out);
  }

  InputFile file_;
};

// Takes the stored values as they are: libpng's simplified interface would apply gamma.
class PngReader {
 public:
  explicit PngReader(const InputFile& file)
      : bytes_(ReadWhole(file)),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, OnError, [](png_structp, png_const_charp) {})),
        header_(png_create_info_struct(png_)) {
    if (header_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, OnRead);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // ours have better messages
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &header_, nullptr); }

  Size ReadHeader() {
    Guarded([this] { png_read_info(png_, header_); });
    return {static_cast<int>(png_get_image_width(png_, header_)),
            static_cast<int>(png_get_image_height(png_, header_))};
  }

  std::optional<RecordedScale> Scale() const {
    const double across = png_get_x_pixels_per_meter(png_, header_);
    const double down = png_get_y_pixels_per_meter(png_, header_);
    if (across == 0 || down == 0) return std::nullopt;
    return RecordedScale{1e6 / across, 1e6 / down, "PNG pHYs"};
  }

  std::string ColorProfile() const {
    png_charp name = nullptr;
    png_bytep bytes = nullptr;
    png_uint_32 size = 0;
    int compression = 0;
    png_get_iCCP(png_, header_, &name, &compression, &bytes, &size);
    return IfForRgb({reinterpret_cast<const char*>(bytes), size});
  }

  // In the form of a JPEG's segment.
  std::string Exif() const {
    png_uint_32 size = 0;
    png_bytep bytes = nullptr;
    png_get_eXIf_1(png_, header_, &size, &bytes);
    return std::string("Exif\0\0", 6).append(bytes, bytes + size);
  }

  // After the header. Zero unless the samples have 16 bits and no alpha.
  unsigned LargestSample(Size size) {
    const int channels = png_get_channels(png_, header_);
    unsigned largest = 0;
    if (png_get_bit_depth(png_, header_) < 16 || channels % 2 == 0) return largest;
    const int row_bytes = 2 * channels * size.width;
    ReadRows({row_bytes, size.height}, [&](const uint8_t* row, int /*y*/) {
      for (int i = 0; i < row_bytes; i += 2) largest = std::max<unsigned>(largest, row[i] << 8 | row[i + 1]);
    });
    return largest;
  }

  // Samples of 16 bits may use only so many.
  void ReadPixels(int bits, Rgb& out) {
    const Size size = out.size();
    if (ReadHeader() != size) throw SlideError("the file has changed since it was opened");
    Guarded([&] {
      png_set_expand(png_);
      png_set_gray_to_rgb(png_);
    });
    if (bits < 16) {
      Guarded([&] { png_set_strip_alpha(png_); });
      return ReadRows({6 * size.width, size.height}, [&](const uint8_t* row, int y) { Narrow(row, bits, out, y); });
    }
    Guarded([&] {
      png_set_scale_16(png_);
      png_set_add_alpha(png_, 0xff, PNG_FILLER_AFTER);
    });
    ReadRows({4 * size.width, size.height}, [&](const uint8_t* row, int y) { Composite(row, out, y); });
  }

  // Of a palette, the indices. A run's label is the number in the file.
  Labels ReadLabels(MemoryLimit memory) {
    Labels labels{ReadHeader()};
    const Size size = labels.size;
    const bool interlaced = png_get_interlace_type(png_, header_) != PNG_INTERLACE_NONE;
    const int depth = png_get_bit_depth(png_, header_) == 16 ? 2 : 1;
    if (png_get_channels(png_, header_) != 1) {
      throw SlideError("labels need one channel, but this has {}", png_get_channels(png_, header_));
    }
    if (std::max(size.width, size.height) > Slide::kLargestSide || (interlaced && size.Area() > kMostLabelPixels)) {
      throw SlideError("{} x {} pixels are too many for such a PNG; save it as a tiled TIFF", size.width, size.height);
    }
    memory.Require(std::ssize(bytes_) + (interlaced ? depth * size.Area() : 0), "reading the labels");
    png_set_packing(png_);
    ReadRows({depth * size.width, size.height}, [&](const uint8_t* row, int y) {
      AppendRuns(
          y, 0, size.width, [=](int x) -> uint32_t { return depth == 1 ? row[x] : row[2 * x] << 8 | row[2 * x + 1]; },
          labels.runs);
      RequireRoomFor(labels.runs, memory);
    });
    return labels;
  }

 private:
  // Calls take(row, y) for each. `bytes` is the image's size with the width in bytes.
  template <class Take>
  void ReadRows(Size bytes, const Take& take) {
    const bool interlaced = png_get_interlace_type(png_, header_) != PNG_INTERLACE_NONE;
    Gray8 rows({bytes.width, interlaced ? bytes.height : 1});
    Guarded([&] {
      const int passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, header_);
      for (int pass = 1; pass <= passes; ++pass) {
        for (int y = 0; y < bytes.height; ++y) {
          uint8_t* row = rows.Row(interlaced ? y : 0);
          png_read_row(png_, row, nullptr);
          if (pass == passes) take(row, y);
        }
      }
    });
  }

  static void Narrow(const uint8_t* sample, int bits, Rgb& out, int y) {
    const int largest = (1 << bits) - 1;
    for (int i = 0; i < 3 * out.size().width; ++i, sample += 2)
      out.channels[i % 3](i / 3, y) =
          static_cast<uint8_t>(((sample[0] << 8 | sample[1]) * 255 + largest / 2) / largest);
  }

  static void Composite(const uint8_t* pixel, Rgb& out, int y) {
    for (int x = 0; x < out.size().width; ++x, pixel += 4) {
      for (int c = 0; c < 3; ++c) out.channels[c](x, y) = OverBackground(pixel[c], pixel[3], false, 255);
    }
  }

  [[noreturn]] static void OnError(png_structp png, png_const_charp message) {
    static_cast<PngReader*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  static void OnRead(png_structp png, png_bytep to, size_t count) {
    auto& reader = *static_cast<PngReader*>(png_get_io_ptr(png));
    if (reader.bytes_.copy(reinterpret_cast<char*>(to), count, reader.position_) < count) {
      png_error(png, "the file is truncated");
    }
    reader.position_ += count;
  }

  // libpng's errors jump out of `calls`, which so must own nothing.
  template <class Calls>
  void Guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) == 0) return calls();
    throw SlideError("bad PNG: {}", error_);
  }

  std::string bytes_;
  size_t position_ = 0;
  std::string error_;
  png_structp png_;
  png_infop header_;
};

class PngSlide final : public ChunkedSlide {
 public:
  explicit PngSlide(InputFile file) : file_(std::move(file)) {
    info_.format = "png";
    info_.codec = "deflate";
    PngReader reader(file_);
    const Size size = reader.ReadHeader();
    AddLevel(size, size);
    info_.scale = reader.Scale();
    info_.color_profile = reader.ColorProfile();
    info_.orientation_doubt = DescribeExifOrientation(reader.Exif());
    try {
      bits_ = BitsInUse(reader.LargestSample(size));
    } catch (const SlideError&) {
      return;  // whoever needs the pixels will tell of the damage
    }
  }

 private:
  void Decode(int /*level*/, const Rect& /*area*/, Rgb& out) const override { PngReader(file_).ReadPixels(bits_, out); }

  InputFile file_;
  int bits_ = 16;
};

}  // namespace

Labels ReadPngLabels(const InputFile& file, MemoryLimit memory) { return PngReader(file).ReadLabels(memory); }

std::unique_ptr<Slide> OpenJpeg(InputFile file) { return std::make_unique<JpegSlide>(std::move(file)); }
std::unique_ptr<Slide> OpenPng(InputFile file) { return std::make_unique<PngSlide>(std::move(file)); }

}  // namespace slidemill
