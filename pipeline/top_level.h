// The keys of a pipeline file that stand outside its steps, and what --set does to the file. All of it throws
// UsageError.
#pragma once

#include <span>

#include "pipeline/document.h"
#include "pipeline/pipeline.h"

namespace slidemill {

std::vector<std::string> SettingKeys();
// The two that a stage may have too.
std::vector<std::string> SetSettingKeys();

void ReadSettings(const Node& root, Pipeline& pipeline);
// The channels' keys come after the steps, since only a pipeline that reads channels may have them.
void ReadChannelSettings(const Node& root, Pipeline& pipeline);
SetSettings ReadSetSettings(const Node& map);

// An override edits the tree, so that it is checked like anything that the file says.
void ApplyOverride(const std::string& assignment, Node& root);

std::vector<Node*> StepNodes(Node& root);
// `in` and `out` take one name, or a list of them.
std::span<const Node> NamesIn(const Node& node);

}  // namespace slidemill
