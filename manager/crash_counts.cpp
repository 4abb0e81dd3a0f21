#include "manager/crash_counts.h"

#include <array>

#include "core/error.h"
#include "core/text.h"

namespace slidemill {
namespace {

std::string Line(const std::string& id, int count) { return fmt::format("{} {}\n", count, id); }

bool IsCount(std::string_view line) {
  return line.size() > 2 && line[0] >= '0' && line[0] <= '0' + CrashCounts::kGivenUp && line[1] == ' ';
}

}  // namespace

// A crash can tear the last line, and a power cut can fill the file with zeros.
bool CrashCounts::IsSomethingElse(const Path& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return false;
  const std::string start = InputFile(path).ReadAt(0, 3);
  return start.size() == 3 && start[0] != '\0' && !IsCount(start);
}

CrashCounts::CrashCounts(Path path, std::function<void()> before_writing)
    : path_(std::move(path)), before_writing_(std::move(before_writing)) {
  const std::string text = ReadIfPresent(path_).value_or("");
  std::vector<std::string_view> lines = Split(text, '\n');
  lines.pop_back();  // empty, or torn
  for (const std::string_view line : lines) {
    if (IsCount(line)) counts_[std::string(line.substr(2))] = line[0] - '0';
  }
  std::erase_if(counts_, [](const auto& entry) { return entry.second == 0; });
  Compact();
}

int CrashCounts::Count(const std::string& id) const {
  const auto found = counts_.find(id);
  return found != counts_.end() ? found->second : 0;
}

void CrashCounts::Note(const std::string& id, int count) {
  if (count == Count(id)) return;
  counts_[id] = count;
  if (count == 0) counts_.erase(id);
  WriteIfPossible([&] { AppendToFile(path_, std::array<std::string_view, 1>{Line(id, count)}); });
}

void CrashCounts::Compact() const {
  std::string text;
  for (const auto& [id, count] : counts_) text += Line(id, count);
  WriteIfPossible([&] {
    if (text.empty()) return Remove(path_);
    PublishFile(path_, text, DraftFile::Safety::kAtomic);
  });
}

void CrashCounts::WriteIfPossible(const std::function<void()>& write) const try {
  if (path_.empty()) return;
  before_writing_();
  write();
} catch (const OutputError&) {
  return;
}

}  // namespace slidemill
