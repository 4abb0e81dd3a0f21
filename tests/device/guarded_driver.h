// A driver whose buffers start full of rubbish and lie between guard bytes, and that notes which kernels have run.
#pragma once

#include <gtest/gtest.h>

#include <set>

#include "device/driver.h"

namespace slidemill::test {

// For one thread.
class GuardedDriver final : public Driver {
 public:
  GuardedDriver(std::unique_ptr<Driver> driver, bool has_guards)
      : driver_(std::move(driver)), has_guards_(has_guards) {}

  const std::set<std::string>& launched() const { return launched_; }

  Buffer Allocate(size_t bytes) override {
    if (!has_guards_) return driver_->Allocate(bytes);
    const size_t total = bytes + 2 * kGuard;
    const Buffer whole = driver_->Allocate(total);
    driver_->Fill(Lane::kCompute, whole, kRubbish, total);
    const Buffer inner = driver_->Slice(whole, kGuard, bytes);
    return {inner.get(), [this, whole, inner, total](std::byte* /*handle*/) {
              std::vector<uint8_t> contents(total);
              driver_->Read(Lane::kCompute, whole, std::as_writable_bytes(std::span(contents)));
              EXPECT_EQ(std::count(contents.begin(), contents.begin() + kGuard, kRubbish), kGuard)
                  << "written before a buffer";
              EXPECT_EQ(std::count(contents.end() - kGuard, contents.end(), kRubbish), kGuard)
                  << "written after a buffer";
            }};
  }

  void Launch(Lane lane, const std::string& kernel, const Groups& groups,
              std::span<const KernelArgument> arguments) override {
    launched_.insert(kernel);
    driver_->Launch(lane, kernel, groups, arguments);
  }

  Buffer Slice(const Buffer& whole, size_t offset, size_t bytes) override {
    return driver_->Slice(whole, offset, bytes);
  }
  std::shared_ptr<std::byte> AllocatePinned(size_t bytes) override { return driver_->AllocatePinned(bytes); }
  void Write(Lane lane, const Buffer& to, std::span<const std::byte> from) override { driver_->Write(lane, to, from); }
  void Read(Lane lane, const Buffer& from, std::span<std::byte> to) override { driver_->Read(lane, from, to); }
  void Finish(Lane lane) override { driver_->Finish(lane); }
  void Fill(Lane lane, const Buffer& buffer, uint8_t value, size_t bytes) override {
    driver_->Fill(lane, buffer, value, bytes);
  }

 private:
  static constexpr ptrdiff_t kGuard = 4096;
  static constexpr uint8_t kRubbish = 0xA5;

  std::unique_ptr<Driver> driver_;
  bool has_guards_;
  std::set<std::string> launched_;
};

}  // namespace slidemill::test
