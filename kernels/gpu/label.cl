// Connected regions by union-find: within blocks in local memory, and then across their borders. A pixel's parent
// only ever becomes an earlier pixel, so each region's root is its anchor. Reads that may race are atomic.

// OpenCL 1.2 has no pointer that can lead into both kinds of memory.
#define DEFINE_UNION_FIND(Find, Unite, SPACE)                              \
  FUNCTION int Find(SPACE int* parents, int pixel) {                       \
    int parent = atomic_or(&parents[pixel], 0);                            \
    while (parent != pixel) {                                              \
      const int grandparent = atomic_or(&parents[parent], 0);              \
      if (grandparent != parent) atomic_min(&parents[pixel], grandparent); \
      pixel = parent;                                                      \
      parent = grandparent;                                                \
    }                                                                      \
    return pixel;                                                          \
  }                                                                        \
  FUNCTION void Unite(SPACE int* parents, int a, int b) {                  \
    while ((a = Find(parents, a)) != (b = Find(parents, b))) {             \
      const int earlier = min(a, b);                                       \
      a = atomic_min(&parents[max(a, b)], earlier);                        \
      b = earlier;                                                         \
    }                                                                      \
  }

DEFINE_UNION_FIND(FindInBlock, UniteInBlock, LOCAL)
DEFINE_UNION_FIND(FindInImage, UniteInImage, GLOBAL)

enum { kLabelCells = kLabelBlockSide * kLabelBlockSide };

// Labels the pixels that have the value `wanted`. The others get the parent -1.
KERNEL LabelBlocks(GLOBAL const uchar* mask, int width, int height, int wanted, int neighbours, GLOBAL int* parents) {
  SHARED uchar is_set[kLabelCells];
  SHARED int cells[kLabelCells];
  const int side = kLabelBlockSide;
  const int left = GROUP_X * side;
  const int top = GROUP_Y * side;
  for (int cell = ITEM; cell < kLabelCells; cell += ITEMS) {
    const int x = left + cell % side;
    const int y = top + cell / side;
    is_set[cell] = x < width && y < height && mask[y * width + x] == wanted;
  }
  BARRIER();
  for (int cell = ITEM; cell < kLabelCells; cell += ITEMS) {
    int start = cell;
    while (is_set[cell] && start % side > 0 && is_set[start - 1]) --start;
    cells[cell] = start;
  }
  BARRIER();

  // Two runs are united once, where their contact begins.
  for (int cell = ITEM + side; cell < kLabelCells; cell += ITEMS) {
    if (!is_set[cell]) continue;
    const bool west = cell % side > 0 && is_set[cell - 1];
    const bool north_west = cell % side > 0 && is_set[cell - side - 1];
    if (is_set[cell - side]) {
      if (!west || !north_west) UniteInBlock(cells, cell, cell - side);
    } else if (neighbours == 8) {
      if (north_west && !west) UniteInBlock(cells, cell, cell - side - 1);
      if (cell % side < side - 1 && is_set[cell - side + 1]) UniteInBlock(cells, cell, cell - side + 1);
    }
  }
  BARRIER();

  for (int cell = ITEM; cell < kLabelCells; cell += ITEMS) {
    if (left + cell % side >= width || top + cell / side >= height) continue;
    int root = cell;
    while (cells[root] != root) root = cells[root];
    parents[(top + cell / side) * width + left + cell % side] =
        is_set[cell] ? (top + root / side) * width + left + root % side : -1;
  }
}

// A work-item for each pixel of a block's first row and first column, which looks across that border.
KERNEL JoinBlocks(GLOBAL const uchar* mask, int width, int height, int wanted, int neighbours, GLOBAL int* parents) {
  const bool is_in_row = ITEM < kLabelBlockSide;
  const int x = GROUP_X * kLabelBlockSide + (is_in_row ? ITEM : 0);
  const int y = GROUP_Y * kLabelBlockSide + (is_in_row ? 0 : ITEM - kLabelBlockSide);
  if (x >= width || y >= height || mask[y * width + x] != wanted) return;
  const int reach = neighbours == 8 ? 1 : 0;
  for (int along = -reach; along <= reach; ++along) {
    const int other_x = is_in_row ? x + along : x - 1;
    const int other_y = is_in_row ? y - 1 : y + along;
    if (IsInside(other_x, other_y, width, height) && mask[other_y * width + other_x] == wanted) {
      UniteInImage(parents, y * width + x, other_y * width + other_x);
    }
  }
}

KERNEL LabelByRoot(GLOBAL const int* parents, int pixels, GLOBAL uint* labels) {
  if (GLOBAL_X >= pixels) return;
  int root = parents[GLOBAL_X];
  while (root >= 0 && parents[root] != root) root = parents[root];
  labels[GLOBAL_X] = (uint)(root + 1);
}
