#include "ops/operation.h"

#include "core/error.h"

namespace slidemill {

Level0Position Frame::CentroidOf(const Object& object) const {
  PixelSums sums;
  for (const Run& run : object.runs) sums.Add(run.box().Moved(window.origin()));
  return scale.CentroidOf(sums);
}

Type TypeOfBothInputs(const Signature& step) {
  const std::vector<Type>& types = step.input_types;
  Type second_as_first = types[1];
  second_as_first.is_over_glass = types[0].is_over_glass;
  if (types[0] == second_as_first) return types[0];
  const std::string first = Describe(types[0]);
  const std::string second = Describe(types[1]);
  throw UsageError(R"(the inputs must be alike, but "{}" is {} and "{}" is {})", step.input_names[0], first,
                   step.input_names[1], first == second ? "one with another zero" : second);
}

}  // namespace slidemill
