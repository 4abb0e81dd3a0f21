// The epithelium that a network sees, and the stroma, which is all other tissue.
#include "kernels/cpu/components.h"
#include "kernels/cpu/mask_logic.h"
#include "kernels/cpu/pointwise.h"
#include "kernels/gpu/pixels.h"
#include "ops/features/per_object.h"
#include "ops/network/maps.h"

namespace slidemill {
namespace {

// The mask's type names the two compartments, unless the model does not know them.
Type TypeOfEpithelium(const Signature& step) {
  if (!LayoutOfMaps(step, 0).has_epithelium) return {Kind::kMask};
  return {Kind::kMask, {}, {{kEpitheliumClass, {200, 0, 0}}, {kStromaClass, {150, 200, 150}}}};
}

Value EpitheliumOnCpu(const Call& call) {
  if (!LayoutOfMaps(call, 0).has_epithelium) return Mask(call.frame.window.size());
  return cpu::InRange<uint8_t>(MapOf(*call.inputs[0], MapLayout::kEpithelium), call.args.Whole("above") + 1, 255);
}

DeviceResult EpitheliumOnDevice(const DeviceCall& call) {
  const gpu::Image& maps = call.Image();
  if (!LayoutOfMaps(call, 0).has_epithelium) return gpu::Image{maps.size, 1, 1, call.stream.Filled(maps.pixels(), 0)};
  return gpu::InRange(call.stream, gpu::Channel(call.stream, maps, MapLayout::kEpithelium),
                      call.args.Whole("above") + 1, 255);
}

std::vector<Column> CompartmentColumn(const Signature& step) {
  return {{.name = kCompartmentField,
           .definition = "epithelium or stroma: where the object's centroid lies",
           .classes = step.input_types[1].classes,
           .names_places = true}};
}

Value CompartmentOnCpu(const Call& call) {
  const auto& objects = call.In<Objects>();
  if (call.input_types[1].classes.empty()) return UndefinedFeatures(objects, 1);
  return FillRows(objects, 1, [&](size_t i, double* row) {
    PixelSums sums;
    for (const Run& run : objects.list[i].runs) sums.Add(run.box());
    const auto pixel_at = [&](int64_t twice) { return static_cast<int>(twice / (2 * sums.area)); };
    *row = call.In<Mask>(1)(pixel_at(sums.twice_x), pixel_at(sums.twice_y)) ? 0 : 1;
  });
}

Type TypeOfCompartments(const Signature& step) {
  if (step.input_types[0].classes.empty())
    throw UsageError("it needs the mask of `epithelium`, from a model that knows the compartments, such as cells");
  return {Kind::kLabels, {}, step.input_types[0].classes};
}

Value CompartmentsOnCpu(const Call& call) {
  const std::array masks{call.In<Mask>().Share(), cpu::Invert(call.In<Mask>())};
  return cpu::LabelClasses(masks);
}

}  // namespace

extern const Operation kEpithelium{
    .name = "epithelium",
    .summary = "The mask of the epithelium, with carcinoma, in a network's maps. It is empty if they lack that map",
    .inputs = {{"maps", kNetworkMaps}},
    .parameters = {Integer("above", "In the map, where 128 is an even chance").Between(0, 254).Default("128")},
    .output = TypeOfEpithelium,
    .on_cpu = EpitheliumOnCpu,
    .on_device = EpitheliumOnDevice,
};

extern const Operation kCompartment{
    .name = "compartment",
    .summary = "Tells whether each object lies in the epithelium or in the stroma. The slide gets the area of both",
    .inputs = {{"objects", Kind::kObjects}, {"epithelium", Kind::kMask}},
    .output = Always(Kind::kFeatures),
    .columns = CompartmentColumn,
    .on_cpu = CompartmentOnCpu,
};

extern const Operation kCompartments{
    .name = "compartments",
    .summary =
        "The areas of epithelium and of stroma, which is all other tissue, as labels of any size with the column "
        "`class`",
    .inputs = {{"epithelium", Kind::kMask}},
    .output = TypeOfCompartments,
    .on_cpu = CompartmentsOnCpu,
};

}  // namespace slidemill
