// Prints as JSON the seconds that one core takes for each named step of a pipeline, with a whole image as the tile.
#include <cmath>

#include <fmt/core.h>
#include "core/clock.h"
#include "core/text.h"
#include "input/slide.h"
#include "pipeline/plan.h"

int main(int argc, char** argv) try {
  using namespace slidemill;
  constexpr int kRuns = 3;             // the first fills the pool
  constexpr double kWarmingUp = 0.02;  // a short step needs more runs until its images are in the cache
  if (argc != 3) throw std::invalid_argument("usage: steps_bench PIPELINE IMAGE");
  const std::unique_ptr<Slide> slide = OpenSlideFile(argv[2]);
  const Size size = slide->info().size();
  const Plan plan = MakePlan(LoadPipeline(FindPipeline(argv[1])).sets[0], {size, 1, 0.5});
  const TissueMask tissue = TissueMask::Everywhere(size);
  const Frame frame = plan.FrameAround(Rect::Of(size), tissue);
  std::vector<Value> values(plan.steps.size());
  values[0] = ReadReduced(*slide, 0, 1, frame.window, nullptr);

  std::vector<std::string> entries;
  for (int step = 1; step < std::ssize(values); ++step) {
    Call call = plan.CallOf(step, frame, values);
    call.under = nullptr;
    double least = HUGE_VAL;
    const double warm = Now() + kWarmingUp;
    for (int run = 0; run < kRuns || Now() < warm; ++run) {
      values[step] = {};
      const double start = Now();
      values[step] = plan.steps[step].operation->on_cpu(call);
      least = std::min(least, Now() - start);
    }
    entries.push_back(fmt::format(R"("{}": {})", plan.steps[step].name, least));
  }
  fmt::print("{{{}}}\n", Join(entries, ", "));
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
