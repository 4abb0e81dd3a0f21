// Masks travel as bits and labels as runs. On the device a mask has 0 or 255 in each pixel, and a label is one more
// than the index of its region's anchor, so that labels are in the order of their anchors without being counted.

KERNEL UnpackMask(GLOBAL const uchar* bits, int row_bytes, GLOBAL uchar* mask, int width) {
  const int x = GLOBAL_X;
  if (x < width) mask[GROUP_Y * width + x] = MaskValue((bits[GROUP_Y * row_bytes + x / 8] >> x % 8 & 1) != 0);
}

KERNEL PackMask(GLOBAL const uchar* mask, int width, GLOBAL uchar* bits, int row_bytes) {
  const int byte = GLOBAL_X;
  if (byte >= row_bytes) return;
  int packed = 0;
  for (int x = 8 * byte; x < min(8 * byte + 8, width); ++x) packed |= (mask[GROUP_Y * width + x] & 1) << x % 8;
  bits[GROUP_Y * row_bytes + byte] = (uchar)packed;
}

KERNEL PaintRuns(GLOBAL const Span* runs, int count, GLOBAL uint* labels, int width) {
  if (GLOBAL_X >= count) return;
  const Span run = runs[GLOBAL_X];
  for (int x = run.x0; x < run.x1; ++x) labels[run.y * width + x] = run.tag;
}

FUNCTION bool StartsRun(GLOBAL const uint* row, int x) { return row[x] != 0 && (x == 0 || row[x - 1] != row[x]); }

// A group for each row.
KERNEL CountRuns(GLOBAL const uint* labels, int width, GLOBAL int* counts) {
  SHARED long scratch[kGroupSize];
  int count = 0;
  for (int x = ITEM; x < width; x += ITEMS) count += StartsRun(labels + GROUP_X * width, x) ? 1 : 0;
  const long total = SumOverGroup(count, scratch);
  if (ITEM == 0) counts[GROUP_X] = (int)total;
}

// A group for each row, and a stretch of it for each work-item. A run may end in another stretch than it began in.
KERNEL ListRuns(GLOBAL const uint* labels, int width, GLOBAL const int* first_of_row, GLOBAL RowSpan* runs) {
  SHARED int scratch[kGroupSize];
  GLOBAL const uint* row = labels + GROUP_X * width;
  const int stretch = (width + ITEMS - 1) / ITEMS;
  const int begin = ITEM * stretch;
  const int end = min(begin + stretch, width);
  int count = 0;
  for (int x = begin; x < end; ++x) count += StartsRun(row, x) ? 1 : 0;

  int next = first_of_row[GROUP_X] + SumBefore(count, scratch);
  for (int x = begin; x < end; ++x) {
    if (StartsRun(row, x)) {
      runs[next].x0 = (ushort)x;
      runs[next++].tag = row[x];
    }
    if (row[x] != 0 && (x + 1 == width || row[x + 1] != row[x])) runs[next - 1].x1 = (ushort)(x + 1);
  }
}

// Replaces each run's label by the place of the run that begins at its anchor.
KERNEL FindFirstRuns(GLOBAL RowSpan* runs, int count, GLOBAL const int* first_of_row, int width) {
  if (GLOBAL_X >= count) return;
  const int anchor = (int)runs[GLOBAL_X].tag - 1;
  int low = first_of_row[anchor / width];
  for (int high = first_of_row[anchor / width + 1]; high - low > 1;) {
    const int middle = (low + high) / 2;
    if (runs[middle].x0 <= anchor % width) {
      low = middle;
    } else {
      high = middle;
    }
  }
  runs[GLOBAL_X].tag = (uint)low;
}
