#include "api/claim.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "api/cohort.h"
#include "api/run_record.h"
#include "core/error.h"
#include "core/log.h"
#include "core/text.h"
#include "results/journal/stored_survey.h"
#include "results/summary/slide_table.h"
#include "results/summary/summary_file.h"
#include "results/written_files.h"

namespace slidemill {
namespace {

// The lock leaves out the token, since some file systems let nobody else read what is locked.
constexpr struct flock kLockedRange = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 4096};
constexpr std::string_view kTokenStart = "slidemill job ";

std::string HintAboutSrun() {
  if (NumberInEnvironment("SLURM_STEP_NUM_TASKS").value_or(1) <= 1) return {};
  return ". If srun has started both, it needs --mpi=pmix to make its tasks one job";
}

// A job that has just been killed may take a moment to let go.
Descriptor Lock(const JobFolder& folder) {
  Descriptor file(open(folder.Lock().c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file.IsOpen()) throw UsageError("cannot write in {}: {}", folder.path.string(), DescribeErrno());
  for (int attempt = 0; fcntl(file.get(), F_OFD_SETLK, &kLockedRange) != 0; ++attempt) {
    if (errno != EAGAIN && errno != EACCES) {
      log::Warning("{} cannot be locked ({}); see to it that no other job uses it", folder.path.string(),
                   DescribeErrno());
      break;
    }
    if (attempt == 10) {
      throw UsageError("another job is running in {}; wait for it, or choose another folder with -o{}",
                       folder.path.string(), HintAboutSrun());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(25));
  }
  return file;
}

// The fingerprint of the pipeline whose results the folder holds, whole or in part, or an empty text.
std::string PipelineOf(const SlideFolder& folder) {
  const std::optional<Summary> summary = LoadSummary(folder);
  if (summary && summary->row.HasResults()) return summary->origin.pipeline;
  if (const std::optional<Summary> earlier = LoadSummary(folder.Earlier())) return earlier->origin.pipeline;
  const std::optional<StoredSurvey> stored = LoadSurvey(folder);
  return stored && !summary ? stored->survey.origin.pipeline : "";
}

std::set<std::string> FoldersIn(const JobFolder& folder) {
  std::set<std::string> names;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path, absent)) {
    if (entry.is_directory(absent)) names.insert(entry.path().filename());
  }
  return names;
}

// The ids of the slides whose results must go. Throws UsageError unless the request allows that.
std::set<std::string> FindOtherResults(const JobFolder& folder, const Claim::Request& request) {
  std::set<std::string> others;
  for (const std::string& id : FoldersIn(folder)) {
    const std::string found = PipelineOf(folder.Slide(id));
    if (found == request.fingerprint) continue;
    const bool may_discard =
        request.overwrite || (request.takes_over && std::ranges::count(request.cohort.slides, id, &SlideInput::id) > 0);
    if (!found.empty() && !may_discard) {
      throw UsageError(
          "{} holds results of a different pipeline, of other --set values, or of another release of slidemill; "
          "choose another folder with -o, or discard them with --overwrite",
          folder.path.string());
    }
    if (may_discard && (!found.empty() || LoadSummary(folder.Slide(id)))) others.insert(id);
  }
  return others;
}

[[noreturn]] void RefuseToReplace(const Path& file, std::string_view what) {
  throw UsageError("{} is {}, and would be replaced; move it, or choose another folder with -o", file.string(), what);
}

void ProtectLockFile(const JobFolder& folder) {
  if (IsOccupied(folder.Lock()) && !FileStartsWith(folder.Lock(), kTokenStart)) {
    RefuseToReplace(folder.Lock(), "not slidemill's");
  }
}

// A table that a killed job or release aad4e45 has left has no checksum.
void ProtectUsersFiles(const JobFolder& folder, const std::optional<JobStatus>& earlier) {
  constexpr std::string_view kForeign = "not as slidemill wrote it";
  if (!earlier && IsOccupied(folder.RunRecord())) RefuseToReplace(folder.RunRecord(), kForeign);
  if (CrashCounts::IsSomethingElse(folder.CrashCounts())) RefuseToReplace(folder.CrashCounts(), kForeign);
  const Path table = folder.SlideTable();
  if (!IsOccupied(table)) return;
  const bool has_checksum = earlier && !earlier->table_checksum.empty();
  if (!FileStartsWith(table, fmt::format("{},{}", kSlideTableStart, kFigureNames[0])) ||
      (has_checksum && ChecksumOfFile(table) != earlier->table_checksum)) {
    RefuseToReplace(table, kForeign);
  }
}

