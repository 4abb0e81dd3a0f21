#include "api/stopped_job.h"

#include <set>

#include "api/run_record.h"
#include "core/json.h"
#include "core/version.h"

namespace slidemill {
namespace {

using Words = std::vector<std::string>;

struct StoppedJob {
  Json version;
  Words command;
  Json pipeline;
};

std::optional<StoppedJob> ReadStoppedJob(const JobFolder& folder) try {
  const std::optional<JobStatus> status = ReadJobStatus(folder);
  if (!status || status->state == "done") return std::nullopt;
  const Json record = Json::parse(ReadIfPresent(folder.RunRecord()).value_or(""));
  return StoppedJob{record.at("version"), record.at("command"), record.at("pipeline")};
} catch (const Json::exception&) {
  return std::nullopt;
}

// The values of --set and --sweep.
std::set<std::string> SettingsIn(const Words& command) {
  std::set<std::string> settings;
  for (size_t i = 1; i < command.size(); ++i) {
    for (const std::string flag : {"--set", "--sweep"}) {
      if (command[i - 1] == flag) settings.insert(command[i]);
      if (command[i].starts_with(flag + "=")) settings.insert(command[i].substr(flag.size() + 1));
    }
  }
  return settings;
}

// Whether the descriptions differ only in defaults that have changed since. The weights that were built in as `monuseg`
// are now a file, and so go by their hash.
bool IsSameRecipe(const Json& stored, const Json& today) {
  const auto flat = [](const Json& pipeline) { return pipeline.flatten().get<std::map<std::string, Json>>(); };
  auto earlier = flat(stored);
  earlier.erase("/tile_size");
  for (auto& [key, value] : earlier) {
    if (key.ends_with("/model") && value == "monuseg") value = "xxh3:712a2c7fc94528d7";
  }
  auto now = flat(today);
  std::erase_if(now, [&](const auto& entry) {
    return !earlier.contains(entry.first) && (entry.first == "/resampling" || entry.first.ends_with("/glass"));
  });
  return earlier == now;
}

}  // namespace

bool WasStoppedByOtherRelease(const JobSpec& spec, const std::string& pipeline) {
  const std::optional<StoppedJob> job = ReadStoppedJob({spec.job.out});
  if (!job || job->version == Version()) return false;
  const bool has_same_words = std::ranges::count(job->command, pipeline) > 0 && !spec.command.empty() &&
                              SettingsIn(job->command) == SettingsIn(spec.command);
  return has_same_words || IsSameRecipe(job->pipeline, Json::parse(DescribeAsJson(spec.pipeline)));
}

bool WasStoppedWhileOverwriting(const JobSpec& spec) {
  const std::optional<StoppedJob> job = ReadStoppedJob({spec.job.out});
  return job && job->command == spec.command && std::ranges::count(spec.command, "--overwrite") > 0;
}

}  // namespace slidemill
