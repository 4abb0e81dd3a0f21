// The user's table of `--with`, matched to a study's slides.
#pragma once

#include "study/stored_study.h"

namespace slidemill {

struct JoinedTable {
  std::vector<std::string> columns;                            // without the key
  std::vector<std::optional<std::vector<std::string>>> cells;  // by slide
};

// The key is the table's first column that the study has too. It warns of the keys that only one side has. Throws
// UsageError.
JoinedTable JoinTable(const Path& table, const StoredStudy& study);

}  // namespace slidemill
