// Walks every operation over the awkward images, on every instruction set, alone and with spare cores.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "core/parallel.h"
#include "kernels/cpu/instruction_sets.h"
#include "ops/catalog.h"
#include "tests/ops/cases.h"

namespace slidemill::test {
namespace {

using enum Kind;

const Oracle& OracleFor(const std::string& name) {
  static const std::map<std::string, Oracle> kAll = [] {
    std::map<std::string, Oracle> all = PixelOracles();
    all.merge(ComponentOracles());
    all.merge(FeatureOracles());
    return all;
  }();
  return kAll.at(name);
}

// A colour image becomes its three channels, one below the other.
Picture AsOraclesGiveIt(const Value& result) {
  Picture picture = ToPicture(result);
  if (!std::holds_alternative<Rgb>(result)) return picture;
  const Size size = picture.size;
  return Draw({size.width, 3 * size.height}, [&](Point p) {
    return ChannelOf(picture[{p.x, p.y % size.height}], p.y / size.height);
  });
}

testing::AssertionResult Agree(const Picture& actual, const Picture& expected, double tolerance, bool is_relative) {
  if (actual.size != expected.size) return testing::AssertionFailure() << "the sizes differ";
  for (const Point p : expected.Points()) {
    const double allowed = is_relative ? tolerance * std::max(1.0, std::abs(expected[p])) : tolerance;
    if (std::abs(actual[p] - expected[p]) <= allowed || (std::isnan(actual[p]) && std::isnan(expected[p]))) continue;
    return testing::AssertionFailure() << "at " << p.x << ", " << p.y << " it is " << actual[p] << " instead of "
                                       << expected[p];
  }
  return testing::AssertionSuccess();
}

void CheckEverywhere(const Case& test, const Signature& signature, const Pictures& inputs) {
  const Attempt attempt(test, signature, inputs);
  const auto apply = [&] { return FindOperation(test.operation)->on_cpu(attempt.call); };
  const Value first = apply();
  const Picture expected = OracleFor(test.operation)(inputs, signature);
  ASSERT_TRUE(Agree(AsOraclesGiveIt(first), expected, test.tolerance, test.inputs[0] == kObjects));
  {
    const std::atomic<int> idle = 1;
    const SpareCores spare(idle);
    ASSERT_TRUE(HaveSameBytes(apply(), first)) << "with a spare core";
  }
  const std::vector<std::string> sets = cpu::InstructionSets();
  for (const std::string& set : std::span(sets).subspan(1)) {
    cpu::UseInstructionSet(set);
    EXPECT_TRUE(HaveSameBytes(apply(), first)) << "on " << set;
  }
  cpu::UseInstructionSet(cpu::InstructionSets().front());
}

class Conformance : public testing::TestWithParam<int> {};

TEST_P(Conformance, MatchesItsOracleOnEveryInstructionSet) {
  const Case test = Cases()[GetParam()];
  for (const auto& [size, arguments, inputs, set] : VariationsOf(test, GetParam())) {
    SCOPED_TRACE(fmt::format("{} on {} x {}, input set {}", arguments, size.width, size.height, set));
    CheckEverywhere(test, SignatureOf(test, arguments), inputs);
    if (HasFailure()) return;
  }
}

INSTANTIATE_TEST_SUITE_P(Operations, Conformance, testing::Range(0, static_cast<int>(Cases().size())),
                         [](const auto& test) {
                           return fmt::format("{}_{}", Cases()[test.param].operation, test.param);
                         });

// The steps below, and those of the slide pass, need more than a few pictures, and have their tests in tests/system.
TEST(Catalog, EveryOperationHasAConformanceCase) {
  const std::set<std::string> others{"split_channels",  "python",   "onnx",        "channel_stats", "channel_means",
                                     "classify_pixels", "membrane", "dna_channel", "encoder"};
  for (const Operation* operation : AllOperations()) {
    if (operation->on_slide || others.contains(operation->name)) continue;
    EXPECT_GT(std::ranges::count(Cases(), operation->name, &Case::operation), 0) << operation->name;
  }
}

}  // namespace
}  // namespace slidemill::test
