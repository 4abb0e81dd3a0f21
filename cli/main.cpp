#include <malloc.h>

#include <CLI/CLI.hpp>

#include "api/cohort.h"
#include "api/evaluation.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "core/error.h"
#include "core/log.h"
#include "core/text.h"
#include "core/units.h"
#include "core/version.h"
#include "export/format.h"
#include "kernels/cpu/instruction_sets.h"
#include "pipeline/pipeline.h"
#include "slide/trial_open.h"
#include "transport/mpi/launch.h"

namespace slidemill {
namespace {

constexpr const char* kExamples = R"(
Examples:
  slidemill demo
  slidemill preview nuclei slide.svs --region 20000,9000,1024,1024 -o look
  slidemill run cells slide.svs -o out
  mpirun -n 8 slidemill run cells manifest.csv -o out --write table,labels
  slidemill pipelines basic > mine.yaml
  slidemill run mine.yaml slides/ -o out --set dark.below=otsu

Exit codes: 0 done; 1 a slide failed; 2 bad usage, pipeline or manifest;
75 stopped early, and the same command resumes.)";

// Each tile's runs and text are freed and made again. Left alone, glibc would hand that memory back every time.
void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

// GCC's OpenMP reads its settings once, before main. It is linked statically so that this comes earlier still.
// Left alone, its threads spin while they wait, which on a busy machine takes the core from the thread that they wait
// for. And a cluster's settings for binding would pin the main thread, and so all of ours, to one core.
[[gnu::constructor(101)]] void SetUpOpenMp() {
  for (const char* name : {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "GOMP_SPINCOUNT"}) unsetenv(name);
  setenv("OMP_WAIT_POLICY", "passive", 1);
}

// An option whose text goes through `parse`, which gives nothing for a text that is not `expected`.
template <class T, class Parse>
CLI::Option* AddParsed(CLI::App& command, const std::string& flag, std::optional<T>& value, const std::string& help,
                       const char* expected, Parse parse) {
  return command.add_option_function<std::string>(
      flag,
      [=, &value](const std::string& text) {
        value = parse(text);
        if (!value) throw UsageError("{} cannot be \"{}\"; it takes {}", flag, text, expected);
      },
      help);
}

auto WholeNumberBetween(int least, int most) {
  return [=](const std::string& text) -> std::optional<int> {
    const double number = ParseNumber(text).value_or(least - 1);
    if (number < least || number > most || number != static_cast<int>(number)) return std::nullopt;
    return static_cast<int>(number);
  };
}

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
  AddList(run, "--write", options.write,
          "Any of " + Join(FormatWords(), ", ") + ". Default: table,geojson for objects, and image for an image");
  run.add_option("--roi", options.roi, "Regions from QuPath, ASAP or ImageScope. Only the objects in them are kept")
      ->type_name("FILE");
  run.add_option("--objects", options.objects,
                 "Outlines in GeoJSON or GeoParquet, which the pipeline sees as `objects` and `labels`")
      ->type_name("FILE");
  AddParsed(run, "--image-compression", options.jpeg_quality,
            "Of image.tif. Default: deflate, which is lossless. Q is 85 by default",
            "deflate, jpeg, or jpeg:Q with a quality from 1 to 100", ParseJpegQuality)
      ->type_name("deflate|jpeg[:Q]");
}

// Those that decide what is found.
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

void AddThreads(CLI::App& command, std::optional<int>& threads) {
  AddParsed(command, "--threads", threads, "Cores per rank. Default: the rank's share of the node",
            "a whole number from 1 to 1024", WholeNumberBetween(1, JobOptions::kMostThreads))
      ->type_name("N");
}

void AddQuiet(CLI::App& command) {
  command.add_flag_callback(
      "-q,--quiet", [] { console::SetThreshold(log::Level::kWarning); }, "Shows only warnings and errors");
}

void AddResults(CLI::App& command, const char* name, std::string& folder) {
  command.add_option(name, folder, "The output folder of a run")->required()->type_name("");
}

// The commands that work on stored results. Each has its own options, and gives what runs it.
using Commands = std::map<const CLI::App*, std::function<int()>>;

