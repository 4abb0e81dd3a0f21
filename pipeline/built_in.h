// The files of configs/, compiled in.
#pragma once

#include <span>
#include <string_view>

#include "core/embedded_text.h"

namespace slidemill {

// A pipeline's first line is a comment that sums it up.
using BuiltInPipeline = EmbeddedText;

std::span<const BuiltInPipeline> BuiltInPipelines();

// Throws UsageError.
const BuiltInPipeline& FindBuiltInPipeline(std::string_view name);

}  // namespace slidemill
