#include <gtest/gtest.h>

#include <thread>

#include "core/buffer_pool.h"
#include "core/encoding.h"
#include "core/parallel.h"
#include "core/text.h"
#include "core/units.h"
#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"

namespace slidemill::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

TEST(Units, ReadEverySpellingOfAQuantity) {
  for (const char* text : {"0.5um", " 0.5 um", "0.5\u00b5m", "0.5 \u03bcm", "5e-1um"}) {
    EXPECT_EQ(ToString(ParseQuantity(text).value_or(Quantity{})), "0.5um") << text;
  }
  EXPECT_EQ(ToString(ParseQuantity("20 \u00b5m\u00b2").value_or(Quantity{})), "20um2");
  EXPECT_EQ(ToString(ParseQuantity("0.2mm2").value_or(Quantity{})), "200000um2");
  for (const char* text : {"", "um", "3 cm", "nanum", "infpx", "1 2px"}) EXPECT_FALSE(ParseQuantity(text)) << text;
}

TEST(Units, ConvertWithTheScaleThatTheReductionGives) {
  const Scale scale{{101, 100}, 2, 0.25};
  EXPECT_EQ(scale.ToPixels({3, Unit::kMicrons}), 6);
  EXPECT_EQ(scale.ToPixels({3, Unit::kSquareMicrons}), 12);
  EXPECT_EQ(scale.ToPixels({3, Unit::kPixels}), 3);
  EXPECT_EQ(scale.AnalysisSize(), (Size{51, 50}));
  EXPECT_EQ(scale.ToLevel0({3, 1, 51, 7}), (Rect{6, 2, 101, 14}));
  const Scale exact{{100, 99}, 1.5};
  EXPECT_EQ(exact.AnalysisSize(), (Size{67, 66}));
  EXPECT_EQ(exact.ToLevel0({1, 2, 67, 5}), (Rect{1, 3, 100, 8}));
  EXPECT_EQ(exact.FromLevel0({2, 3, 4, 6}), (Rect{1, 2, 3, 4}));
  EXPECT_EQ((Scale{{}, 1, 0.1}).ToPixels({0.3, Unit::kMicrons}), 3);
}

TEST(Units, ReadByteCountsInPowersOf1024) {
  EXPECT_EQ(ParseByteCount("8G"), int64_t{8} << 30);
  EXPECT_EQ(ParseByteCount("1.5 GiB"), int64_t{3} << 29);
  EXPECT_EQ(ParseByteCount("512mb"), 512 << 20);
  EXPECT_EQ(ParseByteCount("1000"), 1000);
  for (const char* text : {"", "G", "-1G", "0", "8Q", "1e30T"}) EXPECT_FALSE(ParseByteCount(text)) << text;
}

TEST(Text, SuggestsANearWordOrListsAll) {
  EXPECT_EQ(Suggest("raduis", {"radius", "sigma"}), "did you mean \"radius\"?");
  EXPECT_EQ(Suggest("width", {"radius", "sigma"}), "choose from radius, sigma");
}

TEST(Encoding, GivesUtf8FromWhatEditorsSave) {
  for (const std::string& bytes :
       {"p\xc3\xa4"s, "\xef\xbb\xbfp\xc3\xa4"s, "\xff\xfep\0\xe4\0"s, "\xfe\xff\0p\0\xe4"s}) {
    EXPECT_EQ(DecodeText(bytes, "f"), "p\u00e4");
  }
  for (const std::string& bytes : {"a\r\np\xe4"s, "a\rp\0q\0"s})
    EXPECT_THAT(MessageOf([&] { DecodeText(bytes, "f.csv"); }), HasSubstr("f.csv:2: this is not text in UTF-8"));
}

TEST(BufferPool, LendsTheSameMemoryAgain) {
  BufferPool pool;
  const std::byte* first = pool.Take(1 << 20).get();
  const auto second = pool.Take(1 << 20);
  EXPECT_EQ(second.get(), first);
  EXPECT_NE(pool.Take(1 << 20).get(), first);
}

TEST(BufferPool, LendsATilesBufferToAQuarterTileButNotToAMask) {
  BufferPool pool;
  const std::byte* whole = pool.Take(1 << 20).get();
  EXPECT_EQ(pool.Take(1 << 18).get(), whole);
  EXPECT_NE(pool.Take(1 << 17).get(), whole);
}

TEST(BufferPool, DoesNotHoardSizesThatAreNoLongerAskedFor) {
  BufferPool pool;
  for (size_t bytes = 1 << 16; bytes <= 1 << 24; bytes += bytes / 5) pool.Take(bytes);
  EXPECT_LE(pool.HeldBytes(), size_t{1 << 24} * 9 / 8 * 5 / 4 + 8192);
}

TEST(ParallelFor, CoversEachItemOnceAndUsesSpareCores) {
  const std::atomic<int> idle = 1;
  const SpareCores spare(idle);
  std::vector<int> visits(1000);
  std::atomic<int> arrived = 0;
  ParallelFor(1000, 10, [&](int first, int last) {
    for (++arrived; arrived < 2;) std::this_thread::yield();  // ends only if two ranges run at once
    for (int i = first; i < last; ++i) ++visits[i];
  });
  EXPECT_THAT(visits, testing::Each(1));
}

TEST(ParallelFor, ThrowsTheEarliestError) {
  const std::atomic<int> idle = 3;
  const SpareCores spare(idle);
  const auto fail_from_500 = [](int first, int last) {
    if (last > 500) throw SlideError("{}", std::max(first, 500));
  };
  EXPECT_EQ(MessageOf<SlideError>([&] { ParallelFor(1000, 1, fail_from_500); }), "500");
}

TEST(DraftFile, HasNoFinalNameUntilItIsPublished) {
  const ScratchFolder folder;
  const Path path = folder.path / "table.csv";
  DraftFile(path).Append(std::string(1 << 20, 'x'));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path));
  DraftFile file(path);
  file.Append("whole");
  EXPECT_FALSE(std::filesystem::exists(path));
  file.Publish();
  EXPECT_EQ(ReadIfPresent(path), "whole");
}

}  // namespace
}  // namespace slidemill::test
