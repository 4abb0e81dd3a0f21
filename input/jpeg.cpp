#include "input/jpeg.h"

#include <csetjmp>
#include <cstdio>

// jpeglib.h needs <cstdio>, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "core/error.h"
#include "kernels/cpu/resample.h"

namespace slidemill {
namespace {

constexpr int kProfileMarker = JPEG_APP0 + 2;

class Decompressor {
 public:
  explicit Decompressor(const JpegStream& stream) : stream_(stream) {
    state_.err = jpeg_std_error(&errors_);
    state_.client_data = this;
    errors_.error_exit = Escape;
    errors_.emit_message = [](j_common_ptr state, int level) {
      if (level < 0 && state->err->msg_code != JWRN_JFIF_MAJOR) Escape(state);
    };
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() { jpeg_destroy_decompress(&state_); }

  const jpeg_decompress_struct& ReadHeader() {
    Guarded([this] {
      jpeg_create_decompress(&state_);
      jpeg_save_markers(&state_, kProfileMarker, 0xffff);
      if (!stream_.tables.empty()) ReadHeaderOf(stream_.tables, FALSE);
      ReadHeaderOf(stream_.bytes, TRUE);
    });
    return state_;
  }

  // After the header. A broken profile is as good as none.
  std::string ColorProfile() try {
    JOCTET* bytes = nullptr;
    unsigned size = 0;
    Guarded([&] { jpeg_read_icc_profile(&state_, &bytes, &size); });
    const std::unique_ptr<JOCTET, void (*)(void*)> owned(bytes, std::free);
    return {bytes, bytes + size};
  } catch (const SlideError&) {
    return {};
  }

  // After the header. Starting to decompress has libjpeg check the tables.
  std::optional<JpegCoding> Coding() {
    if (IsUnmarkedRgb()) state_.jpeg_color_space = JCS_RGB;
    if (state_.num_components != 3 || state_.comps_in_scan != 3 || state_.progressive_mode != FALSE ||
        state_.arith_code != FALSE || state_.restart_interval != 0) {
      return std::nullopt;
    }
    JpegCoding coding{.size = {static_cast<int>(state_.image_width), static_cast<int>(state_.image_height)},
                      .subsampling = {state_.max_h_samp_factor, state_.max_v_samp_factor},
                      .is_ycbcr = state_.jpeg_color_space == JCS_YCbCr,
                      .header_bytes = stream_.bytes.size() - state_.src->bytes_in_buffer};
    const auto [across, down] = coding.subsampling;
    if (across > 2 || down > across || coding.size.width % (DCTSIZE * across) != 0 ||
        coding.size.height % (DCTSIZE * down) != 0)
      return std::nullopt;
    Guarded([&] { jpeg_start_decompress(&state_); });
    const auto huffman = [](const JHUFF_TBL* table) {
      return JpegCoding::Huffman{std::to_array(table->bits), std::to_array(table->huffval)};
    };
    for (int c = 0; c < 3; ++c) {
      const jpeg_component_info& component = *state_.cur_comp_info[c];
      if (component.component_index != c || component.MCU_blocks != (c == 0 ? across * down : 1)) return std::nullopt;
      coding.components[c] = {std::to_array(component.quant_table->quantval),
                              huffman(state_.dc_huff_tbl_ptrs[component.dc_tbl_no]),
                              huffman(state_.ac_huff_tbl_ptrs[component.ac_tbl_no])};
    }
    return coding;
  }

  void ReadPixels(Rgb& out) {
    if (state_.num_components != 1 && state_.num_components != 3) {
      throw SlideError("JPEG with {} channels is not supported", state_.num_components);
    }
    if (IsUnmarkedRgb()) state_.jpeg_color_space = JCS_RGB;
    state_.out_color_space = JCS_RGB;
    Gray8 spare({3 * (out.size().width + Gray8::kSlack), 1});
    // Stored red, green and blue already are our planes.
    state_.raw_data_out = static_cast<boolean>(state_.jpeg_color_space == JCS_RGB && !IsSubsampled());
    Guarded([&] {
      jpeg_start_decompress(&state_);
      while (state_.output_scanline < state_.output_height) {
        state_.raw_data_out != FALSE ? ReadPlanarRows(out, spare.Row(0)) : ReadInterleavedRow(out, spare.Row(0));
      }
      jpeg_finish_decompress(&state_);
    });
  }

  void ReadPixels(Gray8& out) {
    if (state_.num_components != 1) throw SlideError("it holds {} channels instead of one", state_.num_components);
    Guarded([&] {
      jpeg_start_decompress(&state_);
      while (state_.output_scanline < state_.output_height) {
        uint8_t* row = out.Row(static_cast<int>(state_.output_scanline));
        jpeg_read_scanlines(&state_, &row, 1);
      }
      jpeg_finish_decompress(&state_);
    });
  }

 private:
  [[noreturn]] static void Escape(j_common_ptr state) {
    std::longjmp(static_cast<Decompressor*>(state->client_data)->escape_, 1);
  }

  // libjpeg's errors jump out of `calls`, which so must own nothing.
  template <class Calls>
  void Guarded(const Calls& calls) {
    if (setjmp(escape_) == 0) return calls();
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&state_), message.data());
    throw SlideError("{}{}", errors_.msg_code == JWRN_JPEG_EOF ? "truncated JPEG data: " : "", message.data());
  }

