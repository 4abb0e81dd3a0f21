#include "results/journal/journal.h"

#include "pipeline/survey/survey.h"
#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"

namespace slidemill::test {
namespace {

using testing::ElementsAre;

class JournalTest : public testing::Test {
 protected:
  static constexpr size_t kRecordSize = 160 + 300;

  void SetUp() override {
    for (int tile = 0; tile < 3; ++tile) Append(tile);
    file = std::filesystem::directory_iterator(folder.path)->path();
    bytes = ReadIfPresent(file).value_or("");
  }

  void Append(int tile) const {
    TileRecord record{tile};
    record.sections[0] = {std::string(100, 't')};
    record.sections[2] = {std::string(150, 'a'), std::string(50, static_cast<char>('0' + tile))};
    journal.Append(record);
  }

  std::vector<int> SoundTiles(const std::string& content) const {
    PublishFile(file, content, DraftFile::Safety::kAtomic);
    std::vector<int> tiles;
    for (const auto& [tile, place] : journal.Index(Journal::Check::kEverything)) tiles.push_back(tile);
    return tiles;
  }

  std::string Section(int tile, size_t section) const {
    const RecordPlace record = journal.Index(Journal::Check::kHeaders).at(tile);
    return std::string(SectionReader(std::make_shared<InputFile>(record.file), record.sections[section]).TakeRest());
  }

  ScratchFolder folder;
  Journal journal{folder.path, 42};
  Path file;
  std::string bytes;
};

TEST_F(JournalTest, GivesBackWhatWasAppended) {
  EXPECT_EQ(bytes.size(), 3 * kRecordSize);
  EXPECT_EQ(Section(1, 2), std::string(150, 'a') + std::string(50, '1'));
  EXPECT_EQ(Section(1, 1), "");
}

TEST_F(JournalTest, IgnoresTheRecordsOfAnotherSurvey) {
  EXPECT_TRUE(Journal(folder.path, 43).Index(Journal::Check::kHeaders).empty());
}

TEST_F(JournalTest, AnyFlippedByteCostsItsTileAlone) {
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string corrupt = bytes;
    corrupt[at] ^= 0x10;
    std::vector<int> others{0, 1, 2};
    std::erase(others, at / kRecordSize);
    ASSERT_EQ(SoundTiles(corrupt), others) << at;
  }
}

TEST_F(JournalTest, ATornRecordCostsItsTileAloneWhereverItLies) {
  for (size_t kept = 0; kept < kRecordSize; ++kept) {
    ASSERT_THAT(SoundTiles(bytes.substr(0, 2 * kRecordSize + kept)), ElementsAre(0, 1)) << kept;
    ASSERT_THAT(SoundTiles(bytes.substr(0, kept) + bytes.substr(kRecordSize)), ElementsAre(1, 2)) << kept;
  }
}

TEST_F(JournalTest, ACorruptRecordIsAnErrorToReadUntilItsTileIsRedone) {
  bytes[kRecordSize - 1] = '!';
  EXPECT_THAT(SoundTiles(bytes), ElementsAre(1, 2));
  EXPECT_THAT(MessageOf<SlideError>([&] { Section(0, 2); }), testing::HasSubstr("is corrupt"));
  Append(0);
  EXPECT_EQ(Section(0, 2).back(), '0');
}

TEST(StoredSurvey, WithAStampThatIsNoWholeNumberIsDamaged) {
  const ScratchFolder scratch;
  const SlideFolder folder{scratch.path};
  MakeFolder(folder.Journal());
  PublishFile(folder.Journal() / "survey.json", R"({"version":1,"stamp":6e19,"survey":{}})");
  EXPECT_FALSE(LoadSurvey(folder));
}

}  // namespace
}  // namespace slidemill::test
