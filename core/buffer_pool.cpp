#include "core/buffer_pool.h"

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "core/geometry.h"

namespace slidemill {
namespace {

constexpr size_t kPage = 4 << 10;
constexpr size_t kHugePage = 2 << 20;
// An idle buffer may be this many times as large as needed, so that the small tiles at a slide's edge take the buffers
// of whole ones, and need no fresh pages.
constexpr size_t kLoosestFit = 5;

std::shared_ptr<std::byte> Map(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), [bytes](std::byte* mapped) {
            ASAN_UNPOISON_MEMORY_REGION(mapped, bytes);
            munmap(mapped, bytes);
          }};
}

// Leaves an eighth to spare, so that a buffer made for a tile at the slide's edge serves an inner tile too.
size_t CapacityFor(size_t bytes) { return RoundUp(bytes + bytes / 8 + 1, kPage); }

}  // namespace

BufferPool& BufferPool::Shared() {
  static BufferPool pool;
  return pool;
}

std::shared_ptr<std::byte> BufferPool::Take(size_t bytes) {
  std::unique_lock lock(mutex_);
  size_t capacity = CapacityFor(bytes);
  std::shared_ptr<std::byte> memory;
  if (const auto fit = idle_.lower_bound(bytes); fit != idle_.end() && fit->first <= kLoosestFit * capacity) {
    std::tie(capacity, memory) = *fit;
    idle_.erase(fit);
  } else {
    memory = source_ ? source_(capacity) : Map(capacity);
    held_ += capacity;
  }
  lent_ += capacity;
  most_lent_ = std::max(most_lent_, lent_);
  if (!source_) FreeIdleBeyond(most_lent_ + most_lent_ / 4);
  lock.unlock();
  if (!source_) {
    ASAN_POISON_MEMORY_REGION(memory.get(), capacity);
    ASAN_UNPOISON_MEMORY_REGION(memory.get(), bytes);
  }
  return {memory.get(),
          [this, memory, capacity](std::byte* /*lent*/) mutable { GiveBack(std::move(memory), capacity); }};
}

void BufferPool::GiveBack(std::shared_ptr<std::byte> memory, size_t capacity) {
  if (!source_) ASAN_POISON_MEMORY_REGION(memory.get(), capacity);
  const std::lock_guard lock(mutex_);
  lent_ -= capacity;
  // Before its equals, since it is the likeliest to be in the cache.
  idle_.emplace_hint(idle_.lower_bound(capacity), capacity, std::move(memory));
}

void BufferPool::FreeIdleBeyond(size_t most_held) {
  while (held_ > most_held) held_ -= idle_.extract(idle_.begin()).key();
}

void BufferPool::Trim() {
  const std::lock_guard lock(mutex_);
  FreeIdleBeyond(lent_);
}

size_t BufferPool::HeldBytes() const {
  const std::lock_guard lock(mutex_);
  return held_;
}

}  // namespace slidemill
