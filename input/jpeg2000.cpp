#include "input/jpeg2000.h"

#include <openjpeg.h>

#include <cmath>
#include <span>

#include "core/error.h"
#include "core/text.h"

namespace slidemill {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

class Decoder {
 public:
  explicit Decoder(std::string_view bytes)
      : bytes_(bytes),
        codec_(opj_create_decompress(bytes.starts_with("\xff\x4f") ? OPJ_CODEC_J2K : OPJ_CODEC_JP2), opj_destroy_codec),
        stream_(opj_stream_create(std::clamp<size_t>(bytes.size(), 1, OPJ_J2K_STREAM_CHUNK_SIZE), OPJ_TRUE),
                opj_stream_destroy) {
    if (!codec_ || !stream_) throw std::bad_alloc();
    opj_set_error_handler(codec_.get(), OnError, this);
    opj_stream_set_user_data(stream_.get(), this, nullptr);
    opj_stream_set_user_data_length(stream_.get(), bytes.size());
    opj_stream_set_read_function(stream_.get(), OnRead);
    opj_stream_set_skip_function(stream_.get(), OnSkip);
    opj_stream_set_seek_function(stream_.get(), OnSeek);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() = default;

  const opj_image_t& ReadHeader() {
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    parameters.flags |= OPJ_DPARAMETERS_IGNORE_PCLR_CMAP_CDEF_FLAG;  // a palette would change the number of components
    Check(opj_setup_decoder(codec_.get(), &parameters));
    opj_image_t* image = nullptr;
    const OPJ_BOOL succeeded = opj_read_header(stream_.get(), codec_.get(), &image);
    image_.reset(image);
    Check(succeeded);
    return *image_;
  }

  // Into the image that ReadHeader gave.
  void ReadSamples() { Check(opj_decode(codec_.get(), stream_.get(), image_.get())); }

 private:
  void Check(OPJ_BOOL succeeded) const {
    if (succeeded == OPJ_FALSE || !error_.empty()) throw SlideError("bad JPEG 2000: {}", Trim(error_));
  }

  static void OnError(const char* message, void* self) {
    std::string& error = static_cast<Decoder*>(self)->error_;
    if (error.empty()) error = message;
  }

  static OPJ_SIZE_T OnRead(void* to, OPJ_SIZE_T count, void* self) {
    auto& decoder = *static_cast<Decoder*>(self);
    if (decoder.position_ >= decoder.bytes_.size()) return static_cast<OPJ_SIZE_T>(-1);
    const size_t got = decoder.bytes_.copy(static_cast<char*>(to), count, decoder.position_);
    decoder.position_ += got;
    return got;
  }

  static OPJ_OFF_T OnSkip(OPJ_OFF_T count, void* self) {
    static_cast<Decoder*>(self)->position_ += count;
    return count;
  }

  static OPJ_BOOL OnSeek(OPJ_OFF_T position, void* self) {
    static_cast<Decoder*>(self)->position_ = position;
    return OPJ_TRUE;
  }

  std::string_view bytes_;
  size_t position_ = 0;
  std::string error_;
  Owned<opj_codec_t> codec_;
  Owned<opj_stream_t> stream_;
  Owned<opj_image_t> image_{nullptr, opj_image_destroy};
};

void CheckFits(const opj_image_t& image, const Jpeg2000Stream& stream, Size needed) {
  const int64_t width = int64_t{image.x1} - image.x0;
  const int64_t height = int64_t{image.y1} - image.y0;
  if (width < needed.width || height < needed.height || width > stream.largest.width ||
      height > stream.largest.height) {
    throw SlideError("it holds {} x {} pixels instead of {} x {}", width, height, stream.largest.width,
                     stream.largest.height);
  }
  const auto is_too_deep = [&](const opj_image_comp_t& one) { return std::cmp_greater(one.prec, stream.bits); };
  if (std::cmp_not_equal(image.numcomps, stream.components) ||
      std::ranges::any_of(std::span(image.comps, image.numcomps), is_too_deep)) {
    throw SlideError("it does not hold the {} sample(s) of {} bits that the tags call for", stream.components,
                     stream.bits);
  }
}

// A sample of a component at a lower resolution is repeated, as OpenSlide does.
Gray16 AtFullResolution(const opj_image_comp_t& component, Size size) {
  if (component.data == nullptr || component.w == 0 || component.h == 0) throw SlideError("a component is missing");
  Gray16 plane(size);
  for (int y = 0; y < size.height; ++y) {
    const OPJ_INT32* row = component.data + size_t{std::min(y / component.dy, component.h - 1)} * component.w;
    if (component.dx == 1 && std::cmp_greater_equal(component.w, size.width)) {
      std::copy_n(row, size.width, plane.Row(y));
      continue;
    }
    for (int x = 0; x < size.width; ++x) plane(x, y) = row[std::min(x / component.dx, component.w - 1)];
  }
  return plane;
}

// By the equations of JFIF, with its five decimals. Ties go as in OpenSlide: down in blue if its shift is
// negative, and otherwise up.
void YCbCrToRgb(std::vector<Gray16>& planes, unsigned bits) {
  const int middle = 1 << (bits - 1);
  for (int y = 0; y < planes[0].height(); ++y) {
    for (int x = 0; x < planes[0].width(); ++x) {
      const int luma = planes[0](x, y);
      const int blue = planes[1](x, y) - middle;
      const int red = planes[2](x, y) - middle;
      const auto plus = [&](double shift) {
        return static_cast<uint16_t>(std::clamp(luma + 0.5 + shift, 0.0, 2.0 * middle - 1));
      };
      planes[0](x, y) = plus(1.402 * red);
      planes[1](x, y) = plus(-0.34414 * blue - 0.71414 * red);
      planes[2](x, y) = plus(1.772 * blue + std::copysign(1e-6, blue));
    }
  }
}

}  // namespace

std::vector<Gray16> DecodeJpeg2000(const Jpeg2000Stream& stream, Size needed) {
  Decoder decoder(stream.bytes);
  const opj_image_t& image = decoder.ReadHeader();
  CheckFits(image, stream, needed);
  decoder.ReadSamples();
  std::vector<Gray16> planes;
  for (const opj_image_comp_t& one : std::span(image.comps, image.numcomps)) {
    planes.push_back(AtFullResolution(one, needed));
  }
  if (planes.size() >= 3 &&
      (stream.is_ycbcr || image.color_space == OPJ_CLRSPC_SYCC || image.comps[1].dx > 1 || image.comps[1].dy > 1)) {
    YCbCrToRgb(planes, image.comps[0].prec);
  }
  return planes;
}

}  // namespace slidemill
