// Pixel memory that is reused from tile to tile, so that the steady state has no page faults.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>

namespace slidemill {

// Thread-safe. It must outlive its buffers.
class BufferPool {
 public:
  static constexpr size_t kAlignment = 64;

  BufferPool() = default;
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool();

  // The pool behind every image in this process.
  static BufferPool& Shared();

  // At least `bytes` bytes that hold anything. They return to the pool with the last copy of the pointer.
  std::shared_ptr<std::byte> Take(size_t bytes);

  // Lent or idle. At most one and a half times the most that was ever lent at once.
  size_t HeldBytes() const;

 private:
  void GiveBack(std::byte* memory, size_t capacity);

  mutable std::mutex mutex_;
  std::multimap<size_t, std::byte*> idle_;  // by capacity
  size_t held_ = 0;
  size_t lent_ = 0;
  size_t most_lent_ = 0;
};

}  // namespace slidemill
