#include "core/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <set>
#include <system_error>
#include <thread>

#include "core/error.h"
#include "core/remote_file.h"
#include "core/url.h"

namespace slidemill {
namespace {

constexpr std::string_view kDraftPrefix = ".draft-";
constexpr int64_t kWritebackStep = 8 << 20;

[[noreturn]] void FailToWrite(const Path& path) {
  throw OutputError("cannot write {}: {}", path.string(), DescribeErrno());
}

void WriteAll(const Descriptor& file, std::string_view bytes, const Path& path) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) FailToWrite(path);
    if (count > 0) bytes.remove_prefix(count);
  }
}

// `attempt` is a call of read or pread. A network file system may fail once and then recover.
template <class Attempt>
ssize_t ReadPatiently(const Attempt& attempt) {
  constexpr int kMostFailures = 3;
  constexpr std::chrono::milliseconds kPause(20);
  for (int failures = 0;;) {
    const ssize_t count = attempt();
    if (count >= 0) return count;
    if (errno == EINTR) continue;
    if (errno != EIO || ++failures == kMostFailures) return count;
    std::this_thread::sleep_for(failures * kPause);
  }
}

std::string FormatChecksum(uint64_t size, const Hasher& hasher) {
  return fmt::format("{}-{:016x}", size, hasher.Value());
}

std::string ChecksumOfFolder(const Path& folder) {
  std::set<Path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) files.insert(entry.path());
  }
  Hasher hasher;
  uint64_t size = 0;
  for (const Path& file : files) {
    hasher.Add(fmt::format("{}={}\n", file.lexically_relative(folder).string(), ChecksumOfFile(file)));
    size += std::filesystem::file_size(file);
  }
  return FormatChecksum(size, hasher);
}

// Network file systems report a full disk as late as this.
void Close(Descriptor& file, const Path& path) {
  if (close(file.Release()) != 0 && errno != EINTR) FailToWrite(path);
}

}  // namespace

std::string DescribeErrno() { return std::generic_category().message(errno); }

Descriptor::~Descriptor() {
  if (IsOpen()) close(number_);
}

// O_NONBLOCK lets us refuse a named pipe rather than wait for its writer.
InputFile::InputFile(Path path) : path_(std::move(path)) {
  if (IsUrl(path_.native())) {
    remote_ = RemoteFile::Open(path_);
    size_ = remote_->size();
    return;
  }
  descriptor_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!descriptor_.IsOpen() || fstat(descriptor_.get(), &status) != 0) {
    if (errno == ENOENT) throw MissingFile("cannot open {}: {}", path_.string(), DescribeErrno());
    throw ReadError("cannot open {}: {}", path_.string(), DescribeErrno());
  }
  if (!S_ISREG(status.st_mode)) throw SlideError("{} is not a regular file", path_.string());
  size_ = status.st_size;
}

size_t InputFile::ReadAt(uint64_t offset, std::span<char> bytes) const {
  if (remote_) return remote_->ReadAt(offset, bytes);
  size_t done = 0;
  while (done < bytes.size() && offset < size_) {
    const ssize_t count = ReadPatiently([&] {
      return pread(descriptor_.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    });
    if (count == 0) break;
    if (count < 0) throw ReadError("cannot read {}: {}", path_.string(), DescribeErrno());
    done += count;
  }
  return done;
}

void InputFile::Expect(uint64_t offset, uint64_t bytes) const {
  if (remote_) return remote_->Expect(offset, bytes);
  posix_fadvise(descriptor_.get(), static_cast<off_t>(offset), static_cast<off_t>(bytes), POSIX_FADV_WILLNEED);
}

std::string InputFile::ReadAt(uint64_t offset, size_t at_most) const {
  std::string bytes(std::min<uint64_t>(at_most, size_ - std::min(size_, offset)), '\0');
  bytes.resize(ReadAt(offset, std::span(bytes)));
  return bytes;
}

LocalFile::LocalFile(const Path& path) try : path_(path) {
  constexpr size_t kPiece = 4 << 20;
  if (!IsUrl(path.native())) return;
  const InputFile object(path);
  std::string name = std::filesystem::temp_directory_path() / "slidemill-XXXXXX";
  copy_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (!copy_.IsOpen() || unlink(name.c_str()) != 0) FailToWrite(name);
  for (uint64_t offset = 0; offset < object.size(); offset += kPiece)
    WriteAll(copy_, object.ReadAt(offset, kPiece), name);
  path_ = fmt::format("/proc/self/fd/{}", copy_.get());
} catch (const OutputError& error) {
  throw SlideError("{}", error.what());
}

std::string ReadUserFile(const Path& path, size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.IsOpen()) throw UsageError("cannot open {}: {}", path.string(), DescribeErrno());
  std::string bytes;
  std::array<char, 16 << 10> piece{};
  while (const ssize_t count = ReadPatiently([&] { return read(file.get(), piece.data(), piece.size()); })) {
    if (count < 0) throw UsageError("cannot read {}: {}", path.string(), DescribeErrno());
    bytes.append(piece.data(), count);
    if (bytes.size() > limit) throw UsageError("{} is larger than the limit of {} MiB", path.string(), limit >> 20);
  }
  return bytes;
}

