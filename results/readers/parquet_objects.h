// How objects lie in objects.parquet, and its reader. results/writers/parquet.cpp writes it.
#pragma once

#include "core/file.h"
#include "objects/batch.h"
#include "results/arrow/module.h"

namespace slidemill {

// The file's metadata has this key. Its value is JSON with `version`, `schema` and `boxes`, which lists the row and the
// area of each object whose geometry is only its box.
inline constexpr const char* kParquetKey = "slidemill";
inline constexpr int kParquetVersion = 1;

// Loads it at the first call. Throws UsageError if this build or this installation lacks it.
const ArrowModule& Arrow();

// The fields, and then the geometry.
std::vector<ParquetColumn> ParquetColumnsOf(const Schema& schema);

// Throws SlideError.
std::unique_ptr<ObjectSource> OpenParquetObjects(const Path& path);

}  // namespace slidemill