  void ReadHeaderOf(std::string_view bytes, boolean has_image) {
    jpeg_mem_src(&state_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    jpeg_read_header(&state_, has_image);
  }

  bool IsSubsampled() const { return state_.max_h_samp_factor > 1 || state_.max_v_samp_factor > 1; }

  bool IsUnmarkedRgb() const {
    const bool says = state_.saw_JFIF_marker != FALSE || state_.saw_Adobe_marker != FALSE || IsSubsampled();
    return stream_.rgb_unless_it_says && state_.num_components == 3 && !says;
  }

  void ReadPlanarRows(Rgb& out, uint8_t* spare) {
    std::array<std::array<JSAMPROW, DCTSIZE>, 3> rows{};
    for (int c = 0; c < 3; ++c) {
      for (int i = 0, y = static_cast<int>(state_.output_scanline); i < DCTSIZE; ++i, ++y) {
        rows[c][i] = y < out.size().height ? out.channels[c].Row(y) : spare;
      }
    }
    std::array<JSAMPARRAY, 3> planes{rows[0].data(), rows[1].data(), rows[2].data()};
    jpeg_read_raw_data(&state_, planes.data(), DCTSIZE);
  }

  void ReadInterleavedRow(Rgb& out, uint8_t* row) {
    const int y = static_cast<int>(state_.output_scanline);
    jpeg_read_scanlines(&state_, &row, 1);
    cpu::Deinterleave(row, out, y);
  }

  const JpegStream& stream_;
  jpeg_decompress_struct state_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
};

Size SizeOf(const jpeg_decompress_struct& header) {
  return {static_cast<int>(header.image_width), static_cast<int>(header.image_height)};
}

template <class Image>
void DecodeInto(const JpegStream& stream, Size needed, Image& out) {
  Decompressor decompressor(stream);
  const Size size = SizeOf(decompressor.ReadHeader());
  if (size.width < needed.width || size.height < needed.height || size.width > out.size().width ||
      size.height > out.size().height) {
    throw SlideError("it holds {} x {} pixels instead of {} x {}", size.width, size.height, out.size().width,
                     out.size().height);
  }
  decompressor.ReadPixels(out);
}

}  // namespace

JpegHeader ReadJpegHeader(const JpegStream& stream) {
  Decompressor decompressor(stream);
  const jpeg_decompress_struct& header = decompressor.ReadHeader();
  if (header.density_unit != 1 && header.density_unit != 2)
    return {.size = SizeOf(header), .color_profile = decompressor.ColorProfile()};
  const double cm_per_unit = header.density_unit == 1 ? 2.54 : 1;
  return {SizeOf(header), header.X_density / cm_per_unit, header.Y_density / cm_per_unit, decompressor.ColorProfile()};
}

std::optional<JpegCoding> ReadJpegCoding(const JpegStream& stream) try {
  Decompressor decompressor(stream);
  decompressor.ReadHeader();
  return decompressor.Coding();
} catch (const SlideError&) {
  return std::nullopt;
}

void DecodeJpeg(const JpegStream& stream, Size needed, Rgb& out) { DecodeInto(stream, needed, out); }
void DecodeGrayJpeg(const JpegStream& stream, Size needed, Gray8& out) { DecodeInto(stream, needed, out); }

}  // namespace slidemill
