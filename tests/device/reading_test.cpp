// Our decoders of JPEG tiles, on the CPU and on devices, give the bytes of libjpeg-turbo or decline.
#include "kernels/gpu/reading.h"

#include <cstdio>
#include <random>

// needs <cstdio>.
#include <jpeglib.h>

#include "core/drawn_tissue.h"
#include "input/chunked_slide.h"
#include "input/jpeg.h"
#include "input/resampling.h"
#include "kernels/cpu/instruction_sets.h"
#include "kernels/cpu/jpeg.h"
#include "ops/device_value.h"
#include "tests/device/devices.h"

namespace slidemill::test {
namespace {

struct JpegStyle {
  J_COLOR_SPACE space = JCS_YCbCr;
  Size subsampling{2, 2};
  int quality = 70;
  unsigned restart_interval = 0;
  bool is_progressive = false;
};

std::string Compress(const Rgb& image, const Rect& area, const JpegStyle& style) {
  jpeg_compress_struct state{};
  jpeg_error_mgr errors{};
  state.err = jpeg_std_error(&errors);
  errors.output_message = [](j_common_ptr /*state*/) {};
  jpeg_create_compress(&state);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&state, &bytes, &size);
  state.image_width = area.width();
  state.image_height = area.height();
  state.input_components = 3;
  state.in_color_space = JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_colorspace(&state, style.space);
  jpeg_set_quality(&state, style.quality, FALSE);
  state.comp_info[0].h_samp_factor = style.subsampling.width;
  state.comp_info[0].v_samp_factor = style.subsampling.height;
  state.restart_interval = style.restart_interval;
  if (style.is_progressive) jpeg_simple_progression(&state);
  jpeg_start_compress(&state, TRUE);
  for (int y = area.y0; y < area.y1; ++y) {
    std::vector<uint8_t> pixels;
    for (int x = area.x0; x < area.x1; ++x) std::ranges::copy(image.At(x, y), std::back_inserter(pixels));
    uint8_t* row = pixels.data();
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  std::string stream(reinterpret_cast<char*>(bytes), size);
  std::free(bytes);
  return stream;
}

// The slide's last tiles reach beyond its edge, and its second tile is empty.
class JpegSlide final : public ChunkedSlide {
 public:
  JpegSlide(const Rgb& image, Size tile, const JpegStyle& style) : grid_{image.size(), tile} {
    AddLevel({image.size().width - 5, image.size().height - 3}, tile);
    info_.background = {250, 240, 230};
    for (int i = 0; i < grid_.count(); ++i) streams.push_back(i == 1 ? "" : Compress(image, grid_.Cell(i), style));
    coding = ReadJpegCoding({streams[0]});
  }

  Value ReadOn(Device& device, double factor, const Rect& area) const {
    Stream stream(device);
    const auto read = [&](const Rect& source) {
      JpegTiles tiles{coding.value(), grid_.CellsUnder(source), info_.background};
      std::string bytes;
      for (int row = tiles.cells.y0; row < tiles.cells.y1; ++row) {
        for (int column = tiles.cells.x0; column < tiles.cells.x1; ++column) {
          tiles.lengths.push_back(streams[row * grid_.columns() + column].size());
          bytes += streams[row * grid_.columns() + column];
        }
      }
      tiles.read = [&](std::span<char> to) { return bytes.copy(to.data(), to.size()) == bytes.size(); };
      return gpu::DecodeJpegTiles(stream, tiles, source);
    };
    return Download(stream, gpu::Resample(stream, info_.size(), factor, area, read), Kind::kRgb);
  }

  bool ReadsTheSameOn(Device& device, double factor, Point from = {}) const {
    const Rect area{from.x, from.y, static_cast<int>(std::ceil(info_.size().width / factor)),
                    static_cast<int>(std::ceil(info_.size().height / factor))};
    const Value on_device = ReadOn(device, factor, area);
    return HaveSameBytes(on_device, ReadResampled(*this, factor, area, nullptr));
  }

  std::vector<std::string> streams;
  std::optional<JpegCoding> coding;

 private:
  void Decode(int /*level*/, const Rect& area, Rgb& out) const override {
    const std::string& bytes = streams[area.y0 / grid_.cell.height * grid_.columns() + area.x0 / grid_.cell.width];
    if (bytes.empty()) return out.Fill(Rect::Of(out.size()), info_.background);
    DecodeJpeg({bytes}, area.size(), out);
  }

