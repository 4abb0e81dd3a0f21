#include "pipeline/survey/input_versions.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <ctime>

#include "core/bytes.h"
#include "core/remote_file.h"
#include "core/url.h"
#include "input/zarr/zarr_image.h"

namespace slidemill {
namespace {

constexpr std::array kInputFiles{&SlideInput::file, &SlideInput::roi, &SlideInput::labels};

int64_t Nanoseconds(const timespec& time) {
  constexpr int64_t kLatest = 9'000'000'000;
  return std::clamp<int64_t>(time.tv_sec, -kLatest, kLatest) * 1'000'000'000 + time.tv_nsec;
}

[[noreturn]] void FailOnChange(const std::string& file) {
  throw SlideError("{} has changed during the run; run the same command again once it is final", file);
}

}  // namespace

// Files get their times from the coarse clock.
InputVersions::InputVersions(const SlideInput& input) {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  time_ = Nanoseconds(now);
  for (size_t i = 0; i < files_.size(); ++i) files_[i] = VersionOf(input.*kInputFiles[i]);
}

// Every range that is read must have the same version, so the one from the object's opening serves.
InputVersions::Version InputVersions::VersionOnServer(const std::string& name) try {
  const std::shared_ptr<RemoteFile> file = RemoteFile::Open(name);
  return {1, static_cast<int64_t>(file->size()), static_cast<int64_t>(Hash(file->version())), INT64_MAX};
} catch (const ReadError&) {
  return {};  // Whoever reads the slide tells of this.
}

// Only opening a file makes NFS ask its server.
InputVersions::Version InputVersions::VersionOf(const std::string& path) {
  if (path.empty()) return {};
  if (IsUrl(path)) return IsZarr(path) ? Version() : VersionOnServer(path);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!file.IsOpen() || fstat(file.get(), &status) != 0) return {};
  return {static_cast<int64_t>(status.st_ino), status.st_size, Nanoseconds(status.st_mtim),
          Nanoseconds(status.st_ctim)};
}

void InputVersions::Store(const Path& file) const { PublishFile(file, BytesOf(*this), DraftFile::Safety::kAtomic); }

std::optional<InputVersions> InputVersions::Load(const Path& file) {
  const std::string stored = ReadIfPresent(file).value_or("");
  if (stored.size() != sizeof(InputVersions)) return std::nullopt;
  InputVersions versions;
  std::string_view bytes = stored;
  TakeBytes(bytes, versions.time_, versions.files_);
  return versions;
}

// Each node may have a copy of its own under the same path, which differs in all but its bytes. That is older than
// the survey.
bool InputVersions::HasChanged(size_t file, const InputVersions& surveyed) const {
  return files_[file] != surveyed.files_[file] && files_[file].changed >= surveyed.time_;
}

void InputVersions::RequireSameAs(const InputVersions& earlier, const SlideInput& input) const {
  for (size_t i = 0; i < files_.size(); ++i) {
    if (files_[i] != earlier.files_[i]) FailOnChange(input.*kInputFiles[i]);
  }
}

void InputVersions::RequireAsSurveyed(const InputVersions& surveyed, const SlideInput& input) const {
  for (size_t i = 0; i < files_.size(); ++i) {
    if (HasChanged(i, surveyed)) FailOnChange(input.*kInputFiles[i]);
  }
}

bool InputVersions::HasChangedSince(const InputVersions& surveyed) const {
  for (size_t i = 0; i < files_.size(); ++i) {
    if (HasChanged(i, surveyed)) return true;
  }
  return false;
}

bool InputVersions::WasEditedSince(const InputVersions& surveyed) const {
  return !std::ranges::equal(files_, surveyed.files_, [](const Version& now, const Version& then) {
    return now.inode != then.inode || now.modified == then.modified;
  });
}

}  // namespace slidemill
