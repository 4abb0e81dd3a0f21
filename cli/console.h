// Standard error: messages, and on a terminal a line of status below them. Any thread may call all of it.
#pragma once

#include <string>

#include "core/log.h"

namespace slidemill::console {

bool IsTerminal();
// Messages below this level are dropped, and so is the status unless it is the lowest.
void SetThreshold(log::Level least);

void Write(log::Level level, std::string_view message);
// An empty line removes the status.
void ShowStatus(std::string line);

}  // namespace slidemill::console
