#include <cmath>

#include "api/slidemill.h"
#include "core/drawn_tissue.h"
#include "results/writers/tiff_writer.h"
#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"

namespace slidemill::test {
namespace {

class Library : public testing::Test {
 protected:
  static constexpr Size kSize{700, 520};
  static constexpr size_t kBytesPerRow = 3 * kSize.width + 5;

  void SetUp() override {
    const Rgb image = DrawTissue(kSize).image;
    for (int y = 0; y < kSize.height; ++y) {
      for (int i = 0; i < 3 * kSize.width; ++i) bytes[y * kBytesPerRow + i] = image.channels[i % 3](i / 3, y);
    }
    DraftFile file(job.inputs[0]);
    {
      TiffWriter tiff(file);
      tiff.BeginImage({kSize, TiffWriter::Pixels::kRgb8, 0.5});
      const Grid grid{kSize, {TiffWriter::kTileSide, TiffWriter::kTileSide}};
      for (int tile = 0; tile < grid.count(); ++tile) tiff.WriteTile(tile, CompressColorTile(image, grid.Cell(tile)));
      tiff.EndImage();
    }
    file.Publish();
  }

  ScratchFolder folder;
  std::vector<uint8_t> bytes = std::vector<uint8_t>(kBytesPerRow * kSize.height);
  Pixels pixels{bytes.data(), kSize, 0.5, kBytesPerRow};
  JobOptions job{.pipeline = "classic", .inputs = {folder.path / "a.tif"}, .out = folder.path / "out"};
};

TEST_F(Library, FindsInMemoryWhatAJobFindsInAFile) {
  ASSERT_EQ(RunJob(job).status.state, "done");
  const std::unique_ptr<ObjectSource> stored = Results(job.out).OpenObjects("a");
  const Batch expected = stored->ReadAll(Selection::All(stored->schema()));
  ASSERT_GT(expected.size(), 20U);
  for (const char* tiling : {"tile_size=4096", "tile_size=200"}) {
    const Analysis analysis = AnalyzePixels(pixels, {"classic", {tiling}});
    const Batch& found = analysis.objects.batch();
    EXPECT_EQ(analysis.objects.schema().fields, stored->schema().fields);
    for (size_t field = 0; field < expected.columns.size(); ++field) {
      EXPECT_THAT(found.columns[field], testing::Pointwise(testing::NanSensitiveDoubleEq(), expected.columns[field]));
    }
    for (size_t row = 0; row < expected.size(); ++row) {
      EXPECT_TRUE(
          std::ranges::equal(found.RunsOf(row), expected.RunsOf(row), {}, &slidemill::Run::box, &slidemill::Run::box));
    }
  }
}

TEST_F(Library, SpeaksOnlyThroughItsCallbacks) {
  std::vector<std::string> messages;
  testing::internal::CaptureStderr();
  testing::internal::CaptureStdout();
  RunJob(job, {.on_message = [&](log::Level /*level*/, std::string_view text) { messages.emplace_back(text); }});
  EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");
  EXPECT_THAT(messages, testing::Contains(testing::StartsWith("a: ok, ")));
}

TEST_F(Library, StopsWhenAskedAndGoesOnLater) {
  const JobResult stopped = RunJob(job, {.stop_reason = [] { return "it is late"; }});
  EXPECT_EQ(std::tie(stopped.status.state, stopped.status.stop_reason), std::tuple("stopped", "it is late"));
  EXPECT_TRUE(stopped.all_ranks_left);
  EXPECT_EQ(StatusOfJob(job.out).stop_reason, "it is late");
  EXPECT_EQ(Results(job.out).slides().at(0).row.status, Status::kPending);
  EXPECT_EQ(RunJob(job).status.slides.at("ok"), 1);
}

TEST_F(Library, RefusesWhatTheCommandLineWould) {
  const auto refusal = [&](const std::function<void(JobOptions&)>& spoil) {
    JobOptions options = job;
    spoil(options);
    return MessageOf([&] { RunJob(options); });
  };
  using testing::HasSubstr;
  EXPECT_THAT(refusal([](JobOptions& options) { options.threads = 0; }), HasSubstr("threads cannot be 0"));
  EXPECT_THAT(refusal([](JobOptions& options) { options.tile_size = -1; }), HasSubstr("tile_size cannot be -1"));
  EXPECT_THAT(refusal([](JobOptions& options) { options.listing.mpp = NAN; }), HasSubstr("mpp cannot be nan"));
  EXPECT_THAT(refusal([](JobOptions& options) { options.inputs.clear(); }), HasSubstr("at least one input"));
  EXPECT_FALSE(std::filesystem::exists(job.out));
  EXPECT_THROW(AnalyzePixels({}, {"classic"}), SlideError);
  EXPECT_THROW(AnalyzePixels(pixels, {"sharpen"}), UsageError);
}

}  // namespace
}  // namespace slidemill::test
