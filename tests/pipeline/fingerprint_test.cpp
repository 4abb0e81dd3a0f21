#include <gtest/gtest.h>

#include "core/error.h"
#include "ops/catalog.h"
#include "pipeline/pipeline.h"

namespace slidemill {
namespace {

Pipeline BuiltIn(const std::string& name) { return LoadPipeline(FindPipeline(name)); }

// The fingerprint that the pipeline would have in a program with this form of one of its operations.
std::string FingerprintWith(const Operation& changed, Pipeline pipeline) {
  for (Pipeline::Step& step : pipeline.steps) {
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

// The expected values are from the run.json of version 0.1.0.
TEST(Fingerprint, IsTheOneThatUsersHaveStored) {
  EXPECT_EQ(FingerprintOf(BuiltIn("classic")), "745d46257e58afd7");
  EXPECT_EQ(FingerprintOf(BuiltIn("nuclei")), "64c98d6979ff985f");
}

TEST(Fingerprint, FollowsTheBuiltInWeights) {
  Pipeline pipeline;
  try {
    pipeline = BuiltIn("nuclei-net");
  } catch (const UsageError& error) {
    GTEST_SKIP() << error.what();
  }
  EXPECT_EQ(FingerprintOf(pipeline), "6545a5a5959314da");
  Operation network = *FindOperation("network");
  network.parameters[0].built_in = [](std::string_view /*word*/) { return std::string_view("other weights"); };
  EXPECT_NE(FingerprintWith(network, pipeline), FingerprintOf(pipeline));
}

}  // namespace
}  // namespace slidemill
