#include "ops/catalog.h"

#include <array>

namespace slidemill {

#define SLIDEMILL_OPERATION(name) extern const Operation name;
#include "ops/catalog.inc"
#undef SLIDEMILL_OPERATION

std::span<const Operation* const> AllOperations() {
  static constexpr std::array kAll{
#define SLIDEMILL_OPERATION(name) &(name),
#include "ops/catalog.inc"
#undef SLIDEMILL_OPERATION
  };
  return kAll;
}

std::vector<std::string> OperationNames() {
  std::vector<std::string> names;
  for (const Operation* operation : AllOperations()) names.push_back(operation->name);
  return names;
}

const Operation* FindOperation(std::string_view name) {
  for (const Operation* operation : AllOperations()) {
    if (operation->name == name) return operation;
  }
  return nullptr;
}

}  // namespace slidemill
