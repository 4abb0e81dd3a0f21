// A driver whose buffers start full of rubbish and lie between guard bytes, and that notes which kernels have run.
#pragma once

#include <gtest/gtest.h>

#include <set>

#include "kernels/device/driver.h"

namespace slidemill::test {

// For one thread.
class GuardedDriver final : public Driver {
 public:
  GuardedDriver(std::unique_ptr<Driver> driver, bool has_guards)
      : driver_(std::move(driver)), queue_(driver_->NewQueue()), has_guards_(has_guards) {}

  const std::set<std::string>& launched() const { return launched_; }

  Buffer Allocate(size_t bytes) override {
    if (!has_guards_) return driver_->Allocate(bytes);
    const size_t total = bytes + 2 * kGuard;
    const Buffer whole = driver_->Allocate(total);
    queue_->Fill(whole, kRubbish, total);
    queue_->Finish();
    const Buffer inner = driver_->Slice(whole, kGuard, bytes);
    return {inner.get(), [this, whole, inner, total](std::byte* /*handle*/) {
              std::vector<uint8_t> contents(total);
              queue_->Read(whole, std::as_writable_bytes(std::span(contents)));
              queue_->Finish();
              EXPECT_EQ(std::count(contents.begin(), contents.begin() + kGuard, kRubbish), kGuard)
                  << "written before a buffer";
              EXPECT_EQ(std::count(contents.end() - kGuard, contents.end(), kRubbish), kGuard)
                  << "written after a buffer";
            }};
  }

  std::unique_ptr<Queue> NewQueue() override { return std::make_unique<NotingQueue>(driver_->NewQueue(), launched_); }

  Buffer Slice(const Buffer& whole, size_t offset, size_t bytes) override {
    return driver_->Slice(whole, offset, bytes);
  }
  std::shared_ptr<std::byte> AllocatePinned(size_t bytes) override { return driver_->AllocatePinned(bytes); }

 private:
  class NotingQueue final : public Queue {
   public:
    NotingQueue(std::unique_ptr<Queue> queue, std::set<std::string>& launched)
        : queue_(std::move(queue)), launched_(launched) {}

    void Launch(const std::string& kernel, const Groups& groups, std::span<const KernelArgument> arguments) override {
      launched_.insert(kernel);
      queue_->Launch(kernel, groups, arguments);
    }
    void Write(const Buffer& to, std::span<const std::byte> from) override { queue_->Write(to, from); }
    void Read(const Buffer& from, std::span<std::byte> to) override { queue_->Read(from, to); }
    void Fill(const Buffer& buffer, uint8_t value, size_t bytes) override { queue_->Fill(buffer, value, bytes); }
    void Finish() override { queue_->Finish(); }

   private:
    std::unique_ptr<Queue> queue_;
    std::set<std::string>& launched_;
  };

  static constexpr ptrdiff_t kGuard = 4096;
  static constexpr uint8_t kRubbish = 0xA5;

  std::unique_ptr<Driver> driver_;
  std::unique_ptr<Queue> queue_;
  bool has_guards_;
  std::set<std::string> launched_;
};

}  // namespace slidemill::test