  Grid grid_;
};

// Tissue above noise of the brightest colours, which takes the longest codes and overshoots most.
Rgb TissueAndNoise(Size size) {
  Rgb image = DrawTissue(size).image;
  std::mt19937 random(1);
  for (Gray8& channel : image.channels) {
    for (int y = size.height / 2; y < size.height; ++y)
      std::generate_n(channel.Row(y), size.width, [&] { return static_cast<uint8_t>(random() % 2 * 255); });
  }
  return image;
}

// Nothing if our decoder declines. If it accepted what libjpeg refuses, this would throw.
std::optional<bool> DecodesAsLibjpeg(const cpu::JpegDecoder& decoder, const std::string& stream) {
  Rgb ours(decoder.coding.size);
  if (!decoder.Decode(stream, ours)) return std::nullopt;
  Rgb theirs(decoder.coding.size);
  DecodeJpeg({stream}, theirs.size(), theirs);
  return HaveSameBytes(std::move(ours), std::move(theirs));
}

// Cuts the coded data short, or flips one of its bits.
std::string Damaged(std::string stream, size_t header_bytes, std::mt19937& random) {
  const size_t at = header_bytes + random() % (stream.size() - header_bytes);
  if (random() % 10 == 0) return stream.substr(0, at);
  stream[at] = static_cast<char>(stream[at] ^ 1 << random() % 8);
  return stream;
}

std::vector<JpegStyle> EveryStyle() {
  std::vector<JpegStyle> styles;
  for (const J_COLOR_SPACE space : {JCS_RGB, JCS_YCbCr}) {
    for (const Size subsampling : {Size{1, 1}, {2, 1}, {2, 2}}) {
      for (const int quality : {5, 70, 100}) styles.push_back({space, subsampling, quality});
    }
  }
  return styles;
}

std::string DescribeStyle(const JpegStyle& style) {
  return fmt::format("space {}, {} x {}, quality {}", static_cast<int>(style.space), style.subsampling.width,
                     style.subsampling.height, style.quality);
}

TEST(CpuReading, DecodesEveryStyleAsLibjpegDoes) {
  const Rgb image = TissueAndNoise({272, 64});
  for (const JpegStyle& style : EveryStyle()) {
    for (const int width : {16, 240, 272}) {
      const std::string stream = Compress(image, {0, 0, width, style.quality > 5 ? 64 : 32}, style);
      const cpu::JpegDecoder decoder(ReadJpegCoding({stream}).value());
      for (const std::string& set : cpu::InstructionSets()) {
        cpu::UseInstructionSet(set);
        EXPECT_EQ(DecodesAsLibjpeg(decoder, stream), true) << DescribeStyle(style) << ", " << width << ", " << set;
      }
    }
  }
  cpu::UseInstructionSet(cpu::InstructionSets()[0]);
}

TEST(CpuReading, DeclinesDamageOrReadsItAsLibjpegDoes) {
  std::mt19937 random(1);
  std::map<std::optional<bool>, int> outcomes;
  for (const JpegStyle& style : EveryStyle()) {
    const std::string sound = Compress(TissueAndNoise({32, 32}), {0, 0, 32, 32}, style);
    const cpu::JpegDecoder decoder(ReadJpegCoding({sound}).value());
    for (int trial = 0; trial < 500; ++trial)
      ++outcomes[DecodesAsLibjpeg(decoder, Damaged(sound, decoder.coding.header_bytes, random))];
  }
  EXPECT_EQ(outcomes[false], 0);
  EXPECT_GT(outcomes[true], 2000);
  EXPECT_GT(outcomes[std::nullopt], 2000);
}

class DeviceReading : public testing::Test {
  void SetUp() override {
    if (GuardedDevices().empty()) GTEST_SKIP() << "there is no device; pocl-opencl-icd gives one";
  }
};

TEST_F(DeviceReading, DecodesEveryStyleAsLibjpegDoes) {
  const Rgb image = TissueAndNoise({192, 144});
  for (const JpegStyle& style : EveryStyle()) {
    const JpegSlide slide(image, {64, 48}, style);
    for (const auto& device : GuardedDevices()) EXPECT_TRUE(slide.ReadsTheSameOn(*device, 1)) << DescribeStyle(style);
  }
}

TEST_F(DeviceReading, ResamplesAsTheCpuDoes) {
  const JpegSlide slide(TissueAndNoise({320, 144}), {64, 48}, {});
  for (const double factor : {0.4, 0.998, 1.0, 1.137, 1.901, 2.0, 3.0, 7.5}) {
    for (const auto& device : GuardedDevices()) {
      EXPECT_TRUE(slide.ReadsTheSameOn(*device, factor)) << factor;
      EXPECT_TRUE(slide.ReadsTheSameOn(*device, factor, {37, 17})) << factor;
    }
  }
}

TEST(JpegCoding, IsNotGivenForWhatOnlyLibjpegDecodes) {
  const Rgb image = TissueAndNoise({64, 64});
  EXPECT_TRUE(JpegSlide(image, {64, 64}, {}).coding);
  for (const JpegStyle& style : {JpegStyle{.restart_interval = 2},
                                 {.is_progressive = true},
                                 {.subsampling = {1, 2}},
                                 {.subsampling = {4, 1}},
                                 {.space = JCS_GRAYSCALE, .subsampling = {1, 1}}}) {
    EXPECT_FALSE(JpegSlide(image, {64, 64}, style).coding);
  }
}

// If the device accepted what libjpeg refuses, the CPU's read would throw.
TEST_F(DeviceReading, DeclinesDamageOrReadsItAsLibjpegDoes) {
  for (const auto& device : GuardedDevices()) {
    std::mt19937 random(1);
    int accepted = 0;
    int declined = 0;
    for (const JpegStyle& style : {JpegStyle{}, {JCS_RGB, {1, 1}, 10}}) {
      JpegSlide slide(TissueAndNoise({32, 32}), {32, 16}, style);
      slide.streams[1] = slide.streams[0];
      const std::string sound = slide.streams[0];
      for (int trial = 0; trial < 200; ++trial) {
        slide.streams[0] = Damaged(sound, slide.coding.value().header_bytes, random);
        try {
          EXPECT_TRUE(slide.ReadsTheSameOn(*device, 1)) << trial;
          ++accepted;
        } catch (const DeviceDeclines&) {
          ++declined;
        }
      }
    }
    EXPECT_GT(accepted, 80);
    EXPECT_GT(declined, 80);
  }
}

}  // namespace

void ExpectToReadSmallTiles(Device& device) {
  const JpegSlide slide(TissueAndNoise({32, 32}), {16, 16}, {});
  for (const double factor : {1.0, 1.9, 2.0}) EXPECT_TRUE(slide.ReadsTheSameOn(device, factor)) << factor;
}

}  // namespace slidemill::test
