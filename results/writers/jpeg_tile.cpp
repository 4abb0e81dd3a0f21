#include "results/writers/jpeg_tile.h"

#include <csetjmp>
#include <cstdio>
#include <cstdlib>

// needs <cstdio>.
#include <jpeglib.h>

#include "kernels/cpu/resample.h"

namespace slidemill {
namespace {

class Compressor {
 public:
  Compressor() {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = [](j_common_ptr state) {
      std::longjmp(static_cast<Compressor*>(state->client_data)->escape_, 1);
    };
  }
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  ~Compressor() {
    jpeg_destroy_compress(&state_);
    std::free(bytes_);
  }

  // With these settings, libjpeg fails only for want of memory.
  std::string Compress(std::vector<JSAMPROW>& rows, int width, int quality) {
    if (setjmp(escape_) != 0) throw std::bad_alloc();
    jpeg_create_compress(&state_);
    jpeg_mem_dest(&state_, &bytes_, &size_);
    state_.image_width = width;
    state_.image_height = rows.size();
    state_.input_components = 3;
    state_.in_color_space = JCS_RGB;
    jpeg_set_defaults(&state_);
    if (quality >= kFullColorQuality) jpeg_set_colorspace(&state_, JCS_RGB);
    jpeg_set_quality(&state_, quality, TRUE);
    state_.write_JFIF_header = FALSE;
    jpeg_start_compress(&state_, TRUE);
    jpeg_write_scanlines(&state_, rows.data(), rows.size());
    jpeg_finish_compress(&state_);
    return {reinterpret_cast<const char*>(bytes_), size_};
  }

 private:
  jpeg_compress_struct state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  unsigned char* bytes_ = nullptr;
  unsigned long size_ = 0;
};

}  // namespace

std::string CompressJpegTile(const Rgb& image, const Rect& area, Size size, int quality) {
  Gray8 pixels({3 * (size.width + Gray8::kSlack), area.height()});
  std::vector<JSAMPROW> rows(size.height, pixels.Row(area.height() - 1));
  for (int y = 0; y < area.height(); ++y) {
    uint8_t* row = rows[y] = pixels.Row(y);
    cpu::Interleave(image, {area.x0, area.y0 + y}, area.width(), row);
    for (int i = 3 * area.width(); i < 3 * size.width; ++i) row[i] = row[i - 3];
  }
  return Compressor().Compress(rows, size.width, quality);
}

}  // namespace slidemill
