#include "cli/flags.h"

#include "api/cohort.h"
#include "cli/console.h"
#include "core/units.h"
#include "kernels/cpu/instruction_sets.h"
#include "pipeline/pipeline.h"
#include "results/writers/format.h"

namespace slidemill {
namespace {

std::optional<int> ParseJpegQuality(const std::string& text) {
  if (text == "deflate") return 0;
  if (text == "jpeg") return 85;
  return text.starts_with("jpeg:") ? WholeNumberBetween(1, 100)(text.substr(5)) : std::nullopt;
}

std::optional<Rect> ParseRegion(const std::string& text) {
  std::vector<int> numbers;
  for (const std::string_view part : Split(text, ',')) {
    numbers.push_back(WholeNumberBetween(numbers.size() < 2 ? 0 : 1, 1 << 24)(std::string(part)).value_or(-1));
  }
  if (numbers.size() != 4 || std::ranges::min(numbers) < 0) return std::nullopt;
  return Rect::At({numbers[0], numbers[1]}, {numbers[2], numbers[3]});
}

// The flags that decide what is found.
void AddAnalysisOptions(CLI::App& command, JobOptions& options) {
  command
      .add_option_function<std::string>(
          "--set", [&options](const std::string& text) { options.overrides.push_back(text); },
          "Overrides a top-level key, or STEP.parameter, where STEP is a step's `out`")
      ->trigger_on_parse()
      ->type_name("KEY=VALUE");
  AddReadingOptions(command, options.listing);
  command
      .add_option("--labels", options.labels, "A label image in TIFF, PNG or .npy, which the pipeline sees as `labels`")
      ->type_name("FILE");
  command.add_flag("--skip-damaged", options.skip_damaged,
                   "Treats undecodable tiles as missing; the slide ends as partial");
}

}  // namespace

CLI::App* AddCommand(CLI::App& app, const char* name, const char* summary, const std::vector<std::string>& examples) {
  return app.add_subcommand(name, summary)->footer("\nExamples:\n  " + Join(examples, "\n  "));
}

void AddReadingOptions(CLI::App& command, ListingOptions& listing) {
  AddParsed(command, "--mpp", listing.mpp,
            "Microns per pixel of level 0, in place of the file's. A manifest's mpp comes first",
            "microns per pixel, such as 0.25", ParseMpp)
      ->type_name("X");
  AddParsed(command, "--series", listing.series,
            "Which image of a file that holds several, from 0. Default: the scan. A manifest's series comes first",
            "a whole number from 0", WholeNumberBetween(0, 1 << 24))
      ->type_name("N");
}

void AddRecursive(CLI::App& command, ListingOptions& listing) {
  command.add_flag("--recursive", listing.is_recursive, "Searches the subfolders of a folder too");
}

CLI::Option* AddList(CLI::App& command, const char* flag, std::vector<std::string>& words, const std::string& help) {
  return command.add_option(flag, words, help)->delimiter(',')->allow_extra_args(false)->type_name("LIST");
}

void AddDevices(CLI::App& command, std::vector<std::string>& devices) {
  AddList(command, "--devices", devices, "Any of cpu, opencl, cuda. Default: the CPU and every real GPU");
}

void AddTileSize(CLI::App& command, std::optional<int>& size, const char* help) {
  static const std::string kExpected =
      fmt::format("a whole number from {} to {}", Pipeline::kSmallestTile, Pipeline::kLargestTile);
  AddParsed(command, "--tile-size", size, help, kExpected.c_str(),
            WholeNumberBetween(Pipeline::kSmallestTile, Pipeline::kLargestTile))
      ->type_name("N");
}

void AddPipeline(CLI::App& command, JobOptions& options) {
  command.add_option("PIPELINE", options.pipeline, "A YAML file, or a name from `slidemill pipelines`")
      ->required()
      ->type_name("");
}

void GroupFlags(CLI::App& command) {
  static const std::map<std::string, std::vector<std::string>> kGroups{
      {"Input",
       {"--recursive", "--with", "--mpp", "--series", "--roi", "--labels", "--objects", "--of", "--skip-damaged"}},
      {"Output", {"--out", "--write", "--image-compression", "--report-columns", "--overwrite", "--quiet", "--json"}},
      {"Analysis", {"--set", "--sweep", "--region", "--class-column", "--rename"}},
      {"Speed and memory, which change no result",
       {"--threads", "--memory", "--tile-size", "--devices", "--scheduler", "--instruction-set", "--worker-timeout",
        "--trace"}}};
  for (const auto& [heading, flags] : kGroups) {
    for (const std::string& flag : flags) {
      if (CLI::Option* option = command.get_option_no_throw(flag)) option->group(heading);
    }
  }
}

void AddRunFiles(CLI::App& run, JobOptions& options) {
  AddPipeline(run, options);
  run.add_option("INPUT", options.inputs,
                 "Slides, images, folders of them, manifests (CSV or TSV), or an earlier run's output folder")
      ->required()
      ->type_name("");
  run.add_option("-o,--out", options.out, "The output folder. A job that it holds is resumed")
      ->required()
      ->type_name("OUT");
  AddRecursive(run, options.listing);
  run.add_option("--with", options.listing.with,
                 "A table that gives the slides more columns, such as roi, objects or labels")
      ->type_name("TABLE");
  AddList(run, "--write", options.write,
          "Any of " + Join(FormatWords(), ", ") + ". Default: table,geojson for objects, and image for an image");
  run.add_option("--roi", options.roi, "Regions from QuPath, ASAP or ImageScope. Only the objects in them are kept")
      ->type_name("FILE");
  run.add_option("--corrections", options.corrections,
                 "For `correct`: the run in whose viewer they were made. Default: the input")
      ->type_name("OUT");
  run.add_option("--of", options.of, "A further set of an earlier run's objects, in place of its first")
      ->type_name("SET");
  run.add_option("--sweep", options.sweep,
                 "One result for each value, in OUT/STEP.parameter=VALUE, with a table and a plot")
      ->type_name("STEP.parameter=A,B,C");
  run.add_option("--objects", options.objects,
                 "Outlines in GeoJSON or GeoParquet, which the pipeline sees as `objects` and `labels`")
      ->type_name("FILE");
  AddParsed(run, "--image-compression", options.jpeg_quality,
            "Of image.tif. Default: deflate, which is lossless. Q is 85 by default",
            "deflate, jpeg, or jpeg:Q with a quality from 1 to 100", ParseJpegQuality)
      ->type_name("deflate|jpeg[:Q]");
}

void AddThreads(CLI::App& command, std::optional<int>& threads) {
  AddParsed(command, "--threads", threads, "Cores per rank. Default: the rank's share of the node",
            "a whole number from 1 to 1024", WholeNumberBetween(1, JobOptions::kMostThreads))
      ->type_name("N");
}

void AddQuiet(CLI::App& command) {
  command.add_flag_callback(
      "-q,--quiet", [] { console::SetThreshold(log::Level::kWarning); }, "Shows only warnings and errors");
}

void AddPreviewOptions(CLI::App& preview, JobOptions& options, std::optional<Rect>& region) {
  AddPipeline(preview, options);
  preview.add_option("SLIDE", options.inputs, "A slide or an image")->required()->type_name("");
  AddParsed(preview, "--region", region, "Its left, top, width and height, in pixels of level 0",
            "four whole numbers, such as 2000,1000,512,512", ParseRegion)
      ->required()
      ->type_name("X,Y,W,H");
  preview.add_option("-o,--out", options.out, "The folder for the pictures. An earlier preview there is replaced")
      ->required()
      ->type_name("DIR");
  AddAnalysisOptions(preview, options);
  AddThreads(preview, options.threads);
}

void AddRunOptions(CLI::App& run, JobOptions& options) {
  AddAnalysisOptions(run, options);
  AddTileSize(run, options.tile_size, "In analysis pixels. Default: the pipeline's, else 4096");
  AddDevices(run, options.devices);
  AddParsed(
      run, "--scheduler", options.scheduler, "How operations are shared out among the devices. Default: pats",
      "pats or fcfs",
      [](const std::string& text) { return text == "pats" || text == "fcfs" ? std::optional(text) : std::nullopt; })
      ->type_name("pats|fcfs");
  run.add_option("--report-columns", options.report_columns,
                 "The manifest's columns that report.html may show. Default: none")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("A,B");
  run.add_option("--trace", options.trace, "Writes a timeline in Chrome's trace format")->type_name("FILE");
  AddThreads(run, options.threads);
  AddParsed(run, "--memory", options.memory, "Per rank, such as 8G. Default: from the machine, cgroup or SLURM",
            "a size such as 512M or 8G", ParseByteCount)
      ->type_name("SIZE");
  run.add_flag("--overwrite", options.overwrite, "Discards what OUT holds from a different run");
  AddParsed(run, "--worker-timeout", options.worker_timeout,
            "Seconds of silence after which a rank counts as lost. Default: 30", "seconds, from 1 to 86400",
            WholeNumberBetween(1, JobOptions::kLongestTimeout))
      ->type_name("S");
  run.add_option_function<std::string>("--instruction-set", cpu::UseInstructionSet,
                                       "Holds the kernels to one of " + Join(cpu::InstructionSets(), ", "))
      ->type_name("NAME");
  AddQuiet(run);
}

}  // namespace slidemill
