#include "ops/catalog.h"

namespace slidemill {

extern const Operation kPickOutput{
    .name = "pick_output",
    .summary = "One output of a step that has several",
    .inputs = {{"step", Kind::kSeveral}},
    .parameters = {Integer("output", "Which one, from 0")},
    .output = [](const Signature& step) { return step.input_types[0].outputs[step.args.Whole("output")]; },
    .on_cpu = [](const Call& call) { return Pick(call.In<Several>(), call.args.Whole("output")); },
};

}  // namespace slidemill
