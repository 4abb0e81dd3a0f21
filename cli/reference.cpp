// `slidemill ops` and `slidemill pipelines`, from the same declarations that check and run a pipeline.
#include <set>
#include "cli/columns.h"
#include "cli/commands.h"
#include "core/text.h"
#include "ops/catalog.h"
#include "pipeline/built_in.h"
#include "pipeline/settings.h"

namespace slidemill {
namespace {

// The pipelines that are not named here make images.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kPipelinesByQuestion{
    {{"Which cells are there?", "cells cells-ihc cells-membrane cells-fluorescence"},
     {"What kind of tissue is it, and how much is stained?", "compartments stained-area classify-pixels embed"},
     {"What more can I get from an earlier run?", "correct classify spatial hotspot"},
     {"How do I measure another tool's cells?", "measure measure-channels"},
     {"How do I find nuclei without a network?", "nuclei ihc classic basic"}}};

std::string DescribeInputs(const Operation& operation) {
  std::vector<std::string> ports;
  for (const Port& port : operation.inputs) ports.push_back(fmt::format("{} ({})", port.name, Describe(port.accepts)));
  return Join(ports, ", ");
}

std::string DescribeDefault(const Parameter& parameter) {
  if (parameter.required) return "required";
  return parameter.fallback.empty() ? "optional" : "default " + parameter.fallback;
}

// With its defaults, on an 8-bit image and a slide with a scale.
std::vector<Column> ColumnsOf(const Operation& operation) {
  if (!operation.columns) return {};
  Signature step{.input_types = std::vector<Type>(operation.inputs.size()),
                 .input_names = std::vector<std::string>(operation.inputs.size(), "IMAGE")};
  for (const Parameter& parameter : operation.parameters) {
    if (parameter.form == Parameter::Form::kColumn) step.args.Set(parameter.name, std::string("COLUMN"));
    if (parameter.form == Parameter::Form::kLengths) step.args.Set(parameter.name, std::vector{0.0});
    if (parameter.fallback.empty()) continue;
    step.args.Set(parameter.name, ToArgument(ReadSetting({.scalar = parameter.fallback}, parameter), parameter, {}));
  }
  if (operation.inputs.back().name == "ring") step.input_names.back() = "RING";
  std::vector<Column> columns = operation.on_slide ? ColumnsOfSlideStep(operation, step) : operation.columns(step);
  for (Column& column : columns) {
    column = AsInTable(column);
    if (column.unit.starts_with(Encoding().Unit()))
      column.unit.replace(0, std::string_view(Encoding().Unit()).size(), "the image's");
  }
  return columns;
}

void PrintAsText(const Operation& operation) {
  fmt::print("{}: {}.\n\nin: {}\n", operation.name, operation.summary, DescribeInputs(operation));
  if (!operation.parameters.empty()) fmt::print("\nparameters:\n");
  for (const Parameter& parameter : operation.parameters) {
    fmt::print("  {:<14}{}.\n  {:<14}Takes {} ({}).\n", parameter.name, parameter.help, "", DescribeValues(parameter),
               DescribeDefault(parameter));
  }
  if (operation.columns) fmt::print("\ncolumns:\n");
  for (const Column& column : ColumnsOf(operation))
    fmt::print("  {:<35}{}{}\n", column.name, column.definition, column.unit.empty() ? "" : " (" + column.unit + ")");
}

void PrintAsMarkdown(const Operation& operation) {
  fmt::print("\n## {}\n\n{}.\n\n`in`: {}.\n", operation.name, operation.summary, DescribeInputs(operation));
  if (!operation.parameters.empty()) fmt::print("\n| Parameter | Meaning | Takes | |\n|---|---|---|---|\n");
  for (const Parameter& parameter : operation.parameters) {
    fmt::print("| `{}` | {} | {} | {} |\n", parameter.name, parameter.help, DescribeValues(parameter),
               DescribeDefault(parameter));
  }
  if (operation.columns) PrintColumns(ColumnsOf(operation));
}

}  // namespace

int OpsCommand(const std::string& name, bool as_markdown) {
  if (!name.empty()) {
    const Operation* operation = FindOperation(name);
    if (operation == nullptr) {
      throw UsageError("there is no operation \"{}\"; {}", name, Suggest(name, OperationNames()));
    }
    if (as_markdown) {
      PrintAsMarkdown(*operation);
    } else {
      PrintAsText(*operation);
    }
  } else if (as_markdown) {
    fmt::print(
        "# Operations\n\nThis page is the output of `slidemill ops --markdown`. [Pipelines](pipelines.md) explains "
        "units and kinds of image.\n");
    for (const Operation* operation : AllOperations()) PrintAsMarkdown(*operation);
  } else {
    for (const Operation* operation : AllOperations()) fmt::print("{:<21}{}\n", operation->name, operation->summary);
  }
  return kExitDone;
}

int PipelinesCommand(const std::string& name) {
  if (!name.empty()) {
    fmt::print("{}", FindBuiltInPipeline(name).text);
    return kExitDone;
  }
  std::set<std::string_view> listed;
  const auto list = [&](const BuiltInPipeline& pipeline) {
    if (listed.insert(pipeline.name).second)
      fmt::print("  {:<20}{}\n", pipeline.name, Trim(Split(pipeline.text, '\n')[0].substr(1)));
  };
  for (const auto& [question, names] : kPipelinesByQuestion) {
    fmt::print("{}\n", question);
    for (const std::string_view one : Split(names, ' ')) list(FindBuiltInPipeline(one));
    fmt::print("\n");
  }
  fmt::print("How do I enhance or convert a slide?\n");
  std::ranges::for_each(BuiltInPipelines(), list);
  return kExitDone;
}

}  // namespace slidemill
