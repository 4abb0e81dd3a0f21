#include "manager/claim.h"

#include <fcntl.h>

#include <cerrno>
#include <thread>

#include "core/error.h"
#include "core/log.h"
#include "manager/run_record.h"
#include "results/summary.h"

namespace slidemill {
namespace {

constexpr struct flock kWholeFile = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

// A job that has just been killed may take a moment to let go.
Descriptor Lock(const JobFolder& folder) {
  Descriptor file(open(folder.Lock().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file.IsOpen()) throw UsageError("cannot write in {}: {}", folder.path.string(), DescribeErrno());
  for (int attempt = 0; fcntl(file.get(), F_OFD_SETLK, &kWholeFile) != 0; ++attempt) {
    if (errno != EAGAIN && errno != EACCES) {
      log::Warning("{} cannot be locked ({}); see to it that no other job uses it", folder.path.string(),
                   DescribeErrno());
      break;
    }
    if (attempt == 10) {
      throw UsageError("another job is running in {}; wait for it, or choose another folder with -o",
                       folder.path.string());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
  return file;
}

// The fingerprint of the pipeline whose results the folder holds, whole or in part, or an empty text.
std::string PipelineOf(const SlideFolder& folder) {
  const std::optional<StoredSummary> summary = LoadSummary(folder);
  if (summary && summary->row.HasResults()) return summary->origin.pipeline;
  const std::optional<StoredSurvey> stored = LoadSurvey(folder);
  return stored && !summary ? stored->survey.origin.pipeline : "";
}

void DiscardOrRefuseOthers(const JobFolder& folder, const std::string& fingerprint, bool overwrite) {
  std::vector<SlideFolder> others;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path)) {
    const SlideFolder slide{entry.path()};
    const std::string found = PipelineOf(slide);
    if (!found.empty() && found != fingerprint && !overwrite) {
      throw UsageError(
          "{} holds results of a different pipeline or of other --set values; choose another folder with -o, or "
          "discard them with --overwrite",
          folder.path.string());
    }
    if (overwrite && found != fingerprint && (!found.empty() || LoadSummary(slide))) others.push_back(slide);
  }
  for (const SlideFolder& slide : others) slide.Clear();
  if (overwrite) Remove(folder.Deaths());
}

// It may well be the manifest.
void ProtectUsersTable(const JobFolder& folder) {
  if (ReadIfPresent(folder.SlideTable()).value_or(kSlideTableStart).starts_with(kSlideTableStart)) return;
  throw UsageError("{} is not slidemill's, and would be replaced; rename it, or choose another folder with -o",
                   folder.SlideTable().string());
}

}  // namespace

Claim::Claim(const JobFolder& folder, const Pipeline& pipeline, bool overwrite) {
  try {
    MakeFolder(folder.path);
    lock_ = Lock(folder);
    DraftFile::RemoveLeftovers(folder.path);
    const std::string fingerprint = FingerprintOf(pipeline);
    const std::optional<RunStatus> earlier = ReadRunStatus(folder);
    if (!earlier) ProtectUsersTable(folder);
    if (!earlier || earlier->pipeline_fingerprint != fingerprint) DiscardOrRefuseOthers(folder, fingerprint, overwrite);
  } catch (const std::runtime_error& error) {
    throw UsageError("{}", error.what());
  }
}

bool IsClaimed(const JobFolder& folder) {
  const Descriptor file(open(folder.Lock().c_str(), O_RDONLY | O_CLOEXEC));
  struct flock wanted = kWholeFile;
  return file.IsOpen() && fcntl(file.get(), F_OFD_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK;
}

}  // namespace slidemill
