#include "api/manifest.h"

#include <random>

#include "api/cohort.h"
#include "tests/support/errors.h"
#include "tests/support/scratch_folder.h"

namespace slidemill::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string MistakeInManifest(const std::string& text) {
  return MessageOf([&] { ParseManifest(text, "m.csv"); });
}

TEST(Manifest, ReadsBackAnyCellsUnderAnySeparatorAndLineEnding) {
  std::mt19937 random(1);
  const auto pick = [&](const auto& choices) { return choices[random() % choices.size()]; };
  const std::vector<std::string> pieces{"a", "0,5", ";", "\t", "\"", "\n", " ", "\u00e9", "path"};
  for (int trial = 0; trial < 2000; ++trial) {
    const std::string separator = pick(std::vector<std::string>{",", ";", "\t"});
    const std::string ending = pick(std::vector<std::string>{"\n", "\r\n", "\r"});
    std::string text = pick(std::vector<std::string>{"", fmt::format("My \"study{0}{0}", ending)});
    text += fmt::format(" Path {}note{}", separator, ending);
    std::vector<std::string> cells;
    for (int i = 0; i < 6; ++i) {
      const std::string cell = cells.emplace_back("<" + pick(pieces) + pick(pieces) + ">");
      std::string quoted = "\"";
      for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
      text += cell.find_first_of(separator + "\n") != std::string::npos || random() % 2 == 0 ? quoted + "\"" : cell;
      text += i % 2 == 0 ? separator : ending;
      if (i % 2 == 1) text += pick(std::vector<std::string>{"", ending, separator + ending});
    }
    const Manifest manifest = ParseManifest(text, "m.csv");
    ASSERT_THAT(manifest.columns, ElementsAre("Path", "note")) << text;
    std::vector<std::string> found;
    for (const Manifest::Row& row : manifest.rows) found.insert(found.end(), row.cells.begin(), row.cells.end());
    ASSERT_EQ(found, cells) << text;
  }
}

TEST(Manifest, WithOneColumnTakesCommasAsPartOfThePath) {
  EXPECT_THAT(ParseManifest("path\na, b.svs\n", "m").rows[0].cells, ElementsAre("a, b.svs"));
}

TEST(Manifest, SaysWhyItIsAmbiguous) {
  EXPECT_THAT(MistakeInManifest("path,mpp\na.svs,0,5\n"), HasSubstr("m.csv:2: the row has 3 cells and the header 2"));
  EXPECT_THAT(MistakeInManifest("path,mpp,MPP\n"), HasSubstr("m.csv:1: two columns are named \"MPP\""));
  EXPECT_THAT(MistakeInManifest("path,x;path\n"), HasSubstr("can be split in two ways"));
  EXPECT_THAT(MistakeInManifest("path,id\n\"a\nb\",1\n\"c,2\n"),
              HasSubstr("m.csv:4: a quote opens here and never closes"));
  EXPECT_THAT(MistakeInManifest("file,id\na.svs,1\n"), HasSubstr("no header with a column named \"path\""));
}

TEST(Manifest, RefusesARowOfTooManyColumns) {
  EXPECT_THAT(MistakeInManifest("path,id\n" + std::string(2000, ',')),
              HasSubstr("m.csv:2: the row exceeds the limit of 1000 columns"));
}

TEST(Cohort, TakesPathsFromTheManifestsFolderAndItsScaleFirst) {
  const ScratchFolder folder;
  PublishFile(folder.path / "m.csv", "path;mpp;id;Age\nsub\\a.v2.svs;0,25;;61\n/data/b.svs;NaN;second;\n");
  const Cohort cohort = ListCohort({folder.path / "m.csv", "c.ome.tif"}, {.mpp = 0.5});
  ASSERT_EQ(cohort.slides.size(), 3U);
  EXPECT_EQ(cohort.slides[0].file, folder.path / "sub/a.v2.svs");
  EXPECT_EQ(cohort.slides[0].id, "a.v2");
  EXPECT_EQ(cohort.slides[0].mpp, 0.25);
  EXPECT_EQ(cohort.slides[1].file, "/data/b.svs");
  EXPECT_EQ(cohort.slides[1].id, "second");
  EXPECT_EQ(cohort.slides[1].mpp, 0.5);
  EXPECT_EQ(cohort.slides[2].id, "c.ome");
  EXPECT_THAT(cohort.column_names, ElementsAre("Age"));
  EXPECT_THAT(cohort.cells[0], ElementsAre("61"));
}

TEST(Cohort, RefusesTwoSlidesWithOneId) {
  EXPECT_THAT(MessageOf([] {
                CheckIdsDiffer(ListCohort({"a/x.svs", "b/x.ndpi"}, {}));
              }),
              HasSubstr("a/x.svs and b/x.ndpi both have the id \"x\""));
}

TEST(Cohort, LetsIdsThatDifferInCaseKeepTheFoldersThatTheyHave) {
  const Cohort cohort = ListCohort({"x.svs", "X.svs"}, {});
  EXPECT_THAT(MessageOf([&] { CheckIdsDiffer(cohort, {"x"}); }), HasSubstr("differs only in case"));
  EXPECT_NO_THROW(CheckIdsDiffer(cohort, {"x", "X"}));
}

TEST(Cohort, MakesAnIdSafeOnce) {
  const std::vector<std::pair<std::string, std::string>> ids{{"../up", "_.._up"},
                                                             {"..", "_.."},
                                                             {"/etc", "_etc"},
                                                             {"=1+1", "_=1+1"},
                                                             {"slides.csv", "_slides.csv"},
                                                             {".lock", "_.lock"},
                                                             {"a\nb", "a_b"},
                                                             {"Pr\u00e4parat 7, H&E", "Pr\u00e4parat 7, H&E"},
                                                             {"Pr\xe4p", "Pr_p"},
                                                             {"007", "007"}};
  for (const auto& [name, id] : ids) {
    EXPECT_EQ(SafeId(name), id);
    EXPECT_EQ(SafeId(id), id);
  }
  EXPECT_EQ(SafeId(std::string(300, 'x')).size(), 200U);
  EXPECT_NE(SafeId(std::string(300, 'x')), SafeId(std::string(301, 'x')));
}

}  // namespace
}  // namespace slidemill::test
