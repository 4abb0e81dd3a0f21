// How the reference pages show columns.
#pragma once

#include "ops/operation.h"

namespace slidemill {

// With the name and the unit that it has on a slide with a scale.
Column AsInTable(Column column);

// As a table in Markdown.
void PrintColumns(const std::vector<Column>& columns);

}  // namespace slidemill
