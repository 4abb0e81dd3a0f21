// The whole numbers behind the texture features and the wavelet energy, by a work-group for each object.
// Four work-items share a run.

// As cpu::CountPairs. `owners` comes from PaintObjects.
KERNEL CountPairs(GLOBAL const ObjectEntry* objects, GLOBAL const Span* runs, GLOBAL const uint* owners,
                  GLOBAL const uchar* levels, int width, int height, int distance, GLOBAL uint* out) {
  SHARED uint pairs[kPairsOfLevels];
  const ObjectEntry object = objects[GROUP_X];
  for (int i = ITEM; i < kPairsOfLevels; i += ITEMS) pairs[i] = 0;
  BARRIER();
  for (int part = ITEM; part < 4 * object.runs; part += ITEMS) {
    const Span run = runs[object.first_run + part / 4];
    for (int x = run.x0 + part % 4; x < run.x1; x += 4) {
      const int level = levels[run.y * width + x];
      for (int direction = 0; direction < 4; ++direction) {
        const int other_x = x + distance * (direction < 3 ? direction - 1 : 1);
        const int other_y = run.y + (direction < 3 ? distance : 0);
        if (!IsInside(other_x, other_y, width, height) || owners[other_y * width + other_x] != GROUP_X + 1U) continue;
        const int other = levels[other_y * width + other_x];
        atomic_add(&pairs[max(level, other) * (max(level, other) + 1) / 2 + min(level, other)], 1U);
      }
    }
  }
  BARRIER();
  for (int i = ITEM; i < kPairsOfLevels; i += ITEMS) out[(long)GROUP_X * kPairsOfLevels + i] = pairs[i];
}

FUNCTION long SumOfSquare(GLOBAL const uchar* image, int x0, int y0, int side, int width, int height, int wide) {
  int sum = 0;
  for (int y = y0; y < y0 + side; ++y) {
    for (int x = x0; x < x0 + side; ++x) sum += LoadClamped(image, x, y, width, height, wide);
  }
  return sum;
}

// As cpu::SumDetails. GROUP_Y is the level, and each total comes in halves: high * 2^32 + low.
KERNEL SumDetails(GLOBAL const ObjectEntry* objects, GLOBAL const Span* runs, GLOBAL const uchar* image, int width,
                  int height, int wide, GLOBAL long* out) {
  SHARED long scratch[kObjectGroupSize];
  const ObjectEntry object = objects[GROUP_X];
  const int side = 1 << GROUP_Y;
  long high = 0;
  long low = 0;
  for (int part = ITEM; part < 4 * object.runs; part += ITEMS) {
    const Span run = runs[object.first_run + part / 4];
    for (int x = run.x0 + part % 4; x < run.x1; x += 4) {
      long sum = 0;
      long squares = 0;
      for (int quarter = 0; quarter < 4; ++quarter) {
        const long one =
            SumOfSquare(image, x - quarter % 2 * side, run.y - quarter / 2 * side, side, width, height, wide);
        sum += one;
        squares += one * one;
      }
      high += (4 * squares - sum * sum) >> 32;
      low += (4 * squares - sum * sum) & 0xffffffffL;
    }
  }
  high = SumOverGroup(high, scratch);
  low = SumOverGroup(low, scratch);
  if (ITEM < 2) out[2 * (GROUP_X * GROUPS_Y + GROUP_Y) + ITEM] = ITEM == 0 ? high : low;
}
