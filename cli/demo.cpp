// `slidemill demo`
#include "cli/commands.h"
#include "cli/demo_slide.h"
#include "core/error.h"
#include "results/summary.h"
#include "transport/network.h"

namespace slidemill {

int DemoCommand(const std::string& out, const std::vector<std::string>& command) {
  const Path slide = Path(out) / "demo.tif";
  const RunOptions options{.command = command,
                           .pipeline = "classic",
                           .inputs = {slide.string()},
                           .out = out,
                           .write = {"table", "geojson", "labels"}};
  if (RankFromLauncher().value_or(0) != 0) return RunCommand(options);

  int drawn = 0;
  try {
    MakeFolder(out);
    drawn = DrawDemoSlide(slide);
  } catch (const OutputError& error) {
    throw UsageError("{}; choose another folder with -o", error.what());
  }
  if (const int exit_code = RunCommand(options); exit_code != kExitDone) return exit_code;

  const SlideFolder folder = JobFolder{out}.Slide("demo");
  const SlideRow row = LoadSummary(folder).value_or(StoredSummary{}).row;
  fmt::print("\nDrew {} nuclei on a synthetic H&E slide, and found {}.\n\n", drawn, row.objects.value_or(0));
  const auto list = [](const Path& path, const char* what) { fmt::print("  {:<40} {}\n", path.string(), what); };
  list(slide, "the slide");
  list(folder.DataFile(Output::kTable), "a row of features for each nucleus");
  list(folder.DataFile(Output::kGeoJson), "their outlines: open the slide in QuPath and drop this on it");
  list(folder.DataFile(Output::kLabels), "their ids, as an image");
  list(folder.Summary(), "the slide's totals and means");
  fmt::print("\nNow a slide of your own:\n\n  {} run classic YOUR.svs -o out\n", command[0]);
  return kExitDone;
}

}  // namespace slidemill
