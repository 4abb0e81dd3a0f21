// Keeps a job's own files current: slides.csv, run.json and the trace, and at the end regions.csv and report.html.
#pragma once

#include "api/run_record.h"
#include "api/trace_file.h"
#include "core/clock.h"
#include "manager/supervise.h"

namespace slidemill {

class JobFiles final : public Observer {
 public:
  // The spec and the callbacks must outlive it. The trace may be null.
  JobFiles(const JobSpec& spec, const JobCallbacks& callbacks, std::unique_ptr<TraceFile> trace);

  // The status is as Save last found it.
  const JobStatus& status() const { return status_; }

  std::string StopReason() override { return callbacks_.stop_reason(); }
  void OnProgress(const Progress& progress) override { callbacks_.on_progress(progress, Now() - start_); }
  void OnSlideEnded(int slide, const SlideRow& row) override;
  void OnTrace(int worker, const std::vector<TraceSpan>& spans) override;
  void Save(Moment moment, const TaskGraph& graph, const Manager& manager) override;

 private:
  void UpdateStatus(Moment moment, const TaskGraph& graph, const Manager& manager);
  void WriteTrace(const std::function<void()>& write);
  void WriteRegionTable(const std::vector<SlideRow>& rows);
  void WriteReport(const std::vector<SlideRow>& rows) const;

  const JobSpec& spec_;
  const JobCallbacks& callbacks_;
  JobFolder folder_;
  std::unique_ptr<TraceFile> trace_;
  double start_ = Now();
  JobStatus status_;
};

}  // namespace slidemill
