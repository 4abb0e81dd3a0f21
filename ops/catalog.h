// The operations that a pipeline may name.
#pragma once

#include <span>
#include <string_view>

#include "ops/operation.h"

namespace slidemill {

// In the order of the reference page.
std::span<const Operation* const> AllOperations();
std::vector<std::string> OperationNames();
const Operation* FindOperation(std::string_view name);

// Picks from labels the objects that a tile reports. The planner adds this step itself.
extern const Operation kOwnObjects;

}  // namespace slidemill