// What an earlier run has written may be this run's input. `ids` are the slides whose folders may change.
void ProtectInputs(const JobFolder& folder, const Claim::Request& request, const std::set<std::string>& ids) {
  std::error_code absent;
  std::set<Path> slide_folders;
  for (const std::string& id : ids) {
    const Path real = std::filesystem::canonical(folder.Slide(id).path, absent);
    slide_folders.insert({real, SlideFolder{real}.Earlier().path});
  }
  const JobFolder real_folder{std::filesystem::canonical(folder.path)};
  const auto protect = [&](const Path& input) {
    const Path real = std::filesystem::canonical(input, absent);
    if (real == real_folder.SlideTable() ||
        (slide_folders.contains(real.parent_path()) && WrittenFiles({real.parent_path()}).IsOurs(real))) {
      RefuseToReplace(input, "an input of this run");
    }
  };
  std::ranges::for_each(request.other_inputs, protect);
  if (slide_folders.empty()) return;
  for (const SlideInput& slide : request.cohort.slides) {
    for (const std::string* file : {&slide.file, &slide.roi, &slide.labels, &slide.objects}) {
      if (!file->empty()) protect(*file);
    }
  }
}

}  // namespace

Claim::Claim(const JobFolder& folder, const Request& request) {
  try {
    const std::set<std::string> folders = FoldersIn(folder);
    CheckIdsDiffer(request.cohort, folders);
    ProtectLockFile(folder);
    MakeFolder(folder.path);
    lock_ = Lock(folder);
    const std::optional<JobStatus> earlier = ReadJobStatus(folder);
    ProtectUsersFiles(folder, earlier);
    const bool is_other_pipeline = !earlier || earlier->pipeline_fingerprint != request.fingerprint;
    std::set<std::string> others = is_other_pipeline ? FindOtherResults(folder, request) : std::set<std::string>();
    std::set<std::string> changing = others;
    for (const SlideInput& slide : request.cohort.slides) {
      if (!folders.contains(slide.id)) continue;
      changing.insert(slide.id);
      if (request.recomputes) others.insert(slide.id);
    }
    ProtectInputs(folder, request, changing);

    WriteToken(folder);
    DraftFile::RemoveLeftovers(folder.path);
    if (!others.empty() && !request.overwrite)
      log::Warning("another release began this job, and its results would differ, so {} slide(s) start again",
                   others.size());
    for (const std::string& id : others) WrittenFiles(folder.Slide(id)).DiscardAll();
    if (is_other_pipeline && request.overwrite && std::filesystem::is_regular_file(folder.CrashCounts())) {
      Remove(folder.CrashCounts());
    }
  } catch (const std::runtime_error& error) {
    throw UsageError("{}", error.what());
  }
}

Claim::Claim(const JobFolder& folder) try {
  ProtectLockFile(folder);
  lock_ = Lock(folder);
  WriteToken(folder);
} catch (const std::runtime_error& error) {
  throw UsageError("{}", error.what());
}

void Claim::WriteToken(const JobFolder& folder) {
  token_ = fmt::format("{}{}\n", kTokenStart, UniqueName());
  if (ftruncate(lock_.get(), 0) != 0) throw UsageError("cannot write {}: {}", folder.Lock().string(), DescribeErrno());
  AppendToFile(folder.Lock(), std::array<std::string_view, 1>{token_});
}

bool IsClaimed(const JobFolder& folder) {
  const Descriptor file(open(folder.Lock().c_str(), O_RDONLY | O_CLOEXEC));
  struct flock wanted = kLockedRange;
  return file.IsOpen() && fcntl(file.get(), F_OFD_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK;
}

}  // namespace slidemill
