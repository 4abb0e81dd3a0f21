#include "kernels/cpu/morphology.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

// `filter` takes an image and a disk, and applies the disk `passes` times.
template <class Filter>
Operation WithDisk(const char* name, const char* summary, int passes, Filter filter) {
  return {
      .name = name,
      .summary = summary,
      .inputs = {{"image", Kind::kGray | Kind::kMask}},
      .parameters =
          {Length("radius", "The disk holds the pixels whose centres are at most this far away").Between(0, 128)},
      .reach = [passes](const Arguments& args) { return passes * args.Whole("radius"); },
      .on_cpu =
          [filter](const Call& call) {
            const cpu::Disk disk(call.args.Number("radius"));
            return call.With<Gray8, Gray16, Mask>(0, [&](const auto& image) { return filter(image, disk); });
          },
  };
}

}  // namespace

extern const Operation kErode =
    WithDisk("erode", "The lowest value within a disk", 1,
             [](const auto& image, const cpu::Disk& disk) { return cpu::Erode(image, disk); });

extern const Operation kDilate =
    WithDisk("dilate", "The highest value within a disk", 1,
             [](const auto& image, const cpu::Disk& disk) { return cpu::Dilate(image, disk); });

extern const Operation kOpen =
    WithDisk("open", "Erodes, then dilates: removes bright details that a disk does not fit into", 2,
             [](const auto& image, const cpu::Disk& disk) { return cpu::Dilate(cpu::Erode(image, disk), disk); });

extern const Operation kClose =
    WithDisk("close", "Dilates, then erodes: fills dark details that a disk does not fit into", 2,
             [](const auto& image, const cpu::Disk& disk) { return cpu::Erode(cpu::Dilate(image, disk), disk); });

}  // namespace slidemill
