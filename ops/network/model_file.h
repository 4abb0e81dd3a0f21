// The file that training/train.py writes. docs/training.md gives its layout.
#pragma once

#include <string_view>

#include "kernels/cpu/network.h"
#include "ops/value.h"

namespace slidemill {

struct Model {
  cpu::Network network;
  std::vector<ObjectClass> classes;  // whose maps follow the three of shape
};

// Throws UsageError, with the reason alone.
Model ParseModel(std::string_view bytes);

// The file of that name in models/. Empty if the program was built without it.
std::string_view BuiltInModel(std::string_view name);

}  // namespace slidemill
