#include "api/run_record.h"

#include "core/json.h"
#include "core/version.h"

namespace slidemill {
namespace {

Json ToJson(const Cost& cost) {
  Json json{{"calls", cost.calls}, {"seconds", Significant(cost.seconds)}};
  if (const auto& [launches, waits, bytes_up, bytes_down] = cost.traffic; waits > 0)
    json.update({{"launches", launches}, {"waits", waits}, {"bytes_up", bytes_up}, {"bytes_down", bytes_down}});
  return json;
}

Json ToJson(const std::map<std::string, Cost>& devices) {
  Json json = Json::object();
  for (const auto& [device, cost] : devices) json[device] = ToJson(cost);
  return json;
}

void AddTimings(const Manager& manager, Json& json) {
  Timings steps;
  for (const WorkerState& worker : manager.workers()) {
    for (const auto& [key, timing] : worker.timings) AddTiming(steps, key, timing);
  }
  std::map<std::string, std::map<std::string, Cost>> operations;
  json["steps"] = Json::array();
  for (const auto& [key, timing] : steps) {
    Json& entry = json["steps"].emplace_back(
        Json{{"name", timing.step}, {"operation", timing.operation.empty() ? Json() : Json(timing.operation)}});
    entry.update(ToJson(timing.Total()));
    entry["devices"] = ToJson(timing.devices);
    if (timing.operation.empty()) continue;
    for (const auto& [device, cost] : timing.devices) operations[timing.operation][device] += cost;
  }
  json["operations"] = Json::object();
  for (const auto& [name, devices] : operations) json["operations"][name] = ToJson(devices);
}

Json Ranks(const Manager& manager) {
  Json ranks = Json::array();
  for (const WorkerState& worker : manager.workers()) {
    const Hello& hello = worker.hello;
    ranks.push_back({{"rank", ranks.size()},
                     {"host", hello.host},
                     {"devices", hello.devices},
                     {"accelerators", hello.accelerators},
                     {"instruction_set", hello.instruction_set},
                     {"threads", hello.threads},
                     {"window", hello.window},
                     {"tiles", worker.tiles},
                     {"lost", worker.is_lost}});
  }
  return ranks;
}

}  // namespace

void WriteRunRecord(const JobSpec& spec, const JobStatus& status, const Manager& manager, DraftFile::Safety safety) {
  const Progress& progress = status.progress;
  Json json{{"version", Version()},
            {"command", spec.command},
            {"state", status.state},
            {"stop_reason", status.stop_reason},
            {"started", status.started},
            {"seconds", Significant(status.seconds)},
            {"slides",
             {{"total", progress.slides},
              {"surveyed", progress.slides_surveyed},
              {"ended", progress.slides_ended},
              {"by_status", status.slides}}},
            {"tasks",
             {{"total", progress.tiles},
              {"computed", progress.computed},
              {"resumed", progress.resumed},
              {"dropped", progress.dropped}}},
            {"objects", status.objects},
            {"pipeline", Json::parse(DescribeAsJson(spec.pipeline))},
            {"pipeline_fingerprint", status.pipeline_fingerprint},
            {"scheduler", spec.job.scheduler},
            {"ranks", Ranks(manager)},
            {"incidents", Json::array()},
            {"warnings", spec.warnings}};
  json["folders"] = spec.cohort.folders;
  if (!status.region_table_checksum.empty()) json["files"]["regions.csv"] = status.region_table_checksum;
  if (!status.table_checksum.empty()) json["files"]["slides.csv"] = status.table_checksum;
  json["pipeline"]["tile_size"] = spec.job.tile_size;
  for (const auto& [time, rank, what] : manager.incidents()) {
    json["incidents"].push_back({{"seconds", Significant(time)}, {"rank", rank}, {"what", what}});
  }
  AddTimings(manager, json);
  PublishFile(JobFolder{spec.job.out}.RunRecord(), Dump(json), safety);
}

std::optional<JobStatus> ReadJobStatus(const JobFolder& folder) {
  if (std::error_code absent; !std::filesystem::is_regular_file(folder.RunRecord(), absent)) return std::nullopt;
  try {
    const Json json = Json::parse(ReadIfPresent(folder.RunRecord()).value_or(""));
    const auto slides = [&](const char* key) { return Count<int>(json.at("slides").at(key)); };
    const auto tiles = [&](const char* key) { return Count<int64_t>(json.at("tasks").at(key)); };
    JobStatus status{json.at("state"), json.at("stop_reason"), json.at("started"), json.at("pipeline_fingerprint"),
                     json.at("seconds")};
    status.progress = {slides("total"),   slides("ended"),  slides("surveyed"), tiles("total"),
                       tiles("computed"), tiles("resumed"), tiles("dropped")};
    for (const auto& [name, count] : json.at("slides").at("by_status").items()) status.slides[name] = Count<int>(count);
    status.objects = Count<int64_t>(json.at("objects"));
    status.table_checksum = json.value("/files/slides.csv"_json_pointer, "");
    status.region_table_checksum = json.value("/files/regions.csv"_json_pointer, "");
    return status;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace slidemill
