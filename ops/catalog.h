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

// These steps are added, never written.

// Gives what a pipeline calls `labels`. It reads a file, and so runs on the CPU alone.
extern const Operation kImportLabels;
// Picks from labels the objects that a tile reports. With imported labels as a second input, it too runs on the CPU.
extern const Operation kOwnObjects;
// Gives one output of a step that has several. Its argument `output` counts from 0.
extern const Operation kPickOutput;

}  // namespace slidemill
