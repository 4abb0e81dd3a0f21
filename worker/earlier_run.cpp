#include "worker/earlier_run.h"

#include "core/json.h"
#include "input/channels/composite.h"

namespace slidemill {
namespace {

std::string DescribeConflict(const Origin& found, const Origin& wanted, const SlideFolder& folder) {
  const char* difference = "with another --mpp";
  if (found.jpeg_quality != wanted.jpeg_quality) difference = "with another --image-compression";
  if (found.planes != wanted.planes) difference = "from other planes, or with other names for the channels";
  if (found.series != wanted.series) difference = "with another --series";
  if (found.regions != wanted.regions) difference = "for other regions";
  if (found.labels != wanted.labels) difference = "from another label image";
  if (found.adjustments != wanted.adjustments) difference = "with other corrections, or another map from `register`";
  if (found.objects != wanted.objects) difference = "from other objects";
  if (found.input != wanted.input) difference = "from a file that has changed since";
  if (found.pipeline != wanted.pipeline) difference = "by a different pipeline";
  return fmt::format("{} holds results that were made {}; --overwrite replaces those results", folder.path.string(),
                     difference);
}

// A repair may keep the file's size and miss the fingerprint's samples, so the damaged tiles are tried again.
bool IsRepaired(const Summary& summary, const SlideInput& input, const Origin& origin) {
  Origin with_new_file = summary.origin;
  with_new_file.input = origin.input;
  if (input.planes && summary.origin == origin) return false;  // The damage may be in a channel that no picture shows.
  if (summary.row.status != Status::kPartial || !input.earlier.empty() || with_new_file != origin) return false;
  const std::unique_ptr<Slide> slide = OpenAsPicture(input.file, input.series, input.planes);
  const bool is_whole = slide->info().truncation.empty();
  if (summary.damage.empty()) return is_whole;
  return std::ranges::any_of(summary.damage, [&](Point place) {
    if (!Rect::Of(slide->info().size()).Contains(place)) return false;
    Damage damage;
    ReadReduced(*slide, 0, 1, Rect::At(place, {1, 1}), &damage);
    return damage.empty();
  });
}

// Larger tiles than the job's may be what the memory could not hold.
bool CanResume(const Survey& survey, const SlideFolder& folder, const InputVersions& versions, const Job& job) {
  if (survey.outputs != job.outputs || survey.skip_damaged != job.skip_damaged) return false;
  if (survey.tile_size > job.tile_size) return false;
  // The layout does not wait for the disk, so a power cut can spoil it.
  if (IsOccupied(folder.LayoutInJournal()) && !Json::accept(ReadIfPresent(folder.LayoutInJournal()).value_or("")))
    return false;
  const std::optional<InputVersions> surveyed = InputVersions::Load(folder.InputVersions());
  return surveyed && !versions.WasEditedSince(*surveyed);
}

}  // namespace

EarlierRun::EarlierRun(const SlideFolder& folder, const SlideInput& input, const Origin& origin,
                       const InputVersions& versions, const Job& job, const std::vector<std::string>& data_files)
    : files(folder), summary(LoadSummary(folder)), stored(LoadSurvey(folder)) {
  const bool has_results = summary && summary->row.HasResults();
  const auto is_finished = [&](const std::string& name) { return files.IsFinished(folder.path / name); };
  if (has_results && IsRepaired(*summary, input, origin)) {
    decision = Decision::kDiscarded;
  } else if (has_results && summary->origin != origin) {
    decision = Decision::kDiscarded;
    if (!job.overwrite) refusal = DescribeConflict(summary->origin, origin, folder);
  } else if (has_results && std::ranges::all_of(data_files, is_finished)) {
    decision = Decision::kFinished;
    return;
  } else if (stored && stored->survey.origin != origin) {
    // A slide that failed may well have been mended or given a scale since, and has no results to protect.
    if (!summary && !job.overwrite) refusal = DescribeConflict(stored->survey.origin, origin, folder);
  } else if (stored && CanResume(stored->survey, folder, versions, job)) {
    decision = Decision::kResumed;
  }
  if (std::string obstacle = files.DescribeObstacle(data_files); !obstacle.empty()) refusal = std::move(obstacle);
  if (!refusal.empty()) decision = Decision::kRefused;
}

}  // namespace slidemill