std::optional<std::string> ReadIfPresent(const Path& path) {
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  const InputFile file(path);
  return file.ReadAt(0, file.size());
}

std::string ChecksumOfFile(const Path& path) {
  constexpr size_t kPiece = 256 << 10;
  if (std::error_code absent; std::filesystem::is_directory(path, absent)) return ChecksumOfFolder(path);
  const InputFile file(path);
  Hasher hasher;
  for (uint64_t offset = 0; offset < file.size(); offset += kPiece) hasher.Add(file.ReadAt(offset, kPiece));
  return FormatChecksum(file.size(), hasher);
}

bool IsOccupied(const Path& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size > 0);
}

bool FileStartsWith(const Path& path, std::string_view start) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent) && InputFile(path).ReadAt(0, start.size()) == start;
}

void MakeFolder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw OutputError("cannot make the folder {}: {}", path.string(), error.message());
}

void Remove(const Path& path) {
  std::error_code error;
  std::filesystem::remove_all(path, error);
  if (error) throw OutputError("cannot remove {}: {}", path.string(), error.message());
}

// Small pieces are gathered, since each write may be a request to a server.
void AppendToFile(const Path& path, std::span<const std::string_view> pieces) {
  constexpr size_t kLargestGathered = 1 << 20;
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!file.IsOpen()) FailToWrite(path);
  std::string gathered;
  for (const std::string_view piece : pieces) {
    if (gathered.size() + piece.size() > kLargestGathered) {
      WriteAll(file, gathered, path);
      gathered.clear();
    }
    if (piece.size() > kLargestGathered) {
      WriteAll(file, piece, path);
    } else {
      gathered += piece;
    }
  }
  WriteAll(file, gathered, path);
  Close(file, path);
}

DraftFile::DraftFile(Path final_path)
    : final_path_(std::move(final_path)),
      draft_path_(final_path_.parent_path() / (std::string(kDraftPrefix) + UniqueName())),
      descriptor_(open(draft_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!descriptor_.IsOpen()) FailToWrite(final_path_);
}

DraftFile::~DraftFile() {
  if (std::error_code ignored; !draft_path_.empty()) std::filesystem::remove_all(draft_path_, ignored);
}

// The descriptor then stands for the folder, so that publishing goes the same way.
const Path& DraftFile::AsFolder() {
  Remove(draft_path_);
  if (mkdir(draft_path_.c_str(), 0777) != 0) FailToWrite(final_path_);
  descriptor_ = Descriptor(open(draft_path_.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor_.IsOpen()) FailToWrite(final_path_);
  is_folder_ = true;
  return draft_path_;
}

void DraftFile::RemoveLeftovers(const Path& folder) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kDraftPrefix) && IsUniqueName(name.substr(kDraftPrefix.size())))
      std::filesystem::remove_all(entry.path(), absent);
  }
}

void DraftFile::Flush() {
  WriteAll(descriptor_, pending_, final_path_);
  hasher_.Add(pending_);
  written_ += std::ssize(pending_);
  pending_.clear();
  // The disk works while we do, which leaves little for Publish to wait for. Pages that it has taken are
  // given back, so that a large file does not push the slides and the journal out of the cache.
  if (written_ - sent_to_disk_ >= kWritebackStep) {
    sync_file_range(descriptor_.get(), sent_to_disk_, written_ - sent_to_disk_, SYNC_FILE_RANGE_WRITE);
    const off_t older = sent_to_disk_ - 3 * kWritebackStep;
    if (older >= 0) posix_fadvise(descriptor_.get(), older, 2 * kWritebackStep, POSIX_FADV_DONTNEED);
    sent_to_disk_ = written_;
  }
}

// What a library has written through the descriptor must be read back.
std::string DraftFile::Checksum() {
  Flush();
  return written_ > 0 ? FormatChecksum(written_, hasher_) : ChecksumOfFile(draft_path_);
}

void DraftFile::Publish(Safety safety) {
  Flush();
  const auto sync = is_folder_ ? syncfs : fdatasync;
  if (safety == Safety::kDurable && sync(descriptor_.get()) != 0 && errno != EINVAL) FailToWrite(final_path_);
  Close(descriptor_, final_path_);
  // A folder cannot be renamed over another, so the earlier one becomes a draft first.
  const Path earlier = final_path_.parent_path() / (std::string(kDraftPrefix) + UniqueName());
  if (is_folder_ && rename(final_path_.c_str(), earlier.c_str()) != 0 && errno != ENOENT) FailToWrite(final_path_);
  if (rename(draft_path_.c_str(), final_path_.c_str()) != 0) FailToWrite(final_path_);
  draft_path_.clear();
  if (is_folder_) Remove(earlier);
}

void PublishFile(const Path& path, std::string_view bytes, DraftFile::Safety safety) {
  DraftFile file(path);
  file.Append(bytes);
  file.Publish(safety);
}

std::string UniqueName() {
  uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) throw OutputError("the system gives no random numbers: {}", DescribeErrno());
  return fmt::format("{:016x}", bits);
}

bool IsUniqueName(std::string_view text) {
  return text.size() == 16 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace slidemill
