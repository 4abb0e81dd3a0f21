// The file that training/train.py writes. docs/nuclei.md gives its layout.
#pragma once

#include <string_view>

#include "kernels/cpu/network.h"

namespace slidemill {

// Throws UsageError, with the reason alone.
cpu::Network ParseModel(std::string_view bytes);

// Empty if the program was built without it.
std::string_view BuiltInModel();

}  // namespace slidemill
