// The files of configs/, compiled in.
#pragma once

#include <span>
#include <string_view>

namespace slidemill {

struct BuiltInPipeline {
  std::string_view name;
  std::string_view text;  // its first line is a comment that sums it up
};

std::span<const BuiltInPipeline> BuiltInPipelines();

// Throws UsageError.
const BuiltInPipeline& FindBuiltInPipeline(std::string_view name);

}  // namespace slidemill
