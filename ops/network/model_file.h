// The file that training/train.py writes. docs/reference/training.md gives its layout.
#pragma once

#include <string_view>

#include "kernels/cpu/network.h"
#include "ops/value.h"

namespace slidemill {

// What a model has learnt from. Formats 1 and 2 do not tell.
enum class Imaging : uint32_t { kBrightfield, kFluorescence };

struct Model {
  cpu::Network network;
  std::vector<ObjectClass> classes;
  MapLayout layout;
  std::optional<Imaging> imaging;
};

// Throws UsageError, with the reason alone.
Model ParseModel(std::string_view bytes);

// The file of that name in models/. Empty if the program was built without it.
std::string_view BuiltInModel(std::string_view name);

}  // namespace slidemill
