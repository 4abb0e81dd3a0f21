// From what a user wrote for a parameter to what an operation reads.
#pragma once

#include "pipeline/document.h"
#include "pipeline/pipeline.h"

namespace slidemill {

// Checks the form and the unit, and the range where that needs no scale. `input` is the step's first.
// A file is not yet read.
Located<Setting> ReadSetting(const Node& node, const Parameter& parameter, const Type& input = {});

// Converts microns to analysis pixels, and checks the range. Throws UsageError.
Arguments::Argument ToArgument(const Located<Setting>& setting, const Parameter& parameter, const Scale& scale);

// Such as "a length, 0 to 128px", for messages and the reference.
std::string DescribeValues(const Parameter& parameter);

}  // namespace slidemill
