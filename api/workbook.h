// Excel's .xlsx, as a table of text. It throws UsageError.
#pragma once

#include "core/file.h"

namespace slidemill {

// The first visible sheet as CSV, with a line for each row. A number keeps all its digits, and a whole one the zeros
// and the text that its format adds. Dates are as in ISO 8601, and merged cells all have the first one's value.
std::string WorkbookAsCsv(const Path& path);

}  // namespace slidemill
