#include "objects/merge.h"

#include <queue>

namespace slidemill {
namespace {

struct TileCursor {
  const NextBatch* next;
  Batch batch;
  size_t row = 0;

  std::pair<int, int> PlaceOf(size_t index) const {
    return {batch.shapes[index].anchor.y, batch.shapes[index].anchor.x};
  }
  // Returns whether it is on an object.
  bool Advance(size_t rows) {
    row += rows;
    if (row < batch.size()) return true;
    row = 0;
    return (*next)(batch);
  }
};

}  // namespace

void MergeByAnchor(const std::vector<NextBatch>& tiles, const ObjectSource::Visit& visit) {
  const auto is_later = [](const TileCursor* a, const TileCursor* b) {
    return a->PlaceOf(a->row) > b->PlaceOf(b->row);
  };
  std::priority_queue<TileCursor*, std::vector<TileCursor*>, decltype(is_later)> waiting(is_later);
  std::vector<TileCursor> cursors(tiles.size());
  for (size_t i = 0; i < tiles.size(); ++i) {
    cursors[i].next = &tiles[i];
    if (cursors[i].Advance(0)) waiting.push(&cursors[i]);
  }

  Batch merged;
  while (!waiting.empty()) {
    TileCursor& first = *waiting.top();
    waiting.pop();
    // All of its objects that come before those of every other tile are taken at once.
    size_t end = first.row + 1;
    while (end < first.batch.size() &&
           (waiting.empty() || first.PlaceOf(end) < waiting.top()->PlaceOf(waiting.top()->row))) {
      ++end;
    }
    merged.Append(first.batch, first.row, end - first.row);
    if (first.Advance(end - first.row)) waiting.push(&first);
    if (merged.size() < kRowsPerBatch && !waiting.empty()) continue;
    visit(merged);
    merged.Clear();
  }
}

}  // namespace slidemill
