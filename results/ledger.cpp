#include "results/ledger.h"

#include "core/error.h"
#include "core/text.h"

namespace slidemill {
namespace {

Path LedgerOf(const Path& file) { return file.parent_path() / ".slidemill-written"; }

// A line is this key and a checksum. Lines are only ever added, so commands that run at once lose none.
std::string KeyOf(const Path& file) { return fmt::format("\n{:016x} ", Hash(file.filename().native())); }

}  // namespace

Authorship AuthorshipOf(const Path& file) {
  if (!IsOccupied(file)) return Authorship::kFree;
  const std::string ledger = ReadIfPresent(LedgerOf(file)).value_or("");
  if (!std::filesystem::is_regular_file(file) || ledger.find(KeyOf(file)) == std::string::npos)
    return Authorship::kForeign;
  return ledger.find(KeyOf(file) + ChecksumOfFile(file)) != std::string::npos ? Authorship::kFree : Authorship::kEdited;
}

// The note comes first, so that a kill leaves no file of ours that the ledger lacks.
void PublishNoted(const Path& file, std::string_view bytes) {
  DraftFile draft(file);
  draft.Append(bytes);
  const std::string line = KeyOf(file) + draft.Checksum();
  if (ReadIfPresent(LedgerOf(file)).value_or("").find(line) == std::string::npos)
    AppendToFile(LedgerOf(file), std::array<std::string_view, 1>{line});
  draft.Publish();
}

void PublishUnlessEdited(const Path& file, std::string_view bytes) {
  if (AuthorshipOf(file) != Authorship::kFree && ReadIfPresent(file) != bytes)
    throw UsageError("{} is not as slidemill wrote it, and would be replaced; move it, and run the command again",
                     file.string());
  PublishNoted(file, bytes);
}

}  // namespace slidemill
