// `slidemill demo`
#include "cli/commands.h"
#include "core/drawn_tissue.h"
#include "core/error.h"
#include "results/summary/summary_file.h"
#include "results/writers/tiff_writer.h"
#include "transport/launch.h"

namespace slidemill {
namespace {

// Returns how many nuclei it has.
int DrawDemoSlide(const Path& path) {
  constexpr Size kSize{4608, 2560};  // more than one tile
  const DrawnTissue tissue = DrawTissue(kSize);
  DraftFile file(path);
  {
    TiffWriter tiff(file);
    tiff.BeginImage({kSize, TiffWriter::Pixels::kRgb8, 0.5});
    const Grid grid{kSize, {TiffWriter::kTileSide, TiffWriter::kTileSide}};
    for (int tile = 0; tile < grid.count(); ++tile)
      tiff.WriteTile(tile, CompressColorTile(tissue.image, grid.Cell(tile)));
    tiff.EndImage();
  }
  if (!IsOccupied(path)) {
    file.Publish();
  } else if (!std::filesystem::is_regular_file(path) || ChecksumOfFile(path) != file.Checksum()) {
    throw OutputError("{} is not the demo's slide, and would be replaced", path.string());
  }
  return tissue.nuclei;
}

}  // namespace

int DemoCommand(const std::string& out, const std::vector<std::string>& command) {
  const Path slide = Path(out) / "demo.tif";
  const JobOptions options{.pipeline = "classic",
                           .inputs = {slide.string()},
                           .out = out,
                           .write = {"table", "geojson", "labels"},
                           .command = command};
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
  const SlideRow row = LoadSummary(folder).value_or(Summary()).row;
  fmt::print("\nDrew {} nuclei on a synthetic H&E slide, and found {}.\n\n", drawn, row.objects.value_or(0));
  const auto list = [](const Path& path, const char* what) { fmt::print("  {:<40} {}\n", path.string(), what); };
  list(slide, "the slide");
  list(folder.path / kTableName, "a row of features for each nucleus");
  list(folder.path / kGeoJsonName, "their outlines: open the slide in QuPath and drop this on it");
  list(folder.path / kLabelsName, "their ids, as an image");
  list(JobFolder{out}.Report(), "the run at a glance, in a browser");
  list(folder.Summary(), "the slide's totals and means");
  fmt::print(
      "\nNext, look at it, and then try an H&E slide of your own:\n\n  {0} view {1}\n  {0} run cells YOUR.svs -o "
      "mine\n\n"
      "For other stains, `{0} pipelines` tells which pipeline fits.\n",
      command[0], out);
  return kExitDone;
}

}  // namespace slidemill
