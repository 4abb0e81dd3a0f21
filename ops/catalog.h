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

// The planner's steps are added, never written.

// Gives what a pipeline calls `labels`. It reads a file, and so runs on the CPU alone.
extern const Operation kImportLabels;
// Picks from labels the objects that a tile reports. With imported labels as a second input, it too runs on the CPU.
extern const Operation kOwnObjects;
// The pixels of tissue in the core that belong to labels larger than `max_object_size`, within a mask of the window.
int64_t OversizePixels(const Labels& labels, const Labels* imported, const Frame& frame, const Mask* within = nullptr);
// Three steps stand in where objects may have any size. The first takes the place of kOwnObjects, the second that of
// each step of features, whose `probe` is its argument, and the third that of a step that waits for whole objects.
extern const Operation kOwnPieces;
extern const Operation kSamplePieces;
extern const Operation kPassOn;
// Follows `parent`, and counts the other set's objects in each of its own. Its argument `by` is their column of ids.
extern const Operation kCountChildren;
// Gives one output of a step that has several. Its argument `output` counts from 0.
extern const Operation kPickOutput;

}  // namespace slidemill
