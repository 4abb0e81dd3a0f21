#include "api/job_files.h"

#include <array>
#include <ctime>

#include "core/error.h"
#include "report/report.h"
#include "results/summary/slide_table.h"
#include "study/summarize/region_table.h"

namespace slidemill {
namespace {

std::string UtcNow() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts));
  return text.data();
}

}  // namespace

JobFiles::JobFiles(const JobSpec& spec, const JobCallbacks& callbacks, std::unique_ptr<TraceFile> trace)
    : spec_(spec),
      callbacks_(callbacks),
      folder_{spec.job.out},
      trace_(std::move(trace)),
      status_{.started = UtcNow(), .pipeline_fingerprint = spec.job.fingerprint} {
  status_.region_table_checksum = ReadJobStatus(folder_).value_or(JobStatus{}).region_table_checksum;
}

void JobFiles::OnSlideEnded(int slide, const SlideRow& row) {
  const std::string& id = spec_.cohort.slides[slide].id;
  if (row.status == Status::kFailed) return log::Error("{}: {}", id, row.message);
  log::Info("{}: {}{}", id, NameOf(row.status), row.objects ? fmt::format(", {} objects", *row.objects) : "");
  if (!row.message.empty()) log::Warning("{}: {}", id, row.message);
}

void JobFiles::OnTrace(int worker, const std::vector<TraceSpan>& spans) {
  WriteTrace([&] { trace_->Add(worker, spans); });
}

// The checksum in run.json must be the table's at every moment. So it goes before the table changes, and comes after
// the last change.
void JobFiles::Save(Moment moment, const TaskGraph& graph, const Manager& manager) {
  if (moment == Moment::kEnded) WriteTrace([&] { trace_->Publish(); });
  UpdateStatus(moment, graph, manager);
  folder_.CheckHeldBy(spec_.job.token);
  const auto safety = moment == Moment::kRunning ? DraftFile::Safety::kAtomic : DraftFile::Safety::kDurable;
  DraftFile table(folder_.SlideTable());
  table.Append(FormatSlideTable(spec_.cohort, graph.rows()));
  if (moment == Moment::kEnded) {
    WriteRegionTable(graph.rows());
    status_.table_checksum = table.Checksum();
    table.Publish(safety);
    WriteRunRecord(spec_, status_, manager, safety);
    WriteReport(graph.rows());
  } else {
    WriteRunRecord(spec_, status_, manager, safety);
    table.Publish(safety);
  }
}

void JobFiles::UpdateStatus(Moment moment, const TaskGraph& graph, const Manager& manager) {
  if (moment == Moment::kRunning) {
    status_.state = "running";
  } else {
    status_.state = graph.IsDone() ? "done" : "stopped";
    status_.stop_reason = graph.IsDone() ? "" : manager.stop_reason();
  }
  status_.seconds = Now() - start_;
  status_.progress = graph.progress();
  status_.slides.clear();
  status_.objects = 0;
  for (const SlideRow& row : graph.rows()) {
    ++status_.slides[std::string(NameOf(row.status))];
    status_.objects += row.objects.value_or(0);
  }
}

// A trace is not worth the job.
void JobFiles::WriteTrace(const std::function<void()>& write) try {
  if (trace_ != nullptr) write();
} catch (const OutputError& error) {
  log::Warning("the trace is given up: {}", error.what());
  trace_ = nullptr;
}

// The table only repeats what the summaries hold, so a file of the user's in its place costs no more than a warning.
void JobFiles::WriteRegionTable(const std::vector<SlideRow>& rows) try {
  const Path path = folder_.RegionTable();
  const std::string text = FormatRegionTable(folder_, spec_.cohort, rows, spec_.pipeline.sets[0].IsGivenRegions());
  if (IsOccupied(path)) {
    const bool is_file = std::filesystem::is_regular_file(path);
    const bool is_ours =
        is_file && (ChecksumOfFile(path) == status_.region_table_checksum || ReadIfPresent(path) == text);
    if (!is_ours && text.empty()) return;
    if (!is_ours) throw OutputError("{} is not as slidemill wrote it, and stays as it is", path.string());
    if (text.empty()) Remove(path);
  }
  if (!text.empty()) PublishFile(path, text);
  status_.region_table_checksum = text.empty() ? "" : ChecksumOfFile(path);
} catch (const std::runtime_error& error) {
  log::Warning("there is no table of regions: {}", error.what());
}

// The report only shows what the other files hold, and the same command makes it again.
void JobFiles::WriteReport(const std::vector<SlideRow>& rows) const try {
  PublishReport(folder_, spec_.cohort, rows, spec_.report_columns);
} catch (const std::runtime_error& error) {
  log::Warning("there is no report: {}", error.what());
}

}  // namespace slidemill
