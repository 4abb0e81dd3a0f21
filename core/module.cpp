#include "core/module.h"

#include <dlfcn.h>

#include "core/error.h"

namespace slidemill {

const void* FindInModule(const char* file, const char* symbol, std::string_view need, std::string_view remedy) {
  void* library = dlopen(file, RTLD_NOW);
  const void* found = library != nullptr ? dlsym(library, symbol) : nullptr;
  if (found != nullptr) return found;
  throw UsageError("{}, which this slidemill lacks ({}); {}", need, dlerror(), remedy);
}

}  // namespace slidemill
