// How the reference pages show columns.
#pragma once

#include "ops/operation.h"

namespace slidemill {

// With the name and the unit that it has on a slide with a scale.
Column AsInTable(Column column);

// The columns depend on each slide's classes and regions, for which CLASS stands.
std::vector<Column> ColumnsOfSlideStep(const Operation& operation, Signature step);

// As a table in Markdown.
void PrintColumns(const std::vector<Column>& columns);

}  // namespace slidemill
