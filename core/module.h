// A library that only some commands need is behind a module, so that it does not slow the start of the others.
#pragma once

#include <string_view>

namespace slidemill {

// Loads the file, which stays loaded, and finds the symbol in it. Throws UsageError, which begins with `need`.
const void* FindInModule(const char* file, const char* symbol, std::string_view need,
                         std::string_view remedy = "build it with scripts/build.sh");

}  // namespace slidemill
