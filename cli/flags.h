// The flags that several commands share, and the means to declare others.
#pragma once

#include <CLI/CLI.hpp>

#include "api/job.h"
#include "core/error.h"
#include "core/text.h"

namespace slidemill {

// The commands, each with what runs it and gives its exit code.
using Commands = std::map<const CLI::App*, std::function<int()>>;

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

inline auto WholeNumberBetween(int least, int most) {
  return [=](const std::string& text) -> std::optional<int> {
    const double number = ParseNumber(text).value_or(least - 1);
    if (number < least || number > most || number != static_cast<int>(number)) return std::nullopt;
    return static_cast<int>(number);
  };
}

CLI::App* AddCommand(CLI::App& app, const char* name, const char* summary, const std::vector<std::string>& examples);
CLI::Option* AddList(CLI::App& command, const char* flag, std::vector<std::string>& words, const std::string& help);

void AddPipeline(CLI::App& command, JobOptions& options);
void AddReadingOptions(CLI::App& command, ListingOptions& listing);
void AddRecursive(CLI::App& command, ListingOptions& listing);
void AddDevices(CLI::App& command, std::vector<std::string>& devices);
void AddTileSize(CLI::App& command, std::optional<int>& size, const char* help);
void AddThreads(CLI::App& command, std::optional<int>& threads);
void AddQuiet(CLI::App& command);

// Puts the flags under headings in the command's help.
void GroupFlags(CLI::App& command);

void AddRunFiles(CLI::App& run, JobOptions& options);
void AddRunOptions(CLI::App& run, JobOptions& options);
void AddPreviewOptions(CLI::App& preview, JobOptions& options, std::optional<Rect>& region);
// The commands that work on stored results. Each has options of its own.
void AddCommandsOnResults(CLI::App& app, Commands& commands);

}  // namespace slidemill
