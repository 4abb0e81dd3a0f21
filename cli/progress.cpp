#include "cli/progress.h"

#include <cmath>

#include "cli/console.h"
#include "core/text.h"

namespace slidemill {
namespace {

double ShareDone(const Progress& progress) {
  const auto done = static_cast<double>(progress.computed + progress.resumed + progress.dropped);
  return done > 0 ? done / (done + progress.TilesLeft()) : 1.0 * progress.slides_ended / std::max(progress.slides, 1);
}

}  // namespace

std::string DescribeDuration(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 10) return fmt::format("{:.1f} s", seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string DescribeProgress(const Progress& progress, double seconds) {
  std::string text = fmt::format("{}%, {} of {} slides, {} tiles", static_cast<int>(100 * ShareDone(progress)),
                                 progress.slides_ended, progress.slides, progress.computed + progress.resumed);
  if (progress.computed == 0 || progress.slides_ended == progress.slides || seconds == 0) return text;
  if (progress.TilesLeft() == 0) return text + ", assembling";
  return fmt::format("{}, {} left", text,
                     DescribeDuration(progress.TilesLeft() * seconds / static_cast<double>(progress.computed)));
}

std::string DescribeSlides(const JobStatus& status) {
  std::vector<std::string> counts;
  for (const auto& [name, count] : status.slides) counts.push_back(fmt::format("{} {}", count, name));
  const int slides = status.progress.slides;
  const std::string objects = status.objects > 0 ? fmt::format(", {} objects", status.objects) : "";
  return fmt::format("{} slide{} ({}){}", slides, slides == 1 ? "" : "s", Join(counts, ", "), objects);
}

void ProgressDisplay::Show(const Progress& progress, double seconds) {
  if (console::IsTerminal()) {
    constexpr int kBarWidth = 16;  // which leaves the line within 80 columns
    const std::string filled(static_cast<size_t>(kBarWidth * ShareDone(progress)), '#');
    console::ShowStatus(fmt::format("[{:.<{}}] {}", filled, kBarWidth, DescribeProgress(progress, seconds)));
  } else if (seconds >= next_line_) {
    log::Info("{}", DescribeProgress(progress, seconds));
    next_line_ = seconds + std::clamp(seconds / 4, 5.0, 60.0);
  }
}

ProgressDisplay::~ProgressDisplay() { console::ShowStatus(""); }

}  // namespace slidemill
