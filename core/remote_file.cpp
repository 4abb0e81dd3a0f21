#include "core/remote_file.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <thread>

#include "core/clock.h"
#include "core/file.h"
#include "core/range_fetch.h"
#include "core/url.h"

namespace slidemill {
namespace {

constexpr uint64_t kBlockSize = 256 << 10;
constexpr size_t kBlocksPerRequest = 8;
constexpr size_t kBlocksKept = 512;
constexpr int kMostRequestsAtOnce = 32;
constexpr double kSecondsKeptOpen = 10;

using Block = std::shared_future<std::string>;

// The blocks of all objects, by the object's id and their number. The one that was used longest ago goes first.
class BlockCache {
 public:
  using Key = std::pair<uint64_t, uint64_t>;

  // If the block is not there, it is to be the one that `promise` gives, and this returns true with it.
  std::pair<Block, bool> FindOrAdd(Key key, std::promise<std::string>& promise) {
    const std::lock_guard lock(mutex_);
    const auto [place, is_new] = places_.try_emplace(key);
    if (is_new) place->second = by_use_.insert(by_use_.end(), {key, promise.get_future().share()});
    by_use_.splice(by_use_.end(), by_use_, place->second);
    if (by_use_.size() > kBlocksKept) {
      places_.erase(by_use_.front().first);
      by_use_.pop_front();
    }
    return {by_use_.back().second, is_new};
  }

  void Forget(Key key) {
    const std::lock_guard lock(mutex_);
    if (const auto place = places_.extract(key)) by_use_.erase(place.mapped());
  }

 private:
  std::mutex mutex_;
  std::list<std::pair<Key, Block>> by_use_;
  std::map<Key, decltype(by_use_)::iterator> places_;
};

// A thread is started whenever all are busy, up to a limit.
class FetchingThreads {
 public:
  void Add(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(work));
    if (std::ssize(waiting_) > idle_ && threads_ < kMostRequestsAtOnce) {
      std::thread(&FetchingThreads::Serve, this).detach();
      ++threads_;
    }
    has_work_.notify_one();
  }

 private:
  [[noreturn]] void Serve() {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      ++idle_;
      has_work_.wait(lock, [this] { return !waiting_.empty(); });
      --idle_;
      const std::function<void()> work = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      work();
    }
  }

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::deque<std::function<void()>> waiting_;
  int threads_ = 0;
  int idle_ = 0;
};

struct Remotes {
  BlockCache blocks;
  FetchingThreads threads;
  std::atomic<uint64_t> last_id = 0;
  std::mutex mutex;
  std::map<std::string, std::pair<std::shared_ptr<RemoteFile>, double>>
      files;  // each with the time of its last opening
  double next_sweep = 0;
};

// The table is never destroyed, since a fetch may still run when the process ends.
Remotes& TheRemotes() {
  static auto* const kRemotes = new Remotes;
  return *kRemotes;
}

}  // namespace

void ExpectWholeFile(std::string name) {
  TheRemotes().threads.Add([name = std::move(name)] {
    try {
      RemoteFile::Open(name)->Expect(0, UINT64_MAX);
    } catch (const ReadError&) {
      return;
    }
  });
}

std::shared_ptr<RemoteFile> RemoteFile::Open(const std::string& name) {
  Remotes& remotes = TheRemotes();
  std::unique_lock lock(remotes.mutex);
  const double now = Now();
  if (now >= remotes.next_sweep) {
    std::erase_if(remotes.files, [now](const auto& entry) {
      return entry.second.first.use_count() == 1 && now > entry.second.second + kSecondsKeptOpen;
    });
    remotes.next_sweep = now + 1;
  }
  auto& [kept, opened] = remotes.files[name];
  if (!kept || (kept->has_changed_ && kept.use_count() == 1)) kept = std::make_shared<RemoteFile>(name);
  opened = now;
  std::shared_ptr<RemoteFile> file = kept;
  lock.unlock();
  file->FetchHead();
  return file;
}

void RemoteFile::FetchHead() {
  const std::lock_guard lock(opening_);
  if (id_ != 0) return;
  if (absence_ && Now() < absent_until_) std::rethrow_exception(absence_);
  FetchedRange head;
  try {
    head = FetchRange(name_, 0, kBlockSize);
  } catch (const MissingFile&) {
    absence_ = std::current_exception();
    absent_until_ = Now() + kSecondsKeptOpen;
    throw;
  }
  size_ = head.object_size;
  version_ = std::move(head.version);
  id_ = ++TheRemotes().last_id;
  std::promise<std::string> block;
  TheRemotes().blocks.FindOrAdd({id_, 0}, block);
  block.set_value(std::move(head.bytes));
}

// Blocks that have failed are forgotten, so that a later read tries again.
void RemoteFile::Fetch(uint64_t first_block, Promises& blocks) try {
  const FetchedRange range = FetchRange(name_, first_block * kBlockSize, blocks.size() * kBlockSize);
  if (range.object_size != size_ || range.version != version_) {
    has_changed_ = true;
    throw ReadError("{} has changed during the run; run the same command again once it is final",
                    WithoutSecrets(name_));
  }
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i].set_value(range.bytes.substr(i * kBlockSize, kBlockSize));
} catch (const ReadError&) {
  for (size_t i = 0; i < blocks.size(); ++i) {
    TheRemotes().blocks.Forget({id_, first_block + i});
    blocks[i].set_exception(std::current_exception());
  }
}

std::vector<Block> RemoteFile::BlocksUnder(uint64_t offset, uint64_t bytes) {
  std::vector<Block> blocks;
  if (offset >= size_ || bytes == 0) return blocks;
  auto missing = std::make_shared<Promises>();
  const auto fetch_before = [&](uint64_t end) {
    if (missing->empty()) return;
    TheRemotes().threads.Add(
        [self = shared_from_this(), end, missing] { self->Fetch(end - missing->size(), *missing); });
    missing = std::make_shared<Promises>();
  };
  const uint64_t last = (offset + std::min(bytes, size_ - offset) - 1) / kBlockSize;
  for (uint64_t number = offset / kBlockSize; number <= last; ++number) {
    std::promise<std::string> promise;
    const auto [block, is_new] = TheRemotes().blocks.FindOrAdd({id_, number}, promise);
    blocks.push_back(block);
    if (!is_new || missing->size() == kBlocksPerRequest) fetch_before(number);
    if (is_new) missing->push_back(std::move(promise));
  }
  fetch_before(last + 1);
  return blocks;
}

// More than a quarter of the cache would push out what other readers wait for.
void RemoteFile::Expect(uint64_t offset, uint64_t bytes) {
  BlocksUnder(offset, std::min(bytes, kBlocksKept / 4 * kBlockSize));
}

size_t RemoteFile::ReadAt(uint64_t offset, std::span<char> bytes) {
  size_t done = 0;
  for (const Block& block : BlocksUnder(offset, bytes.size())) {
    done += block.get().copy(bytes.data() + done, bytes.size() - done, (offset + done) % kBlockSize);
  }
  return done;
}

}  // namespace slidemill
