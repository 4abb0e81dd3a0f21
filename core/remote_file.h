// An object on a server, read in blocks that are fetched ahead and kept for a while. InputFile uses it for a URL.
#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace slidemill {

// Any threads may call it. It throws MissingFile and ReadError, the latter also if the object changes.
class RemoteFile : public std::enable_shared_from_this<RemoteFile> {
 public:
  // A slide's file is opened many times over, so all that do so at about one time get the same.
  static std::shared_ptr<RemoteFile> Open(const std::string& name);

  explicit RemoteFile(std::string name) : name_(std::move(name)) {}

  uint64_t size() const { return size_; }
  const std::string& version() const { return version_; }

  size_t ReadAt(uint64_t offset, std::span<char> bytes);
  // Missing blocks that follow each other are fetched by one request, and several requests run at once.
  void Expect(uint64_t offset, uint64_t bytes);

 private:
  using Promises = std::vector<std::promise<std::string>>;

  void FetchHead();
  void Fetch(uint64_t first_block, Promises& blocks);
  std::vector<std::shared_future<std::string>> BlocksUnder(uint64_t offset, uint64_t bytes);

  std::string name_;
  std::mutex opening_;
  uint64_t id_ = 0;             // Zero until the object is open.
  std::exception_ptr absence_;  // Zarr leaves out empty chunks, and each is asked for several times.
  double absent_until_ = 0;
  uint64_t size_ = 0;
  std::string version_;
  std::atomic<bool> has_changed_ = false;
};

// Begins to open an object and to fetch all of it. A failure is left for whoever reads it.
void ExpectWholeFile(std::string name);

}  // namespace slidemill
