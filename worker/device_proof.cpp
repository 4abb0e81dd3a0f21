#include "worker/device_proof.h"

#include "core/cache.h"
#include "core/drawn_tissue.h"
#include "core/hash.h"
#include "core/text.h"
#include "core/version.h"
#include "input/chunked_slide.h"
#include "input/jpeg.h"
#include "input/resampling.h"
#include "kernels/gpu/reading.h"
#include "results/writers/jpeg_tile.h"
#include "worker/resource_manager/trial.h"

namespace slidemill {
namespace {

class OneTileSlide final : public ChunkedSlide {
 public:
  OneTileSlide(std::string_view jpeg, Size size) : jpeg_(jpeg) { AddLevel(size, size); }

 private:
  void Decode(int /*level*/, const Rect& area, Rgb& out) const override { DecodeJpeg({jpeg_}, area.size(), out); }

  std::string_view jpeg_;
};

bool ReadsAsTheCpuDoes(Device& device, int side) {
  const Size size{side, side};
  const Rgb drawn = DrawTissue(size).image;
  // Below kFullColorQuality the stream is subsampled YCbCr.
  for (const auto& [quality, factor] : {std::pair(70, 1.9), {kFullColorQuality, 2.0}}) {
    const std::string bytes = CompressJpegTile(drawn, Rect::Of(size), size, quality);
    const Rect area = Rect::Of({side / 2, side / 2});
    const Value expected = ReadResampled(OneTileSlide(bytes, size), factor, area, nullptr);

    const JpegTiles tiles{ReadJpegCoding({bytes}).value(),
                          {0, 0, 1, 1},
                          kWhite,
                          {static_cast<uint32_t>(bytes.size())},
                          [&](std::span<char> to) { return bytes.copy(to.data(), to.size()) == bytes.size(); }};
    Stream stream(device);
    const gpu::Image image = gpu::Resample(
        stream, size, factor, area, [&](const Rect& source) { return gpu::DecodeJpegTiles(stream, tiles, source); });
    if (!HaveSameBytes(Download(stream, image, Kind::kRgb), expected)) return false;
  }
  return true;
}

}  // namespace

std::string FindWrongOperations(Device& device) {
  constexpr int kSide = 320;  // several blocks of every kernel, and a hundred nuclei
  const DeviceInfo& info = device.info();
  const uint64_t key = Hash(fmt::format("{} {} {} {}", info.name, info.id, info.driver_version, HashOfBuild()));
  const Path kept = CacheFolder() / fmt::format("verdict-{}-{:016x}", info.backend, key);
  if (std::optional<std::string> verdict = ReadFromCache(kept)) return *verdict;

  std::vector<std::string> wrong = TryDevice(device, kSide, 1).disagreements;
  if (!ReadsAsTheCpuDoes(device, kSide)) wrong.emplace_back("read");
  device.Trim();
  std::string verdict = Join(wrong, ", ");
  WriteToCache(kept, verdict);
  return verdict;
}

}  // namespace slidemill
