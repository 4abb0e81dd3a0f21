#include "pipeline/built_in.h"

#include <array>

#include "core/encoding.h"
#include "core/error.h"
#include "core/file.h"
#include "core/text.h"
#include "pipeline/pipeline.h"

namespace slidemill {
namespace {

constexpr size_t kLargestPipelineFile = 1 << 20;

constexpr std::array kBuiltIn{
#include "built_in_pipelines.inc"
};

}  // namespace

std::span<const BuiltInPipeline> BuiltInPipelines() { return kBuiltIn; }

const BuiltInPipeline& FindBuiltInPipeline(std::string_view name) {
  std::vector<std::string> names;
  for (const BuiltInPipeline& pipeline : kBuiltIn) {
    if (pipeline.name == name) return pipeline;
    names.emplace_back(pipeline.name);
  }
  throw UsageError("there is no built-in pipeline \"{}\"; {}", name, Suggest(name, names));
}

PipelineSource FindPipeline(const std::string& argument) {
  std::error_code unreadable;
  const Path here = std::filesystem::current_path(unreadable);
  const auto status = std::filesystem::status(argument, unreadable);
  const bool is_file = std::filesystem::exists(status) && !std::filesystem::is_directory(status);
  if (!is_file && argument.find_first_of("./") == std::string::npos) {
    return {argument + ".yaml", std::string(FindBuiltInPipeline(argument).text), {}, here, here};
  }
  try {
    return {argument,
            DecodeText(ReadUserFile(argument, kLargestPipelineFile), argument),
            {},
            (here / argument).parent_path(),
            here};
  } catch (const UsageError& error) {
    throw UsageError("the pipeline, which comes before the slides: {}", error.what());
  }
}

}  // namespace slidemill
