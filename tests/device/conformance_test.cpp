// Walks every operation over the awkward images on every device present, and expects the CPU's bytes.
#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>

#include "core/text.h"
#include "ops/catalog.h"
#include "tests/device/devices.h"
#include "tests/ops/cases.h"
#include "worker/resource_manager/trial.h"

namespace slidemill::test {
namespace {

bool Agrees(Device& device, const Operation& operation, Call call) {
  if (!operation.on_device) return true;
  StepCounts on_cpu;
  StepCounts on_device;
  call.counts = &on_cpu;
  const Value expected = operation.on_cpu(call);
  call.counts = &on_device;
  return HaveSameBytes(RunOnDevice(operation, call, operation.output(call).kind, device), expected) &&
         on_device == on_cpu;
}

// With a core inside the window, and tissue in stripes.
bool AgreesOnOwnObjects(Device& device, Pattern pattern, Size size, std::mt19937& random) {
  const Rect window = Rect::At({50, 70}, size);
  TissueMask tissue{Mask({200, 200}), 6.5, 4.25};
  for (int y = 0; y < 200; ++y) tissue.cells.SetSpan(y, y % 3 == 0 ? 11 : 0, 200);
  const Frame frame{
      window, std::min(size.width, size.height) > 6 ? window.Grown(-3) : window, {}, kMaxObjectSize, &tissue};
  const Value labels = ToValue(MakePicture(pattern, size, Kind::kLabels, random), Kind::kLabels);
  return Agrees(device, kOwnObjects, {{}, frame, {&labels}});
}

// The tissue is the slide's first `tissue_width` columns.
bool AgreesBesideGlass(Device& device, Size size, int tissue_width, std::mt19937& random) {
  const std::vector<Case> cases = Cases();
  const Case& test = *std::ranges::find(cases, "network", &Case::operation);
  TissueMask tissue{Mask(size), 1, 1};
  for (int y = 0; y < size.height && tissue_width > 0; ++y) tissue.cells.SetSpan(y, 0, tissue_width);
  Attempt attempt(test, SignatureOf(test, test.arguments[0]),
                  {MakePicture(Pattern::kBlobs, size, test.inputs[0], random)});
  attempt.frame.tissue = &tissue;
  return Agrees(device, *FindOperation(test.operation), attempt.call);
}

class DeviceTest : public testing::TestWithParam<int> {
  void SetUp() override {
    if (GuardedDevices().empty()) GTEST_SKIP() << "there is no device; pocl-opencl-icd gives one";
  }
};

TEST_P(DeviceTest, GivesTheBytesOfTheCpu) {
  const Case test = Cases()[GetParam()];
  for (const auto& [size, arguments, inputs, set] : VariationsOf(test, GetParam())) {
    const Attempt attempt(test, SignatureOf(test, arguments), inputs);
    for (const auto& device : GuardedDevices()) {
      ASSERT_TRUE(Agrees(*device, *FindOperation(test.operation), attempt.call)) << fmt::format(
          "{} on {} x {}, input set {}, {}", arguments, size.width, size.height, set, Describe(device->info()));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Operations, DeviceTest, testing::Range(0, static_cast<int>(Cases().size())),
                         [](const auto& test) {
                           return fmt::format("{}_{}", Cases()[test.param].operation, test.param);
                         });

TEST_F(DeviceTest, PicksTheSameObjectsForATile) {
  std::mt19937 random(1);
  for (const auto& device : GuardedDevices()) {
    for (const Size size : kSizes) {
      for (const Pattern pattern : kPatterns) EXPECT_TRUE(AgreesOnOwnObjects(*device, pattern, size, random));
    }
  }
}

TEST_F(DeviceTest, SkipsTheSameGlass) {
  std::mt19937 random(1);
  for (const auto& device : GuardedDevices()) EXPECT_TRUE(AgreesBesideGlass(*device, {270, 40}, 60, random));
}

TEST_F(DeviceTest, TheGuardsNoticeAnOverrun) {
  const auto overrun = [] {
    Stream stream(*GuardedDevices()[0]);
    const Buffer buffer = stream.Allocate(10);
    stream.Launch("InRange", gpu::ItemEach(11), stream.Filled(11, 0), buffer, 11, 0, 0, 0);
  };
  EXPECT_NONFATAL_FAILURE(overrun(), "written after");
}

TEST_F(DeviceTest, CalibrationCoversEveryOperation) {
  const DeviceInfo info = DevicesPresent()[0];
  Device device(info, info.open());
  const Trial trial = TryDevice(device, 300);
  EXPECT_THAT(trial.disagreements, testing::IsEmpty());
  for (const Operation* operation : AllOperations()) {
    EXPECT_EQ(trial.profile.operations.contains(operation->name), operation->on_device != nullptr) << operation->name;
  }
}

std::set<std::string> KernelsInSource() {
  const std::string_view source =
#include "opencl_source.inc"
      ;
  std::set<std::string> names;
  for (const std::string_view line : Split(source, '\n')) {
    if (line.starts_with("KERNEL ")) names.emplace(line.substr(7, line.find('(') - 7));
  }
  return names;
}

// Small enough for Oclgrind and compute-sanitizer, which see overruns better without the guards.
TEST(SmallImages, RunEveryKernel) {
  constexpr Size kSize{35, 34};  // more than one block of every kind
  const std::vector<DeviceInfo> present = DevicesPresent();
  if (present.empty()) GTEST_SKIP() << "there is no device";
  for (const DeviceInfo& info : present) {
    auto driver = std::make_unique<GuardedDriver>(info.open(), false);
    const std::set<std::string>& launched = driver->launched();
    Device device(info, std::move(driver), Device::Pooling::kOff);
    std::mt19937 random(1);
    std::set<std::string> done;
    for (const Case& test : Cases()) {
      if (!done.insert(test.operation + (test.inputs[0] == Kind::kMask ? " of masks" : "")).second) continue;
      Pictures inputs;
      for (const Kind kind : test.inputs) inputs.push_back(MakePicture(Pattern::kBlobs, kSize, kind, random));
      if (test.operation == "ring") inputs[0] = inputs[1];  // The labels must hold the objects.
      const Attempt attempt(test, SignatureOf(test, test.arguments[0]), inputs);
      EXPECT_TRUE(Agrees(device, *FindOperation(test.operation), attempt.call)) << test.operation;
    }
    EXPECT_TRUE(AgreesOnOwnObjects(device, Pattern::kNoise, kSize, random));
    EXPECT_TRUE(AgreesBesideGlass(device, kSize, 0, random));
    ExpectToReadSmallTiles(device);
    EXPECT_THAT(launched, testing::ContainerEq(KernelsInSource()));
  }
}

}  // namespace
}  // namespace slidemill::test
