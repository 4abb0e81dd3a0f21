#include "core/module.h"

#include <dlfcn.h>

#include "core/error.h"

namespace slidemill {

const void* FindInModule(const char* file, const char* symbol, std::string_view need) {
  void* library = dlopen(file, RTLD_NOW);
  const void* found = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (found != nullptr) return found;
  throw UsageError("{}, which this slidemill lacks ({}); build it with scripts/build.sh", need, dlerror());
}

}  // namespace slidemill
