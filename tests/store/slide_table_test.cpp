#include "results/summary/slide_table.h"

#include <gmock/gmock.h>

#include "core/text.h"

namespace slidemill {
namespace {

TEST(SlideTable, GuardsFormulasAndLeavesNumbersAlone) {
  for (const char* text : {"=1+1", "+cmd", "-a", "@SUM(A1)", " =x", "\tx", "-1+2", "-inf"}) {
    EXPECT_TRUE(LooksLikeFormula(text)) << text;
  }
  for (const char* text : {"-1", "+2.5", "-0,5", "-1e-3", "a=b", "", "007"}) {
    EXPECT_FALSE(LooksLikeFormula(text)) << text;
  }
}

TEST(SlideTable, LeavesGradesAlone) {
  for (const char* text : {"+", "-", "+++", "+/-", "- / -"}) EXPECT_EQ(TextCell(text), text);
  for (const std::string text : {"+A1", "-=", "=", "+-1+A1"}) EXPECT_EQ(TextCell(text), "'" + text);
}

TEST(SlideTable, IsUtf8WhateverAFileIsCalled) {
  const std::string table = FormatSlideTable({{{"a", "Pr\xe4p \u00e4\xe4"}}, {}, {{}}}, {{.message = "\xff"}});
  EXPECT_THAT(table, testing::HasSubstr("\na,Pr\ufffdp \u00e4\ufffd,pending,,\ufffd,"));
}

TEST(SlideTable, QuotesTextAndKeepsUsersColumnsApartFromOurs) {
  const Cohort cohort{{{"a", "x, \"y\".svs"}}, {"status", "=note", "age"}, {{"alive", "=1+1"}}};
  SlideRow row{Status::kOk, 12345678};
  row.figures[0] = 0.499;
  row.figures[2] = 1048576;
  const std::string table = FormatSlideTable(cohort, {row});
  const std::vector<std::string_view> lines = Split(table, '\n');
  EXPECT_THAT(std::string(lines[0]), testing::EndsWith(",manifest_status,'=note,age,stain,blurred_share"));
  EXPECT_THAT(std::string(lines[1]), testing::StartsWith(R"(a,"x, ""y"".svs",ok,12345678,,0.499,,1048576,)"));
  EXPECT_THAT(std::string(lines[1]), testing::EndsWith(",alive,'=1+1,,,"));
}

}  // namespace
}  // namespace slidemill
