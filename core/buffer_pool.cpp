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

std::byte* Map(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<std::byte*>(memory);
}

void Unmap(std::byte* memory, size_t bytes) {
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  munmap(memory, bytes);
}

// Leaves an eighth to spare, so that a buffer made for a tile at the slide's edge serves an inner tile too.
size_t CapacityFor(size_t bytes) { return RoundUp(bytes + bytes / 8 + 1, kPage); }

}  // namespace

BufferPool::~BufferPool() {
  for (const auto& [capacity, memory] : idle_) Unmap(memory, capacity);
}

BufferPool& BufferPool::Shared() {
  static BufferPool pool;
  return pool;
}

std::shared_ptr<std::byte> BufferPool::Take(size_t bytes) {
  std::unique_lock lock(mutex_);
  size_t capacity = CapacityFor(bytes);
  std::byte* memory = nullptr;
  if (const auto fit = idle_.lower_bound(bytes); fit != idle_.end() && fit->first <= capacity + capacity / 2) {
    std::tie(capacity, memory) = *fit;
    idle_.erase(fit);
  } else {
    memory = Map(capacity);
    held_ += capacity;
  }
  lent_ += capacity;
  most_lent_ = std::max(most_lent_, lent_);
  while (held_ > most_lent_ + most_lent_ / 2) {
    const auto smallest = idle_.extract(idle_.begin());
    Unmap(smallest.mapped(), smallest.key());
    held_ -= smallest.key();
  }
  lock.unlock();
  ASAN_POISON_MEMORY_REGION(memory, capacity);
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  return {memory, [this, capacity](std::byte* returned) { GiveBack(returned, capacity); }};
}

void BufferPool::GiveBack(std::byte* memory, size_t capacity) {
  ASAN_POISON_MEMORY_REGION(memory, capacity);
  const std::lock_guard lock(mutex_);
  lent_ -= capacity;
  idle_.emplace(capacity, memory);
}

size_t BufferPool::HeldBytes() const {
  const std::lock_guard lock(mutex_);
  return held_;
}

}  // namespace slidemill
