#include "viewer/actions.h"

#include "api/job.h"
#include "api/study.h"
#include "core/text.h"
#include "results/drawings.h"

namespace slidemill {
namespace {

using Words = std::vector<std::string>;

// For a shell. Whatever a word holds stays text.
std::string CommandLine(const Words& words) {
  std::string line = "slidemill";
  for (const std::string& word : words) {
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) != 0 ||
             std::string_view("-_./=,").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    Words parts;
    for (const std::string_view part : Split(word, '\'')) parts.emplace_back(part);
    line += " " + (std::ranges::all_of(word, is_plain) ? word : "'" + Join(parts, "'\\''") + "'");
  }
  return line;
}

// Making the folder takes its name.
Path NewFolderBeside(const Path& run, const char* suffix) {
  const std::string start = std::filesystem::canonical(run).string() + suffix;
  for (int number = 1;; ++number) {
    Path folder = number == 1 ? start : fmt::format("{}-{}", start, number);
    std::error_code error;
    if (std::filesystem::create_directory(folder, error)) return folder;
    if (error && error != std::errc::file_exists)
      throw OutputError("cannot make {}: {}", folder.string(), error.message());
  }
}

void RunAndTell(JobOptions options, Json& answer) {
  options.command = {"slidemill", "run", options.pipeline, options.inputs[0], "-o", options.out};
  for (const std::string& assignment : options.overrides)
    options.command.insert(options.command.end(), {"--set", assignment});
  const auto note = [&](log::Level level, std::string_view text) {
    if (level >= log::Level::kWarning) answer["notes"].push_back(text);
  };
  const JobStatus status = RunJob(options, {.on_message = note}).status;
  if (status.state != "done") throw OutputError("the run into {} has stopped: {}", options.out, status.stop_reason);
  answer["commands"].push_back(CommandLine({options.command.begin() + 1, options.command.end()}));
  answer["folder"] = options.out;
}

}  // namespace

Json FitMarks(const ShownFolder& run) {
  const std::string out = run.study.folder.path;
  Fit(out, {.annotations = kDrawnMarks, .model = ModelOfMarks(run)});
  return {{"commands", {CommandLine({"fit", out, "--annotations", kDrawnMarks, "-o", ModelOfMarks(run)})}}};
}

Json FitStrokes(const ShownFolder& run) {
  const std::string out = run.study.folder.path;
  FitPixels({.inputs = {out}, .model = ModelOfStrokes(run)});
  return {{"commands", Words{CommandLine({"fit-pixels", out, "-o", ModelOfStrokes(run)}),
                             CommandLine({"run", "classify-pixels", out, "-o", "NEW", "--set",
                                          "compartments.model=" + ModelOfStrokes(run).string()})}}};
}

// The model sees the cells as the corrections have left them.
Json ApplyAsNewRun(const ShownFolder& run, bool applies_marks) {
  const Path& out = run.study.folder.path;
  Json answer = applies_marks ? FitMarks(run) : Json::object();
  RunAndTell({.pipeline = "correct", .inputs = {out}, .out = NewFolderBeside(out, "-corrected")}, answer);
  if (!applies_marks) return answer;
  const std::string model = "phenotype.model=" + std::string(Trim(Dump(ModelOfMarks(run).string())));
  RunAndTell({.pipeline = "classify",
              .inputs = {answer["folder"].get<std::string>()},
              .out = NewFolderBeside(out, "-classified"),
              .overrides = {model}},
             answer);
  return answer;
}

Json SummaryTable(const std::string& out, const std::string& by, const std::string& across) {
  Words words{"summarize", out, "--by", by};
  if (!across.empty()) words.insert(words.end(), {"--across", across});
  const std::string text = Summarize(out, {.by = {by}, .across = across.empty() ? Words() : Words{across}});
  return {{"commands", {CommandLine(words)}}, {"text", text}, {"cells", ParseCells(text, "the table")}};
}

// A column of means that a step `classify` has graded can also get its cut-off in the run itself.
Json CommandsForCutOff(const ShownFolder& run, const std::string& column, double cut_off) {
  const Json record = Json::parse(ReadIfPresent(run.study.folder.RunRecord()).value_or("{}"));
  for (const Json& stage : record.value("/pipeline/stages"_json_pointer, Json::array())) {
    for (const Json& step : stage.value("steps", Json::array())) {
      if (step.at("op") == "classify" && step.contains("out") &&
          step.value("/in/1"_json_pointer, "") + "_mean" == column)
        return {{"commands", {fmt::format("--set {}.positive={}", step.at("out").get<std::string>(), cut_off)}},
                {"notes", {"Add this to the command of the run, to grade the cells by this cut-off."}}};
    }
  }
  return {{"commands",
           {CommandLine(
               {"run", "classify", run.study.folder.path, "-o", "NEW", "--set",
                fmt::format("phenotype.rules={{positive: {}}}", Trim(Dump(fmt::format("`{}` >= {}", column, cut_off)))),
                "--set", "phenotype.otherwise=negative"})}}};
}

}  // namespace slidemill
