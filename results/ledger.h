// Which files slidemill has written into a folder of the user's, such as tables of `summarize`. A hidden file in that
// folder has their names and checksums.
#pragma once

#include "core/file.h"

namespace slidemill {

enum class Authorship : uint8_t {
  kFree,    // Nothing is there, or what slidemill has written.
  kEdited,  // slidemill has written a file of that name, which has changed since.
  kForeign,
};

Authorship AuthorshipOf(const Path& file);

// Publishes the file and notes it in the ledger. Throws OutputError.
void PublishNoted(const Path& file, std::string_view bytes);

// The same, but it throws UsageError rather than replace anything that could not be made again.
void PublishUnlessEdited(const Path& file, std::string_view bytes);

}  // namespace slidemill
