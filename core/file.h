// Reading and writing files, with errors that name the file and the cause.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/error.h"
#include "core/hash.h"

namespace slidemill {

using Path = std::filesystem::path;

std::string DescribeErrno();

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.Release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  bool IsOpen() const { return number_ >= 0; }
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// The system could not deliver a file's bytes, even when asked again. That says nothing about what the file holds,
// so it must never pass for damage or for the absence of something.
class ReadError : public SlideError {
  using SlideError::SlideError;
};

class MissingFile : public ReadError {
  using ReadError::ReadError;
};

// A bucket that may not be listed gives this for an absent key too.
class ForbiddenFile : public ReadError {
  using ReadError::ReadError;
};

class RemoteFile;

// A regular file, or an object under a name from RegisterUrl, that any number of threads may read. Throws SlideError.
class InputFile {
 public:
  explicit InputFile(Path path);

  const Path& path() const { return path_; }
  uint64_t size() const { return size_; }
  // Fills `bytes`, or as much of it as the file holds from `offset` on. Returns how much that was.
  size_t ReadAt(uint64_t offset, std::span<char> bytes) const;
  std::string ReadAt(uint64_t offset, size_t at_most) const;
  // Has the system begin to fetch those bytes, without waiting for them.
  void Expect(uint64_t offset, uint64_t bytes) const;

 private:
  Path path_;
  Descriptor descriptor_;
  std::shared_ptr<RemoteFile> remote_;
  uint64_t size_ = 0;
};

// For a library that opens files by their names. An object on a server is copied to a file that goes with this.
class LocalFile {
 public:
  // Throws SlideError.
  explicit LocalFile(const Path& path);

  const Path& path() const { return path_; }

 private:
  Path path_;
  Descriptor copy_;
};

// A file of the user's, which may also be a pipe. Throws UsageError if it is unreadable or larger than `limit`.
std::string ReadUserFile(const Path& path, size_t limit);

// A file of our own, or nothing if it does not exist.
std::optional<std::string> ReadIfPresent(const Path& path);

// The size and a hash of all the bytes, or of all that a folder holds. Throws SlideError.
std::string ChecksumOfFile(const Path& path);

// Whether a file written there would replace anything that has contents: an empty file has none.
bool IsOccupied(const Path& path);

// Whether it is a regular file that begins so. Throws ReadError.
bool FileStartsWith(const Path& path, std::string_view start);

// The functions below throw OutputError.

void MakeFolder(const Path& path);
void Remove(const Path& path);  // with all that it holds; it need not exist

// Appends and closes. Closing is what shows the bytes to other hosts on NFS.
void AppendToFile(const Path& path, std::span<const std::string_view> pieces);

// A file that gets its name only once it is whole. Until then it is a draft, which the destructor removes.
class DraftFile {
 public:
  // kDurable also survives a power cut, at the price of waiting for the disk.
  enum class Safety { kAtomic, kDurable };

  explicit DraftFile(Path final_path);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  // Removes the drafts that killed processes left in `folder`.
  static void RemoveLeftovers(const Path& folder);

  const Path& final_path() const { return final_path_; }
  int descriptor() const { return descriptor_.get(); }  // for a library that does its own writing

  // Makes the draft a folder, which the caller fills in place of appending.
  const Path& AsFolder();

  void Append(std::string_view bytes) {
    pending_ += bytes;
    if (pending_.size() >= kBufferSize) Flush();
  }
  // What ChecksumOfFile will give, if nothing more is written.
  std::string Checksum();
  void Publish(Safety safety = Safety::kDurable);

 private:
  static constexpr size_t kBufferSize = 256 << 10;

  void Flush();

  Path final_path_;
  Path draft_path_;
  Descriptor descriptor_;
  std::string pending_;
  Hasher hasher_;
  bool is_folder_ = false;
  int64_t written_ = 0;
  int64_t sent_to_disk_ = 0;
};

void PublishFile(const Path& path, std::string_view bytes, DraftFile::Safety safety = DraftFile::Safety::kDurable);

// Sixteen hexadecimal digits that no other call, in any process, returns.
std::string UniqueName();
bool IsUniqueName(std::string_view text);

// A name for a folder that is removed, with all that it holds, when this goes.
struct ScratchFolder {
  explicit ScratchFolder(const Path& parent = std::filesystem::temp_directory_path())
      : path(parent / (".slidemill-" + UniqueName())) {}
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  Path path;
};

}  // namespace slidemill
