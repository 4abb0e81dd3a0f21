// Which files in a slide's folder are slidemill's own. No other is ever replaced, moved or removed.
//
// summary.json lists a finished slide's files with their checksums. Until then the journal has a note for each, which
// is made before the file gets its name. Release aad4e45 kept no such record. In its folders a file counts as ours if
// the summary or the survey calls for it and it begins as ours do.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "results/folders.h"

namespace slidemill {

// The record as it is when this is made. Reading throws SlideError, and changing throws OutputError.
class WrittenFiles {
 public:
  explicit WrittenFiles(SlideFolder folder);

  // Whether slidemill wrote the file, and nobody has changed it since.
  bool IsOurs(const Path& file) const;
  // Whether the summary of a finished run lists the file, and something is there.
  bool IsFinished(const Path& file) const;
  // A message that names the first of the user's files that a run with these data files would replace, or an empty
  // text.
  std::string DescribeObstacle(std::vector<std::string> data_files) const;
  // The same for writing these files and no others.
  std::string DescribeObstacleToExport(const std::vector<std::string>& names) const;
  // By name, for the summary.
  std::map<std::string, std::string> Checksums() const;

  // The names that the summary of a finished run lists.
  const std::set<std::string>& listed() const { return listed_; }

  // Gives the journal a note for each of the files, so that the next summary lists them too.
  void CarryOver() const;
  // Removes the survey, the tiles, and the files that were made from them unless a summary lists those.
  void DiscardUnfinished() const;
  // Removes all that is ours, and the folder if that leaves it empty.
  void DiscardAll() const;
  // For a slide that has failed: moves finished results to `Earlier()`, and removes those of the failed run.
  void SetAside() const;

 private:
  void ReadSummary();
  void ReadJournal();
  void RemoveUnlisted() const;

  SlideFolder folder_;
  bool has_summary_ = false;
  bool has_results_ = false;
  // By name. A file that release aad4e45 may have written has no checksum.
  std::map<std::string, std::set<std::string>> checksums_;
  std::set<std::string> listed_;  // in the summary
};

// Throws SlideError if what has that name in the folder is the user's.
void RequireReplaceable(const Path& file, const SlideFolder& folder);

// Publishes a file of the folder, after that check and a note in the journal.
void PublishWithNote(DraftFile& file, const SlideFolder& folder, DraftFile::Safety safety);

// The same for a small file that the same command can make again.
void PublishWithNote(const Path& path, std::string_view bytes, const SlideFolder& folder);

// Undoes SetAside, if that was done. Throws SlideError if a user's file has taken one of the names.
void BringBackEarlier(const SlideFolder& folder);

bool HasNote(const SlideFolder& folder, const std::string& name, const std::string& checksum);
// Removes the notes once a summary lists their files, and the journal if it holds nothing else.
void RemoveNotes(const SlideFolder& folder);

// Removes the journal, and the drafts of killed processes.
void RemoveWorkFiles(const SlideFolder& folder);

}  // namespace slidemill
