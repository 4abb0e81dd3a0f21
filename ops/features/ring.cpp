#include "core/error.h"
#include "kernels/cpu/rings.h"
#include "kernels/gpu/measures.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

Type CheckedRing(const Signature& step) {
  if (step.input_types[0].kind == Kind::kObjects) throw UsageError("a ring cannot have a ring; name the labels");
  return {Kind::kObjects};
}

}  // namespace

extern const Operation kRing{
    .name = "ring",
    .summary =
        "The background around each object, up to half-way to its neighbours. Any features can take it in place of the "
        "objects; their columns begin with its name, and are empty for an object that has no room for one",
    .inputs = {{"objects", Kind::kObjects}},
    .parameters = {Length("width", "The farthest that a pixel of the ring is from one of the object, centre to centre")
                       .Between(0, cpu::kWidestRing)
                       .Default("3um or 6px")},
    .output = CheckedRing,
    .reach = [](const Arguments& args) { return 2 * args.Whole("width"); },
    .sees_neighbours = true,
    .on_cpu = [](const Call& call) -> Value {
      return cpu::Rings(call.In<Objects>(), call.In<Labels>(1), call.args.Number("width"));
    },
    .on_device =
        [](const DeviceCall& call) {
          return gpu::Rings(call.stream, call.Table(), call.Image(1), call.args.Number("width"));
        },
};

}  // namespace slidemill
