#include <gmock/gmock.h>

#include "results/writers/export.h"
#include "tests/support/scratch_folder.h"

namespace slidemill::test {
namespace {

TEST(Export, HoldsAnyClassNameAsText) {
  const std::string tail(5000, 'x');
  Schema schema{.scale = {{9, 9}}};
  schema.fields.push_back({"class", Field::Type::kClass, {{R"(=a, "b" \)" + tail}}});
  Batch batch{.columns = {{1}, {4.5}, {4.5}, {0}}, .runs = {{4, 4, 5}}};
  batch.AddShapeOfRuns(0);
  const ObjectsInMemory objects(schema, batch);

  const ScratchFolder folder;
  const auto text_of = [&](std::string_view word) {
    DraftFile file(folder.path / word);
    WriteDataFile(FormatNamed(word), {&objects}, file);
    file.Publish();
    return ReadIfPresent(folder.path / word).value_or("");
  };
  EXPECT_EQ(text_of("table"),
            "id,x,y,class\n"
            R"(1,4.50,4.50,"'=a, ""b"" \)" +
                tail + "\"\n");
  EXPECT_THAT(text_of("geojson"), testing::HasSubstr(R"("name":"=a, \"b\" \\)" + tail + "\","));
}

}  // namespace
}  // namespace slidemill::test
