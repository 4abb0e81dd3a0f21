#include "pipeline/survey/model_answers.h"

#include <zlib.h>

#include "core/bytes.h"

namespace slidemill {
namespace {

// A file has the answer's size in 8 bytes, and then the answer in zlib's format, which ends with a checksum.
void StoreAnswer(const Path& file, const std::string& answer) {
  uLongf size = compressBound(answer.size());
  std::string bytes(BytesOf(uint64_t{answer.size()}));
  bytes.resize(sizeof(uint64_t) + size);
  compress2(reinterpret_cast<Bytef*>(&bytes[sizeof(uint64_t)]), &size, reinterpret_cast<const Bytef*>(answer.data()),
            answer.size(), Z_BEST_SPEED);
  bytes.resize(sizeof(uint64_t) + size);
  // Only the last folder is made, so that a late worker cannot bring back a journal that has been removed.
  std::error_code exists;
  std::filesystem::create_directory(file.parent_path(), exists);
  if (std::filesystem::exists(file.parent_path().parent_path())) PublishFile(file, bytes, DraftFile::Safety::kAtomic);
}

// A file that a power cut has damaged is as good as none.
std::optional<std::string> LoadAnswer(const Path& file) {
  constexpr uint64_t kBestCompression = 1032;
  const std::string stored = ReadIfPresent(file).value_or("");
  std::string_view bytes = stored;
  uint64_t size = 0;
  if (!TryTakeBytes(bytes, size) || size > kBestCompression * bytes.size()) return std::nullopt;
  std::string answer(size, '\0');
  uLongf made = size;
  const int outcome = uncompress(reinterpret_cast<Bytef*>(answer.data()), &made,
                                 reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  if (outcome != Z_OK || made != size) return std::nullopt;
  return answer;
}

}  // namespace

// The survey has ended by the first call, and no tile begins before that returns. So nobody is asking.
void ModelAnswers::KeepIn(const Path& folder, uint64_t stamp) {
  const std::lock_guard lock(mutex_);
  if (!folder_.empty()) return;
  folder_ = folder;
  stamp_ = stamp;
  for (const auto& [key, entry] : std::exchange(entries_, {})) {
    if (entry.answer) StoreAnswer(FileOf(key), *entry.answer);
  }
}

std::string ModelAnswers::Recall(int step, Point corner, const std::function<std::string()>& ask) {
  const std::string key = fmt::format("{}-{}-{}", step, corner.x, corner.y);
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[key];
  const Path file = folder_.empty() ? Path() : FileOf(key);
  lock.unlock();

  const std::lock_guard asking(entry.asking);
  if (file.empty()) return entry.answer ? *entry.answer : entry.answer.emplace(ask());
  if (std::optional<std::string> stored = LoadAnswer(file)) return std::move(*stored);
  std::string answer = ask();
  StoreAnswer(file, answer);
  return answer;
}

}  // namespace slidemill
