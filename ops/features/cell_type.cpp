#include <cmath>

#include "ops/features/means.h"
#include "ops/network/maps.h"

namespace slidemill {
namespace {

constexpr double kStepsPerLogit = 16;

const std::vector<ObjectClass>& ClassesOf(const Signature& step) { return step.input_types[1].classes; }

std::vector<Column> TypeColumns(const Signature& step) {
  return {{.name = kCellTypeField,
           .definition = "The class whose map is highest under the object, on average. For the model of `cells`: "
                         "epithelial, lymphoid or stromal. It is empty if the model has no classes",
           .classes = ClassesOf(step)},
          {.name = "cell_type_probability", .definition = "The softmax of those means, for that class"}};
}

// `means` has a column for each class. A tie goes to the earlier class.
Features Typed(const Call& call, const std::vector<Features>& means) {
  Features features = UndefinedFeatures(call.In<Objects>(), 2);
  for (size_t row = 0; !means.empty() && row < means[0].cells.size(); ++row) {
    const auto mean_of = [row](const Features& of_class) { return of_class.cells[row]; };
    const auto best = std::ranges::max_element(means, {}, mean_of);
    if (std::isnan(mean_of(*best))) continue;
    double odds = 0;
    for (const Features& other : means) odds += std::exp((mean_of(other) - mean_of(*best)) / kStepsPerLogit);
    features.cells[2 * row] = static_cast<double>(best - means.begin());
    features.cells[2 * row + 1] = 1 / odds;
  }
  return features;
}

Value CellTypeOnCpu(const Call& call) {
  std::vector<Features> means;
  for (int map = LayoutOfMaps(call, 1).FirstClass(); map < call.input_types[1].Planes(); ++map)
    means.push_back(MeansUnder(call.In<Objects>(), MapOf(*call.inputs[1], map)));
  return Typed(call, means);
}

DeviceResult CellTypeOnDevice(const DeviceCall& call) {
  return Typed(call, MeansOfPlanes(call, call.Image(1), LayoutOfMaps(call, 1).FirstClass()));
}

StepFigures CountsAndShares(const Signature& step, const StepCounts& counts) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  StepFigures figures;
  for (size_t i = 0; i < std::min(counts.size(), ClassesOf(step).size()); ++i) {
    figures.emplace_back("count_" + ClassesOf(step)[i].name, counts[i]);
    figures.emplace_back("share_" + ClassesOf(step)[i].name, static_cast<double>(counts[i]) / total);
  }
  return figures;
}

}  // namespace

extern const Operation kCellType{
    .name = "cell_type",
    .summary = "Gives each object one of a network's classes. The slide gets `count_CLASS` and `share_CLASS` for each",
    .inputs = {{"objects", Kind::kObjects}, {"maps", kNetworkMaps}},
    .output =
        [](const Signature& step) {
          LayoutOfMaps(step, 1);
          return Type{Kind::kFeatures};
        },
    .columns = TypeColumns,
    .summarize = CountsAndShares,
    .on_cpu = CellTypeOnCpu,
    .on_device = CellTypeOnDevice,
};

}  // namespace slidemill
