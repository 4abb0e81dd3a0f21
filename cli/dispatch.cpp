// Parses the command line, and runs the command that it names.
#include "api/evaluation.h"
#include "cli/commands.h"
#include "cli/flags.h"

namespace slidemill {
namespace {

constexpr const char* kExamples = R"(
Examples:
  slidemill demo
  slidemill run cells slides/ -o out
  slidemill view out
  slidemill summarize out --by id --across compartment
  mpirun -n 8 slidemill run cells manifest.csv -o out

`cells` is for H&E. `slidemill pipelines` lists those for other stains.

Exit codes: 0 done; 1 a slide failed; 2 bad usage, pipeline or manifest;
75 stopped early, and the same command resumes.)";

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

}  // namespace

int Dispatch(int argc, char** argv, bool is_rank_0) {
  CLI::App app("Finds, types and measures every cell in whole-slide images.", "slidemill");
  app.set_version_flag("--version", fmt::format("slidemill {}", Version()), "Print the version and exit");
  app.allow_extras()->require_subcommand(0, 1)->footer(kExamples);

  JobOptions options{.command = {argv, argv + argc}};
  std::string name;
  std::string folder = "slidemill-demo";
  bool for_machines = false;
  CLI::App* run = AddCommand(app, "run", "Runs a pipeline on slides, alone or under mpirun",
                             {"slidemill run cells slide.svs -o out",
                              "slidemill run cells-ihc slide.svs -o out --roi tumour.geojson --set grade.positive=0.2",
                              "slidemill run measure slide.svs -o out --labels masks.tif",
                              "slidemill run spatial out -o near --roi tumour.geojson",
                              "slidemill run sharpen slides/ -o out --image-compression jpeg"});
  AddRunFiles(*run, options);
  AddRunOptions(*run, options);
  Commands on_results;
  AddCommandsOnResults(app, on_results);
  std::optional<Rect> region;
  CLI::App* preview =
      AddCommand(app, "preview", "Draws every step of a pipeline for one region of a slide",
                 {"slidemill preview cells slide.svs --region 20000,9000,1024,1024 -o look --set nuclei.min=10um2"});
  AddPreviewOptions(*preview, options, region);
  CLI::App* evaluate =
      AddCommand(app, "evaluate", "Scores a pipeline against labelled images: outlines, classes and marked points",
                 {"slidemill evaluate cells labelled.csv --set maps.model=mine.model",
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
                                   {"slidemill pipelines cells > mine.yaml"});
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

  for (CLI::App* command : {run, preview, evaluate}) GroupFlags(*command);

  // The trainer parses its own flags.
  const CLI::App* train = app.add_subcommand("train", "Trains or fine-tunes the network of cells on labelled images");
  if (argc > 1 && argv[1] == train->get_name()) return is_rank_0 ? TrainCommand({argv + 2, argv + argc}) : kExitDone;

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

}  // namespace slidemill
