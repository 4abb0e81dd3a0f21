// transform WAVELET LEVELS DIMENSIONS WIDTH HEIGHT DEVICE: reads a signal of floats, and writes its sub-bands and then
// their inverse transform. The program itself shows only pixels, which are too coarse to compare with PyWavelets.
#include <cstdio>

#include "kernels/device/choice.h"
#include "kernels/gpu/wavelet.h"
#include "ops/wavelet/filters.h"

int main(int /*argc*/, char** argv) try {
  using namespace slidemill;
  Arguments args;
  args.Set("wavelet", argv[1]);
  const cpu::WaveletFilter filter = FilterOf(args);
  const int levels = std::stoi(argv[2]);
  const auto dimensions = std::stoi(argv[3]) == 1 ? cpu::Dimensions::kOne : cpu::Dimensions::kTwo;
  const Size size{std::stoi(argv[4]), std::stoi(argv[5])};
  std::vector<float> samples(size.Area());
  if (std::fread(samples.data(), sizeof(float), samples.size(), stdin) != samples.size()) return 1;

  const std::vector<DeviceInfo> chosen = ChooseDevices(TakeInventory({argv[6]}), {argv[6]});
  if (chosen.empty()) {
    const auto write = [](const cpu::Reals& band) {
      for (int y = 0; y < band.height(); ++y) std::fwrite(band.Row(y), sizeof(float), band.width(), stdout);
    };
    cpu::Reals signal(size);
    for (int y = 0; y < size.height; ++y) std::copy_n(&samples[y * size.width], size.width, signal.Row(y));
    std::vector<cpu::Reals> bands = cpu::Decompose(signal, filter, levels, dimensions);
    std::ranges::for_each(bands, write);
    write(cpu::Recompose(std::move(bands), filter, dimensions));
    return 0;
  }
  Device device(chosen[0], chosen[0].open());
  Stream stream(device);
  std::vector<gpu::Image> bands =
      gpu::Decompose(stream, {size, sizeof(float), 1, stream.Upload(samples)}, filter, levels, dimensions);
  bands.push_back(gpu::Recompose(stream, bands, filter, dimensions));
  for (const gpu::Image& band : bands)
    std::fwrite(stream.Download<float>(band.data, band.pixels()).data(), 1, band.bytes(), stdout);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
