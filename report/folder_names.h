// The folders of a job's files. Their names may tell of people and projects, so the report leaves them out.
#pragma once

#include <set>

#include "core/json.h"
#include "core/slide_row.h"
#include "results/folders.h"

namespace slidemill {

class FolderNames {
 public:
  // `record` is run.json.
  FolderNames(const JobFolder& out, const Cohort& cohort, const Json& record);

  // Of a path in the text, only the file's name stays.
  std::string RemovedFrom(std::string_view text) const;

 private:
  void AddFoldersOf(std::string_view path);

  std::set<std::string, std::less<>> folders_;  // as they were written, with the closing slash
};

}  // namespace slidemill