void AddSummarize(CLI::App& app, Commands& commands) {
  struct Given {
    std::string out;
    SummaryOptions options;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& command =
      *AddCommand(app, "summarize", "Pools the objects by slide, patient or class, into one table",
                  {"slidemill summarize out --by patient",
                   "slidemill summarize out --by patient,cell_type --features area_um2,solidity -o table.csv"});
  AddResults(command, "OUT", given->out);
  AddList(command, "--by", given->options.by, "Any of id, the manifest's columns, and the objects' columns of classes")
      ->required()
      ->type_name("KEY,...");
  AddList(command, "--features", given->options.features,
          "The columns whose mean, deviation and percentiles are wanted")
      ->type_name("A,B|all");
  command.add_option("-o,--out", given->options.file, "Default: standard output")->type_name("FILE");
  AddThreads(command, given->options.threads);
  AddQuiet(command);
  commands[&command] = [given] { return SummarizeCommand(given->out, given->options); };
}

void AddFit(CLI::App& app, Commands& commands) {
  struct Given {
    std::string out;
    FitOptions options;
    bool as_json = false;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& command =
      *AddCommand(app, "fit", "Learns a classifier of objects from annotations, or finds clusters",
                  {"slidemill fit out --annotations drawn -o mine.model",
                   "slidemill fit out --clusters 5 --features area_um2,hematoxylin_mean -o kinds.model"});
  AddResults(command, "OUT", given->out);
  command
      .add_option("--annotations", given->options.annotations,
                  "The manifest's column with each slide's regions or points, or a column of the objects' classes")
      ->type_name("COLUMN");
  AddParsed(command, "--clusters", given->options.clusters, "Finds so many clusters instead",
            "a whole number from 2 to 64", WholeNumberBetween(2, 64))
      ->type_name("K");
  AddList(command, "--features", given->options.features, "Default: all of shape, stain and texture")->type_name("A,B");
  command
      .add_option("--group", given->options.group,
                  "The manifest's column whose slides are left out together. Default: patient, else id")
      ->type_name("COLUMN");
  command.add_option("-o,--out", given->options.model, "The model's file")->required()->type_name("MODEL");
  command.add_flag("--json", given->as_json, "Prints JSON");
  AddThreads(command, given->options.threads);
  AddQuiet(command);
  commands[&command] = [given] { return FitCommand(given->out, given->options, given->as_json); };
}

void AddCompare(CLI::App& app, Commands& commands) {
  struct Given {
    std::string out_a;
    std::string out_b;
    CompareOptions options;
    bool as_json = false;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& command = *AddCommand(app, "compare", "Matches the objects of two runs, and shows where they differ",
                                  {"slidemill compare out other -o differences"});
  AddResults(command, "OUT_A", given->out_a);
  AddResults(command, "OUT_B", given->out_b);
  command.add_option("-o,--out", given->options.pictures, "The folder for a page of pictures")->type_name("DIR");
  command.add_flag("--json", given->as_json, "Prints JSON");
  AddThreads(command, given->options.threads);
  AddQuiet(command);
  commands[&command] = [given] { return CompareCommand(given->out_a, given->out_b, given->options, given->as_json); };
}

void AddExport(CLI::App& app, Commands& commands) {
  struct Given {
    std::string out;
    ExportOptions options;
  };
  const auto given = std::make_shared<Given>();
  ExportOptions& options = given->options;
  CLI::App& command = *AddCommand(app, "export", "Writes more files from stored results, with no analysis",
                                  {"slidemill export out --write parquet,labels",
                                   "slidemill export out --write geojson --measurements solidity,hematoxylin_mean"});
  std::vector<std::string> words;
  for (const Format* format : AllFormats()) {
    if (format->is_of_objects) words.push_back(format->word);
  }
  AddResults(command, "OUT", given->out);
  AddList(command, "--write", options.write, "Any of " + Join(words, ", "))->required();
  AddList(command, "--measurements", options.measurements,
          "The columns that the GeoJSON gets beside the area, for QuPath")
      ->type_name("A,B|all");
  AddThreads(command, options.threads);
  AddQuiet(command);
  commands[&command] = [given] { return ExportCommand(given->out, given->options); };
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

// CLI11 would only say that it did not expect the word.
void RefuseUnknownWords(const CLI::App& command) {
  for (const std::string& word : command.remaining()) {
    if (word == "--") continue;
    std::vector<std::string> known;
    if (word.starts_with('-')) {
      for (const CLI::Option* option : command.get_options()) {
        for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
      }
      throw UsageError("{} has no flag {}; {}", command.get_name(), word, Suggest(Split(word, '=')[0], known));
    }
    for (const CLI::App* other : command.get_subcommands({})) known.push_back(other->get_name());
    if (known.empty()) {
      throw UsageError("{} did not expect \"{}\"; see `slidemill {} --help`", command.get_name(), word,
                       command.get_name());
    }
    throw UsageError("there is no command \"{}\"; {}", word, Suggest(word, known));
  }
}

// Under a launcher, only `run` has work for the other ranks, and only rank 0 speaks.
int Dispatch(int argc, char** argv, bool is_rank_0) {
  CLI::App app("Finds and measures every nucleus in whole-slide images.", "slidemill");
  app.set_version_flag("--version", fmt::format("slidemill {}", Version()), "Print the version and exit");
  app.allow_extras()->require_subcommand(0, 1)->footer(kExamples);

  JobOptions options{.command = {argv, argv + argc}};
  std::string name;
  std::string folder = "slidemill-demo";
  bool for_machines = false;
  CLI::App* run = AddCommand(app, "run", "Runs a pipeline on slides, alone or under mpirun",
                             {"slidemill run cells slide.svs -o out",
                              "slidemill run nuclei slide.svs -o out --roi tumour.geojson --set weak.above=90",
                              "slidemill run measure slide.svs -o out --labels masks.tif",
                              "slidemill run spatial out -o near --roi tumour.geojson",
                              "slidemill run sharpen slides/ -o out --image-compression jpeg"});
  AddRunFiles(*run, options);
  AddRunOptions(*run, options);
  Commands on_results;
  for (const auto add : {AddExport, AddSummarize, AddFit, AddCompare}) add(app, on_results);
  std::optional<Rect> region;
  CLI::App* preview =
      AddCommand(app, "preview", "Draws every step of a pipeline for one region of a slide",
                 {"slidemill preview nuclei slide.svs --region 20000,9000,1024,1024 -o look --set weak.above=90"});
  AddPreviewOptions(*preview, options, region);
  CLI::App* evaluate =
      AddCommand(app, "evaluate", "Scores a pipeline against labelled images: outlines, classes and marked points",
                 {"slidemill evaluate nuclei labelled.csv --set weak.above=90",
                  "slidemill evaluate cells typed.csv --rename Tumor=epithelial,Stroma=stromal"});
  AddPipeline(*evaluate, options);
  evaluate->add_option("MANIFEST", name, "With path, and labels or points; classes and ignore are optional")
      ->required()
      ->type_name("");
  ClassOptions classes;
  evaluate->add_option("--class-column", classes.column, "The column of the classes and points files. Default: class")
      ->type_name("NAME");
  AddList(*evaluate, "--rename", classes.renames, "Gives classes, marked or found, other names")
      ->type_name("OLD=NEW,...");
  evaluate->add_flag("--json", for_machines, "Prints JSON");
  evaluate->add_option("-o,--out", options.out, "Keeps the run's output there. Default: a temporary folder")
      ->type_name("OUT");
  AddRunOptions(*evaluate, options);
  CLI::App* demo = AddCommand(app, "demo", "Draws a synthetic H&E slide and analyses it", {"slidemill demo -o try"});
  demo->add_option("-o,--out", folder, "The output folder. Default: slidemill-demo")->type_name("OUT");
  CLI::App* inspect = AddCommand(app, "inspect", "Says of each slide whether it opens, and its size, codec and scale",
                                 {"slidemill inspect slides/"});
  inspect->add_option("INPUT", options.inputs, "Slides, images, folders of them, or manifests")
      ->required()
      ->type_name("");
  inspect->add_flag("--json", for_machines, "Prints JSON");
  AddReadingOptions(*inspect, options.listing);
  AddRecursive(*inspect, options.listing);
  CLI::App* status =
      AddCommand(app, "status", "Shows the progress of a running or stopped job", {"slidemill status out"});
  status->add_option("OUT", folder, "The job's output folder")->required()->type_name("");
  CLI::App* ops = AddCommand(app, "ops", "Lists the operations, or describes one", {"slidemill ops watershed"});
  ops->add_option("NAME", name, "An operation")->type_name("");
  ops->add_flag("--markdown", for_machines, "Prints the reference page");
  CLI::App* pipelines = AddCommand(app, "pipelines", "Lists the built-in pipelines, or prints one",
                                   {"slidemill pipelines nuclei > mine.yaml"});
  pipelines->add_option("NAME", name, "A built-in pipeline")->type_name("");

  CLI::App* columns = AddCommand(app, "columns", "Defines the columns of the tables, or those of one pipeline",
                                 {"slidemill columns measure"});
  columns->add_option("PIPELINE", options.pipeline, "A YAML file, or a built-in pipeline")->type_name("");
  CLI::App* schema = AddCommand(app, "schema", "Prints a JSON Schema, with which editors complete pipeline files",
                                {"slidemill schema > pipeline.schema.json"});
  CLI::App* devices =
      AddCommand(app, "devices", "Lists the CPU and the accelerators of this machine", {"slidemill devices"});
  CLI::App* calibrate =
      AddCommand(app, "calibrate", "Times every operation on each GPU, so that runs start from true speedups",
                 {"slidemill calibrate --devices cuda"});
  AddDevices(*calibrate, options.devices);
  AddTileSize(*calibrate, options.tile_size,
              "Of the drawn tile. Default: 4096, or 1024 on a device that is really the CPU");

  std::string mistake;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return is_rank_0 ? app.exit(help) : kExitDone;
  } catch (const CLI::ParseError& error) {
    mistake = error.what();
  }
  RefuseUnknownWords(app);
  if (app.get_subcommands().empty()) throw UsageError("no command was given\n\n{}", app.help());
  const CLI::App& command = *app.get_subcommands()[0];
  RefuseUnknownWords(command);
  if (!mistake.empty()) throw UsageError("{}; see `slidemill {} --help`", mistake, command.get_name());

  if (&command == run) return RunCommand(options);
  if (&command == demo) return DemoCommand(folder, options.command);
  if (&command == evaluate) {
    options.inputs = {name};
    return EvaluateCommand(options, classes, for_machines);
  }
  if (!is_rank_0) return kExitDone;
  if (on_results.contains(&command)) return on_results[&command]();
  if (&command == preview) return PreviewCommand(options, *region);
  if (&command == columns) return ColumnsCommand(options);
  if (&command == schema) return SchemaCommand();
  if (&command == inspect) return InspectCommand(options.inputs, options.listing, for_machines);
  if (&command == devices) return DevicesCommand();
  if (&command == calibrate) return CalibrateCommand(options.devices, options.tile_size);
  if (&command == status) return StatusCommand(folder);
  return &command == ops ? OpsCommand(name, for_machines) : PipelinesCommand(name);
}

}  // namespace
}  // namespace slidemill

int main(int argc, char** argv) {
  using namespace slidemill;
  if (argc == 3 && argv[1] == kTrialOpenFlag) {
    TryToOpen(argv[2]);
    std::_Exit(kExitDone);
  }
  SetTrialOpenProgram("/proc/self/exe");
  KeepFreedMemory();
  const log::Scope messages(console::Write);
  const bool is_rank_0 = RankFromLauncher().value_or(0) == 0;
  try {
    return Dispatch(argc, argv, is_rank_0);
  } catch (const UsageError& error) {
    if (!is_rank_0) return kExitDone;
    log::Error("{}", error.what());
    return kExitBadUsage;
  } catch (const std::exception& error) {
    log::Error("{}", error.what());
    return kExitSlideFailed;
  }
}
