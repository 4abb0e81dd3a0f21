// The whole numbers behind an object's shape features, by a work-group for each object.

// By bisection of the object's runs.
FUNCTION bool Holds(GLOBAL const Span* runs, int count, int x, int y) {
  int low = 0;
  for (int high = count; high - low > 1;) {
    const int middle = (low + high) / 2;
    if (runs[middle].y < y || (runs[middle].y == y && runs[middle].x0 <= x)) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return runs[low].y == y && runs[low].x0 <= x && x < runs[low].x1;
}

FUNCTION bool IsBorder(GLOBAL const Span* runs, int count, int x, int y) {
  if (!Holds(runs, count, x, y)) return false;
  for (int n = 0; n < 4; ++n) {
    if (!Holds(runs, count, x + StepX(n), y + StepY(n))) return true;
  }
  return false;
}

// The last pixel centre of row y in the convex hull, or of the mirrored object if `sign` is -1. The hull's edge there
// joins a point above to one below, in half pixels: each is exchanged for a better one, until there is none.
FUNCTION int LastInHull(GLOBAL const Span* runs, int count, int y, int sign) {
  int xs[2] = {2 * sign * runs[0].x0, 2 * sign * runs[count - 1].x0};
  int gaps[2] = {2 * (y - runs[0].y) + 1, 2 * (runs[count - 1].y - y) + 1};  // from the row, upwards and downwards
  for (bool has_moved = true; has_moved;) {
    has_moved = false;
    for (int point = 0; point < 3 * count; ++point) {
      const Span run = runs[point / 3];
      const int x = 2 * (sign > 0 ? run.x1 - 1 : -run.x0) + (point % 3 == 1 ? 1 : 0);
      const int dy = 2 * (run.y - y) + point % 3 - 1;
      const int gap = max(dy, -dy);
      const int side = dy > 0 ? 1 : 0;
      const int other = 1 - side;
      if (dy == 0 || (long)(x - xs[other]) * (gaps[0] + gaps[1]) <= (long)(xs[side] - xs[other]) * (gap + gaps[other]))
        continue;
      xs[side] = x;
      gaps[side] = gap;
      has_moved = true;
    }
  }
  const long dividend = (long)xs[0] * gaps[1] + (long)xs[1] * gaps[0];
  const int divisor = 2 * (gaps[0] + gaps[1]);
  return (int)(dividend / divisor) - (dividend % divisor < 0 ? 1 : 0);
}

// `passages` tells how the perimeter passes a border pixel, by 5 * its border neighbours at edges + those at corners.
KERNEL SumShapes(GLOBAL const ObjectEntry* objects, GLOBAL const Span* all_runs, GLOBAL const uchar* passages,
                 GLOBAL ShapeSums* out) {
  enum { kFirstPassage = 5, kConvexArea = 9, kSums };
  SHARED long scratch[kObjectGroupSize];
  const ObjectEntry object = objects[GROUP_X];
  GLOBAL const Span* runs = all_runs + object.first_run;
  long sums[kSums] = {0};

  // Four work-items share a run.
  for (int part = ITEM; part < 4 * object.runs; part += ITEMS) {
    const Span run = runs[part / 4];
    for (int x = run.x0 + part % 4; x < run.x1; x += 4) {
      const long dx = x - object.x0;
      const long dy = run.y - object.y0;
      sums[0] += dx;
      sums[1] += dy;
      sums[2] += dx * dx;
      sums[3] += dx * dy;
      sums[4] += dy * dy;
      if (!IsBorder(runs, object.runs, x, run.y)) continue;
      int around = 0;
      for (int n = 0; n < 8; ++n)
        around += IsBorder(runs, object.runs, x + StepX(n), run.y + StepY(n)) ? (n < 4 ? 5 : 1) : 0;
      ++sums[kFirstPassage + passages[around]];
    }
  }
  for (int end = ITEM; end < 2 * object.height; end += ITEMS) {
    sums[kConvexArea] += LastInHull(runs, object.runs, object.y0 + end / 2, end % 2 == 0 ? 1 : -1) + end % 2;
  }

  for (int k = 0; k < kSums; ++k) sums[k] = SumOverGroup(sums[k], scratch);
  if (ITEM > 0) return;
  ShapeSums totals = {sums[0], sums[1], sums[2], sums[3], sums[4], {0}, sums[kConvexArea]};
  for (int k = 0; k < 4; ++k) totals.passages[k] = (int)sums[kFirstPassage + k];
  out[GROUP_X] = totals;
}
