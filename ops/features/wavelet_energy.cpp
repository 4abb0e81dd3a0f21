#include <fmt/core.h>

#include "kernels/gpu/measures.h"
#include "ops/features/per_object.h"
#include "ops/operation.h"

namespace slidemill {
namespace {

std::vector<Column> EnergyColumns(const Signature& step) {
  std::vector<Column> columns;
  for (int level = 1; level <= step.args.Whole("levels"); ++level) {
    columns.push_back(
        {.name = fmt::format("{}_wavelet_energy_{}", step.input_names[1], level),
         .definition = fmt::format("The mean sum of the three squared details over {0} x {0} pixels", 1 << level),
         .unit = fmt::format("{} squared", step.input_types[1].encoding.Unit())});
  }
  return columns;
}

void Write(const cpu::DetailSums& sums, int levels, const Object& object, const Encoding& encoding, double* row) {
  for (int level = 0; level < levels; ++level)
    row[level] = sums[level] / (4 << 2 * level) / object.area * encoding.step * encoding.step;
}

Value EnergyOnCpu(const Call& call) {
  using Scratch = std::vector<uint32_t>;
  const int levels = call.args.Whole("levels");
  return call.With<Gray8, Gray16>(1, [&](const auto& image) {
    return MeasureEach<Scratch>(call.In<Objects>(), levels, [&](const Object& object, Scratch& scratch, double* row) {
      Write(cpu::SumDetails(image, object, levels, scratch), levels, object, call.input_types[1].encoding, row);
    });
  });
}

DeviceResult EnergyOnDevice(const DeviceCall& call) {
  const auto& objects = call.In<Objects>();
  const int levels = call.args.Whole("levels");
  const std::vector<cpu::DetailSums> sums = gpu::SumDetails(call.stream, call.Table(), call.Image(1), levels);
  return FillRows(objects, levels, [&](size_t i, double* row) {
    Write(sums[i], levels, objects.list[i], call.input_types[1].encoding, row);
  });
}

}  // namespace

extern const Operation kWaveletEnergy{
    .name = "wavelet_energy",
    .summary =
        "The energy of each level's details under each object, by the orthonormal Haar transform taken at every pixel",
    .inputs = {{"objects", Kind::kObjects}, {"image", Kind::kGray}},
    .parameters = {Integer("levels", "How many").Between(1, cpu::kMostDetailLevels).Default("3")},
    .output = Always(Kind::kFeatures),
    .reach = [](const Arguments& args) { return 1 << (args.Whole("levels") - 1); },
    .columns = EnergyColumns,
    .on_cpu = EnergyOnCpu,
    .on_device = EnergyOnDevice,
};

}  // namespace slidemill
