// The keys under `outputs` in a pipeline file.
#pragma once

#include <span>

#include "pipeline/document.h"
#include "pipeline/pipeline.h"

namespace slidemill {

struct OutputKey {
  const char* name;
  int Pipeline::*step;
  Kind accepts;
  const char* description;
};

// All keys but `objects`, which can name several steps.
std::span<const OutputKey> SingleOutputs();

// Throws UsageError if the outputs do not go together.
void CheckCombination(const Pipeline& pipeline, const Node& outputs);

}  // namespace slidemill
