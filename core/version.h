#pragma once

#include <cstdint>

namespace slidemill {

// Such as "0.1.0".
const char* Version();

// Differs between any two builds of the program or library that holds slidemill. It hashes the linker's build id.
uint64_t HashOfBuild();

}  // namespace slidemill
