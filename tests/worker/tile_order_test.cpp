#include "worker/tile_order.h"

#include <gmock/gmock.h>

namespace slidemill::test {
namespace {

using testing::ElementsAre;

Survey SurveyOfTissue(Size image) {
  return {.scale = {image, 1}, .tile_size = 80, .tissue = TissueMask::Everywhere(image)};
}

TEST(TileOrder, KeepsTheSmallTilesAtTheEdgeForTheEnd) {
  const Survey survey = SurveyOfTissue({200, 184});  // The last column is 0.5 wide, and the last row 0.3 high.
  const TaskList list = OrderTiles(survey.TilesWithTissue(), survey, 2);
  EXPECT_THAT(list.indices, ElementsAre(0, 1, 3, 4, 5, 2, 7, 6, 8));
  EXPECT_EQ(list.loose, 5);
}

TEST(TileOrder, WeighsATileByItsTissue) {
  Survey survey = SurveyOfTissue({240, 80});
  survey.tissue = {Mask({6, 1}), 40, 80};
  for (const int x : {1, 2, 3, 4, 5}) survey.tissue.cells.Set(x, 0);
  const TaskList list = OrderTiles({0, 1, 2}, survey, 2);
  EXPECT_THAT(list.indices, ElementsAre(1, 2, 0));
  EXPECT_EQ(list.loose, 1);
}

TEST(TileOrder, KeepsBackNoMoreThanTheSlotsNeed) {
  const Survey survey = SurveyOfTissue({120, 800});
  EXPECT_EQ(OrderTiles(survey.TilesWithTissue(), survey, 3).loose, 6);
  EXPECT_EQ(OrderTiles(survey.TilesWithTissue(), survey, 1).loose, 0);
}

}  // namespace
}  // namespace slidemill::test
