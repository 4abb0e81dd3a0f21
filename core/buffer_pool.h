// Pixel memory that is reused from tile to tile, so that the steady state has no page faults.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace slidemill {

// Thread-safe. It must outlive its buffers.
class BufferPool {
 public:
  static constexpr size_t kAlignment = 64;

  using Source = std::function<std::shared_ptr<std::byte>(size_t bytes)>;

  BufferPool() = default;
  // For a driver's memory. Only Trim frees any of it, since freeing waits for all of the device's work.
  explicit BufferPool(Source source) : source_(std::move(source)) {}
  BufferPool(const BufferPool&) = delete;
  BufferPool& operator=(const BufferPool&) = delete;
  ~BufferPool() = default;

  // The pool behind every image in this process.
  static BufferPool& Shared();

  // At least `bytes` bytes that hold anything. They return to the pool with the last copy of the pointer.
  std::shared_ptr<std::byte> Take(size_t bytes);

  // Frees the idle memory.
  void Trim();

  // Lent or idle. Of the host's memory, at most a quarter more than the most that was ever lent at once.
  size_t HeldBytes() const;

 private:
  void GiveBack(std::shared_ptr<std::byte> memory, size_t capacity);
  void FreeIdleBeyond(size_t most_held);

  Source source_;
  mutable std::mutex mutex_;
  std::multimap<size_t, std::shared_ptr<std::byte>> idle_;  // by capacity
  size_t held_ = 0;
  size_t lent_ = 0;
  size_t most_lent_ = 0;
};

}  // namespace slidemill
