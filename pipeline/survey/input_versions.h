// Notices that a slide, its regions or its label image is written to while a run reads it. A fingerprint would not,
// since it is made from samples.
#pragma once

#include <array>
#include <optional>

#include "core/file.h"
#include "core/slide_row.h"

namespace slidemill {

// What the file system says of the three files at one moment.
class InputVersions {
 public:
  InputVersions() = default;
  explicit InputVersions(const SlideInput& input);

  // A text that changes whenever the slide's file is written to.
  std::string OfSlide() const {
    return fmt::format("{} {} {}", files_[0].inode, files_[0].modified, files_[0].changed);
  }

  // The journal keeps those that the slide's survey was taken with or resumed with. Throws OutputError.
  void Store(const Path& file) const;
  static std::optional<InputVersions> Load(const Path& file);

  // The two checks throw SlideError, which names the file. `earlier` is from this process, and `surveyed` from any
  // rank.
  void RequireSameAs(const InputVersions& earlier, const SlideInput& input) const;
  void RequireAsSurveyed(const InputVersions& surveyed, const SlideInput& input) const;

  // Whether a file has been written to or replaced since then, as any rank can tell.
  bool HasChangedSince(const InputVersions& surveyed) const;
  // Whether a file has been written to in its place. A study that has been moved or copied has not.
  bool WasEditedSince(const InputVersions& surveyed) const;

 private:
  // All zero for a file that is not there. Times are in nanoseconds.
  struct Version {
    int64_t inode = 0;
    int64_t size = 0;
    int64_t modified = 0;
    int64_t changed = 0;  // which no program can set back

    bool operator==(const Version&) const = default;
  };

  static Version VersionOf(const std::string& path);
  static Version VersionOnServer(const std::string& name);
  bool HasChanged(size_t file, const InputVersions& surveyed) const;

  int64_t time_ = 0;
  std::array<Version, 3> files_{};
};

}  // namespace slidemill
