#include <gtest/gtest.h>

#include "ops/catalog.h"
#include "pipeline/pipeline.h"

namespace slidemill {
namespace {

PipelineFile BuiltIn(const std::string& name) { return LoadPipeline(FindPipeline(name)); }

// The fingerprint that the pipeline would have in a program with this form of one of its operations.
std::string FingerprintWith(const Operation& changed, PipelineFile pipeline) {
  for (Pipeline::Step& step : pipeline.whole.steps) {
    if (step.operation != nullptr && step.operation->name == changed.name) step.operation = &changed;
  }
  return FingerprintOf(pipeline);
}

TEST(Fingerprint, FollowsTheVersionsOfThePipelinesOwnOperations) {
  Operation watershed = *FindOperation("watershed");
  ++watershed.version;
  EXPECT_NE(FingerprintWith(watershed, BuiltIn("classic")), FingerprintOf(BuiltIn("classic")));
  EXPECT_EQ(FingerprintWith(watershed, BuiltIn("measure")), FingerprintOf(BuiltIn("measure")));
}

TEST(Fingerprint, FollowsTheBuiltInWeights) {
  Operation network = *FindOperation("network");
  network.parameters[0].built_in = [](std::string_view /*word*/) { return std::string_view("other weights"); };
  EXPECT_NE(FingerprintWith(network, BuiltIn("cells")), FingerprintOf(BuiltIn("cells")));
}

}  // namespace
}  // namespace slidemill
