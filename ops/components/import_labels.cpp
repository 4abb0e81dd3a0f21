#include "ops/catalog.h"

namespace slidemill {

const Operation kImportLabels{
    .name = "import_labels",
    .summary = "The user's label image for the slide",
    .inputs = {{"slide", Kind::kRgb}},
    .output = Always(Kind::kLabels),
    .on_cpu = [](const Call& call) -> Value { return call.frame.read_labels(call.frame.window); },
};

}  // namespace slidemill
