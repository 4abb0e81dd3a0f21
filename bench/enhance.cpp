// Unsharp masking in the sizes of the paper's table, on all that is at hand. With `tile`, the seconds for a 4096-pixel
// tile on one core, which bench/enhance.py sets beside the peers.
#include <cmath>
#include <thread>

#include "core/clock.h"
#include "core/drawn_tissue.h"
#include "core/parallel.h"
#include "kernels/cpu/sub_bands.h"
#include "kernels/device/choice.h"
#include "kernels/gpu/pixels.h"
#include "ops/color/each_channel.h"
#include "ops/wavelet/filters.h"

namespace slidemill {
namespace {

double LeastSeconds(int runs, const std::function<void()>& work) {
  double least = HUGE_VAL;
  for (int run = 0; run < runs; ++run) {
    const double start = Now();
    work();
    least = std::min(least, Now() - start);
  }
  return least;
}

// The formula, pixel by pixel.
Gray8 PlainUnsharp(const Gray8& image) {
  const double side = std::exp(-0.5);
  const std::array wake_up{side / (1 + 2 * side), 1 / (1 + 2 * side), side / (1 + 2 * side)};
  Gray8 out(image.size());
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      double blurred = 0;
      for (int i = 0; i < 9; ++i) {
        const int row = i / 3;
        blurred += wake_up[row] * wake_up[i % 3] *
                   image.ClampedRow(y + row - 1)[std::clamp(x + i % 3 - 1, 0, image.width() - 1)];
      }
      out(x, y) = static_cast<uint8_t>(std::clamp(2.0 * image(x, y) - blurred + 0.5, 0.0, 255.0));
    }
  }
  return out;
}

Gray8 Unsharp(const Gray8& image) { return cpu::UnsharpMask(image, cpu::MakeGaussianWeights(1, 1), 1); }

Gray8 Copy(const Gray8& image) {
  Gray8 out(image.size());
  ParallelFor(image.height(), kRowGrain, [&](int y0, int y1) {
    CopyPixels(image, {0, y0, image.width(), y1}, out, {0, y0});
  });
  return out;
}

double Seconds(const Rgb& image, Gray8 (*filter)(const Gray8&), int runs = 5) {
  return LeastSeconds(runs, [&] { OnEachChannel(image, filter); });
}

void PrintTile() {
  const Rgb tile = DrawTissue({4096, 4096}).image;
  Arguments args;
  args.Set("wavelet", "db4");
  const cpu::Reals signal = cpu::Mirrored(tile.channels[0], Rect::Of(tile.size()));
  fmt::print(R"({{"unsharp": {}, "plain": {}, "copy": {}, "db4": {}}})", Seconds(tile, Unsharp),
             Seconds(tile, PlainUnsharp, 2), Seconds(tile, Copy),
             LeastSeconds(5, [&] { cpu::Decompose(signal, FilterOf(args), 3, cpu::Dimensions::kTwo); }));
}

// The share of bandwidth is the time of a plain copy there, over the filter's.
void PrintCell(double seconds, double copy_seconds) {
  fmt::print("{:>12.2f} ({:>3.0f}%)", 1000 * seconds, 100 * copy_seconds / seconds);
}

void PrintTable() {
  const std::atomic<int> other_cores = static_cast<int>(std::thread::hardware_concurrency()) - 1;
  Accelerators devices;
  std::string heading = fmt::format("{:<14}{:>10}{:>19}{:>19}", "3 x 3, RGB, ms", "serial", "vectors", "OpenMP");
  for (const DeviceInfo& info : TakeInventory({"cuda", "opencl"}).devices) {
    if (!info.obstacle.empty()) continue;
    devices.push_back(std::make_shared<Device>(info, info.open()));
    fmt::print("{}\n", Describe(info));
    heading += fmt::format("{:>19}", info.backend + (info.is_cpu ? " on the CPU" : ""));
  }
  fmt::print(
      "In brackets, the share of the memory bandwidth that a copy reaches. Devices start with the image in "
      "place.\n{}\n",
      heading);
  for (const Size size :
       {Size{525, 525}, {750, 750}, {978, 1024}, {1893, 2048}, {3877, 4096}, {7682, 8182}, {16364, 8182}}) {
    const Rgb image = DrawTissue(size).image;
    fmt::print("{:>5} x {:<6}{:>10.1f}", size.width, size.height, 1000 * Seconds(image, PlainUnsharp, 1));
    PrintCell(Seconds(image, Unsharp), Seconds(image, Copy));
    const SpareCores spare(other_cores);
    PrintCell(Seconds(image, Unsharp), Seconds(image, Copy));
    for (const auto& device : devices) {
      Stream stream(*device);
      const gpu::Image there = gpu::Upload(stream, image);
      const auto timed = [&](const std::function<void()>& launch) {
        return LeastSeconds(2, [&] { launch(), stream.Finish(); });
      };
      PrintCell(timed([&] { gpu::UnsharpMask(stream, there, cpu::MakeGaussianWeights(1, 1), 1); }),
                timed([&] { gpu::Invert(stream, there); }));
    }
    fmt::print("\n");
  }
}

}  // namespace
}  // namespace slidemill

int main(int argc, char** /*argv*/) try {
  argc > 1 ? slidemill::PrintTile() : slidemill::PrintTable();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
