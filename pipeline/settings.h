// From what a user wrote for a parameter to what an operation reads.
#pragma once

#include "pipeline/document.h"
#include "pipeline/pipeline.h"

namespace slidemill {

// The keys of a pipeline file that take a plain setting, but for `resolution`, and those that any step may have.
std::vector<Parameter> TopLevelParameters();
std::vector<Parameter> PlacementParameters();
// One of those.
Parameter ParameterNamed(std::string_view name);

// Checks the form and the unit, and the range where that needs no scale. `input` is the step's first.
// A file is not yet read.
Located<Setting> ReadSetting(const Node& node, const Parameter& parameter, const Type& input = {});

// Converts microns to analysis pixels, and checks the range. Throws UsageError.
Arguments::Argument ToArgument(const Located<Setting>& setting, const Parameter& parameter, const Scale& scale);

// Such as "a length, 0 to 128px", for messages and the reference.
std::string DescribeValues(const Parameter& parameter);

}  // namespace slidemill
