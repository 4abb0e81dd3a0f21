#include "api/trace_file.h"

#include <fmt/format.h>

#include "core/clock.h"
#include "core/json.h"

namespace slidemill {
namespace {

constexpr std::string_view kStartOfTrace =
    R"({"displayTimeUnit":"ms","traceEvents":[{"name":"start","ph":"i","s":"g","ts":0,"pid":0,"tid":0})";

}  // namespace

void TraceFile::RequireNoOtherFile(const Path& path) try {
  if (IsOccupied(path) && !FileStartsWith(path, kStartOfTrace)) {
    throw OutputError("{} is not a trace of slidemill's, and would be replaced; choose another name", path.string());
  }
} catch (const SlideError& error) {
  throw OutputError("{}", error.what());
}

TraceFile::TraceFile(const Path& path) : file_(path), start_(ToCalendarTime(Now())) { file_.Append(kStartOfTrace); }

void TraceFile::Add(int rank, const std::vector<TraceSpan>& spans) {
  const auto append = [this](const Json& event) { file_.Append("," + Dump(event, -1)); };
  const auto microseconds = [](double seconds) { return std::llround(1e6 * seconds); };
  for (const TraceSpan& span : spans) {
    const auto [thread, is_new] = threads_.try_emplace({rank, span.track}, threads_.size() + 1);
    const auto name = [&](const char* what, const std::string& text) {
      append({{"name", what}, {"ph", "M"}, {"pid", rank}, {"tid", thread->second}, {"args", {{"name", text}}}});
    };
    if (is_new) {
      name("process_name", fmt::format("rank {}", rank));
      name("thread_name", span.track);
    }
    Json event{{"name", span.name},
               {"ph", "X"},
               {"pid", rank},
               {"tid", thread->second},
               {"ts", microseconds(span.start - start_)},
               {"dur", microseconds(span.seconds)}};
    if (span.lease >= 0) event["args"] = {{"task", span.lease}};
    append(event);
  }
}

void TraceFile::Publish() {
  file_.Append("]}\n");
  RequireNoOtherFile(file_.final_path());
  file_.Publish();
}

}  // namespace slidemill
