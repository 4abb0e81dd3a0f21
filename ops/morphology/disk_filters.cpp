#include "kernels/cpu/morphology.h"
#include "kernels/gpu/pixels.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

enum class Pass : uint8_t { kErode, kDilate };

Value PassesOnCpu(const Call& call, const std::vector<Pass>& passes) {
  const cpu::Disk disk(call.args.Number("radius"));
  return call.With<Gray8, Gray16, Mask>(0, [&]<class Image>(const Image& input) {
    Image out;
    for (const Pass& pass : passes) {
      const Image& image = &pass == passes.data() ? input : out;
      out = pass == Pass::kErode ? cpu::Erode(image, disk) : cpu::Dilate(image, disk);
    }
    return out;
  });
}

DeviceResult PassesOnDevice(const DeviceCall& call, const std::vector<Pass>& passes) {
  const cpu::Disk disk(call.args.Number("radius"));
  gpu::Image image = call.Image();
  for (const Pass pass : passes) {
    image = pass == Pass::kErode ? gpu::Erode(call.stream, image, disk) : gpu::Dilate(call.stream, image, disk);
  }
  return image;
}

Operation WithDisk(const char* name, const char* summary, const std::vector<Pass>& passes) {
  return {
      .name = name,
      .summary = summary,
      .inputs = {{"image", Kind::kGray | Kind::kMask}},
      .parameters =
          {Length("radius", "The disk holds the pixels whose centres are at most this far away").Between(0, 128)},
      .reach = [passes](const Arguments& args) { return static_cast<int>(passes.size()) * args.Whole("radius"); },
      .speedup = 9,
      .on_cpu = [passes](const Call& call) { return PassesOnCpu(call, passes); },
      .on_device = [passes](const DeviceCall& call) { return PassesOnDevice(call, passes); },
  };
}

}  // namespace

extern const Operation kErode = WithDisk("erode", "The lowest value within a disk", {Pass::kErode});
extern const Operation kDilate = WithDisk("dilate", "The highest value within a disk", {Pass::kDilate});
extern const Operation kOpen =
    WithDisk("open", "Erodes, then dilates: removes bright details that a disk does not fit into",
             {Pass::kErode, Pass::kDilate});
extern const Operation kClose = WithDisk(
    "close", "Dilates, then erodes: fills dark details that a disk does not fit into", {Pass::kDilate, Pass::kErode});

}  // namespace slidemill
