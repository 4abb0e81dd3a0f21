#include "manager/death_ledger.h"

#include <array>

#include "core/error.h"
#include "core/text.h"

namespace slidemill {
namespace {

std::string Line(const std::string& id, int count) { return fmt::format("{} {}\n", count, id); }

template <class Write>
void IfPossible(const Write& write) {
  try {
    write();
  } catch (const OutputError&) {
    return;
  }
}

}  // namespace

DeathLedger::DeathLedger(Path path) : path_(std::move(path)) {
  const std::string text = ReadIfPresent(path_).value_or("");
  std::vector<std::string_view> lines = Split(text, '\n');
  lines.pop_back();  // empty, or torn
  for (const std::string_view line : lines) {
    if (line.size() > 2 && line[0] >= '0' && line[0] <= '0' + kGivenUp && line[1] == ' ') {
      counts_[std::string(line.substr(2))] = line[0] - '0';
    }
  }
  std::erase_if(counts_, [](const auto& entry) { return entry.second == 0; });
  Tidy();
}

int DeathLedger::Count(const std::string& id) const {
  const auto found = counts_.find(id);
  return found != counts_.end() ? found->second : 0;
}

void DeathLedger::Note(const std::string& id, int count) {
  if (count == Count(id)) return;
  counts_[id] = count;
  if (count == 0) counts_.erase(id);
  if (!path_.empty()) IfPossible([&] { AppendToFile(path_, std::array<std::string_view, 1>{Line(id, count)}); });
}

void DeathLedger::Tidy() const {
  if (path_.empty()) return;
  std::string text;
  for (const auto& [id, count] : counts_) text += Line(id, count);
  IfPossible([&] { text.empty() ? Remove(path_) : PublishFile(path_, text, DraftFile::Safety::kAtomic); });
}

}  // namespace slidemill
