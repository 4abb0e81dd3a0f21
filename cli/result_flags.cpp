// Declares the commands that work on stored results, and those that prepare a study.
#include "cli/commands.h"
#include "cli/flags.h"
#include "core/units.h"
#include "results/writers/format.h"

namespace slidemill {
namespace {

void AddResults(CLI::App& command, const char* name, std::string& folder) {
  command.add_option(name, folder, "The output folder of a run")->required()->type_name("");
}

void AddSummarize(CLI::App& app, Commands& commands) {
  struct Given {
    std::string out;
    SummaryOptions options;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& command =
      *AddCommand(app, "summarize", "Pools the objects by slide, patient or class, into one table",
                  {"slidemill summarize out --by patient --across compartment --with clinic.xlsx",
                   "slidemill summarize out --by patient,cell_type --features area_um2,solidity -o table.csv"});
  AddResults(command, "OUT", given->out);
  AddList(command, "--by", given->options.by, "Any of id, the manifest's columns, and the objects' columns of classes")
      ->required()
      ->type_name("KEY,...");
  AddList(command, "--across", given->options.across, "Keys whose values are spread over columns, named VALUE.FIGURE")
      ->type_name("KEY,...");
  command.add_option("--with", given->options.with, "Your table, joined on its first column that the study has too")
      ->type_name("TABLE");
  AddList(command, "--features", given->options.features,
          "The columns whose mean, deviation and percentiles are wanted")
      ->type_name("A,B|all");
  command.add_option("--of", given->options.of, "A further set of objects, in place of the first")->type_name("SET");
  command.add_option("-o,--out", given->options.file, "Default: standard output")->type_name("FILE");
  AddThreads(command, given->options.threads);
  AddQuiet(command);
  commands[&command] = [given] { return SummarizeCommand(given->out, given->options); };
}

void AddModelOptions(CLI::App& command, std::optional<std::string>& group, std::string& model, bool& as_json) {
  command
      .add_option("--group", group,
                  "The manifest's column whose slides are left out together. Default: patient, else id")
      ->type_name("COLUMN");
  command.add_option("-o,--out", model, "The model's file")->required()->type_name("MODEL");
  command.add_flag("--json", as_json, "Prints JSON");
}

void AddSlides(CLI::App& command, std::vector<std::string>& inputs, ListingOptions& listing) {
  command.add_option("INPUT", inputs, "Slides, images, folders of them, or manifests")->required()->type_name("");
  AddReadingOptions(command, listing);
  AddRecursive(command, listing);
}

std::optional<double> ParseResolution(const std::string& text) {
  const std::optional<Quantity> length = ParseQuantity(text);
  return length && length->unit == Unit::kMicrons ? std::optional(length->value) : std::nullopt;
}

void AddFitPixels(CLI::App& app, Commands& commands) {
  struct Given {
    FitPixelsOptions options;
    std::optional<double> resolution;
    bool as_json = false;
  };
  const auto given = std::make_shared<Given>();
  FitPixelsOptions& options = given->options;
  CLI::App& command = *AddCommand(
      app, "fit-pixels", "Learns a classifier of pixels, such as tumour and stroma, from drawn regions",
      {"slidemill fit-pixels out -o tissue.model", "slidemill fit-pixels slide.svs --roi drawn.geojson -o tissue.model",
       "slidemill fit-pixels manifest.csv --resolution 2um -o tissue.model"});
  AddSlides(command, options.inputs, options.listing);
  command.add_option("--roi", options.roi, "Regions with classes. A manifest's roi comes first")->type_name("FILE");
  AddParsed(command, "--resolution", given->resolution, "The side of a pixel. Coarser sees more context. Default: 1um",
            "microns with the unit, such as 2um", ParseResolution)
      ->type_name("X");
  AddModelOptions(command, options.group, options.model, given->as_json);
  AddThreads(command, options.threads);
  AddQuiet(command);
  commands[&command] = [given] {
    given->options.resolution = given->resolution.value_or(given->options.resolution);
    return FitPixelsCommand(given->options, given->as_json);
  };
}

void AddMicroarray(CLI::App& app, Commands& commands) {
  const auto options = std::make_shared<MicroarrayOptions>();
  CLI::App& command = *AddCommand(
      app, "tma", "Finds and names the cores of tissue microarrays, as regions for a run",
      {"slidemill tma array.svs --map patients.csv -o cores", "slidemill run cells-ihc cores/manifest.csv -o out"});
  AddSlides(command, options->inputs, options->listing);
  command.add_option("--map", options->map, "Each core's patient, as a list or a grid. A manifest's map comes first")
      ->type_name("FILE");
  command.add_option("-o,--out", options->out, "The folder for the regions, their table, a page and a manifest")
      ->required()
      ->type_name("DIR");
  command.add_flag("--overwrite", options->overwrite, "Replaces the files of those names in DIR");
  AddThreads(command, options->threads);
  AddQuiet(command);
  commands[&command] = [options] { return MicroarrayCommand(*options); };
}

void AddRegister(CLI::App& app, Commands& commands) {
  const auto options = std::make_shared<RegistrationOptions>();
  CLI::App& command = *AddCommand(
      app, "register", "Aligns the serial sections of each block, and carries the regions of the first to all",
      {"slidemill register sections.csv -o aligned", "slidemill run cells-ihc aligned/manifest.csv -o out"});
  command.add_option("MANIFEST", options->manifest, "With path and block. The first slide of a block is its reference")
      ->required()
      ->type_name("");
  AddReadingOptions(command, options->listing);
  command
      .add_option("--with", options->listing.with, "A table that gives the slides more columns, such as block or roi")
      ->type_name("TABLE");
  command.add_option("-o,--out", options->out, "The folder for the maps, the regions, a page and a manifest")
      ->required()
      ->type_name("DIR");
  AddThreads(command, options->threads);
  AddQuiet(command);
  commands[&command] = [options] { return RegisterCommand(*options); };
}

void AddFit(CLI::App& app, Commands& commands) {
  struct Given {
    std::string out;
    FitOptions options;
    bool as_json = false;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& command = *AddCommand(
      app, "fit", "Learns a classifier of objects from annotations, or finds clusters",
      {"slidemill fit out --annotations marks -o mine.model", "slidemill fit out --neighborhoods 6 -o places.model",
       "slidemill fit out --clusters 5 --features area_um2,hematoxylin_mean -o kinds.model"});
  AddResults(command, "OUT", given->out);
  command
      .add_option("--annotations", given->options.annotations,
                  "`marks` for those of the viewer, the manifest's column with each slide's regions or points, or a "
                  "column of the objects' classes")
      ->type_name("COLUMN");
  AddParsed(command, "--clusters", given->options.clusters, "Finds so many clusters instead",
            "a whole number from 2 to 64", WholeNumberBetween(2, 64))
      ->type_name("K");
  AddParsed(command, "--neighborhoods", given->options.neighborhoods,
            "Finds so many clusters in the classes of each cell's neighbours", "a whole number from 2 to 64",
            WholeNumberBetween(2, 64))
      ->type_name("K");
  AddList(command, "--features", given->options.features, "Default: those of shape, stain and texture")
      ->type_name("A,B");
  AddModelOptions(command, given->options.group, given->options.model, given->as_json);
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

void AddView(CLI::App& app, Commands& commands) {
  struct Given {
    std::vector<std::string> outs;
    std::optional<int> port;
    bool leaves_browser = false;
  };
  const auto given = std::make_shared<Given>();
  CLI::App& command =
      *AddCommand(app, "view", "Shows the slides of a run in a browser, where you can correct and teach it",
                  {"slidemill view out", "slidemill view out other --port 8080 --no-browser"});
  command
      .add_option("OUT", given->outs,
                  "The output folder of a run, of tma or of register. Two runs are shown side by side")
      ->required()
      ->expected(1, 2)
      ->type_name("");
  AddParsed(command, "--port", given->port, "On 127.0.0.1. Default: any that is free", "a whole number from 0 to 65535",
            WholeNumberBetween(0, 65535))
      ->type_name("N");
  command.add_flag("--no-browser", given->leaves_browser, "Only prints the URL");
  commands[&command] = [given] { return ViewCommand(given->outs, given->port.value_or(0), !given->leaves_browser); };
}

}  // namespace

void AddCommandsOnResults(CLI::App& app, Commands& commands) {
  for (const auto add :
       {AddView, AddExport, AddSummarize, AddFit, AddFitPixels, AddMicroarray, AddRegister, AddCompare})
    add(app, commands);
}

}  // namespace slidemill
