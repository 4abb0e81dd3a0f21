// A pipeline as the user gave it.
#pragma once

#include <string>
#include <vector>

namespace slidemill {

// All that it takes to build a pipeline, on any rank.
struct PipelineSource {
  std::string name;  // for messages
  std::string text;
  std::vector<std::string> overrides;  // KEY=VALUE
  std::string folder;  // where the files that the text names are; those in overrides start at `working_folder`
  std::string working_folder;
  std::string last_stage;  // in YAML, if the inputs call for steps that the text lacks
};

}  // namespace slidemill
