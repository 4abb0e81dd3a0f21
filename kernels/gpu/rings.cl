// The rings of kernels/cpu/rings.h: the nearest labelled pixel in each row, and then the nearest of those.

enum { kNoneInRow = 127 };

// A group for each object, whose pixels get one more than its index.
KERNEL PaintObjects(GLOBAL const ObjectEntry* objects, GLOBAL const Span* runs, GLOBAL uint* owners, int width) {
  const ObjectEntry object = objects[GROUP_X];
  for (int part = ITEM; part < 4 * object.runs; part += ITEMS) {
    const Span run = runs[object.first_run + part / 4];
    for (int x = run.x0 + part % 4; x < run.x1; x += 4) owners[run.y * width + x] = GROUP_X + 1;
  }
}

KERNEL NearestInRow(GLOBAL const uint* labels, int width, int reach, GLOBAL signed char* offsets) {
  const int x = GLOBAL_X;
  if (x >= width) return;
  GLOBAL const uint* row = labels + GROUP_Y * width;
  int offset = kNoneInRow;
  for (int dx = 0; dx <= reach && offset == kNoneInRow; ++dx) {
    if (x + dx < width && row[x + dx] != 0) offset = dx;
    if (x - dx >= 0 && row[x - dx] != 0) offset = -dx;
  }
  offsets[GROUP_Y * width + x] = (signed char)offset;
}

KERNEL ShareOutRings(GLOBAL const signed char* offsets, GLOBAL const uint* owners, int width, int height, int reach,
                     int squared_width, GLOBAL uint* rings) {
  const int x = GLOBAL_X;
  if (x >= width) return;
  int least = squared_width + 1;
  uint owner = 0;
  for (int y = max(GROUP_Y - reach, 0); y < min(GROUP_Y + reach + 1, height); ++y) {
    const int dx = offsets[y * width + x];
    const int squared = dx * dx + (y - GROUP_Y) * (y - GROUP_Y);
    if (squared >= least) continue;
    least = squared;
    owner = owners[y * width + x + dx];
  }
  rings[GROUP_Y * width + x] = least > 0 ? owner : 0;
}
