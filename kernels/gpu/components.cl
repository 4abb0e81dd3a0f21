// Measures regions, and keeps some. What is known of a region lies in a zeroed array, at the index of its anchor.

// Where the piece of a region that begins at x ends, within the work-item's stretch of the row.
FUNCTION int EndOfPiece(GLOBAL const uint* row, int x, int end) {
  const uint label = row[x];
  while (x < end && row[x] == label) ++x;
  return x;
}

KERNEL CountAreas(GLOBAL const uint* labels, int width, GLOBAL int* areas) {
  GLOBAL const uint* row = labels + GROUP_Y * width;
  const int end = min((GLOBAL_X + 1) * kCensusStretch, width);
  for (int x = GLOBAL_X * kCensusStretch, next; x < end; x = next) {
    next = EndOfPiece(row, x, end);
    if (row[x] != 0) atomic_add(&areas[row[x] - 1], next - x);
  }
}

// Three numbers for each region: width - x0, x1 and y1. The anchor tells y0. Only a region's outline can move them.
KERNEL MeasureBoxes(GLOBAL const uint* labels, int width, int height, GLOBAL int* boxes) {
  const int x = GLOBAL_X;
  const int i = GROUP_Y * width + x;
  if (x >= width || labels[i] == 0) return;
  GLOBAL int* box = boxes + 3 * (labels[i] - 1);
  const bool starts_run = x == 0 || labels[i - 1] != labels[i];
  if (starts_run) atomic_max(&box[0], width - x);
  if (x + 1 == width || labels[i + 1] != labels[i]) atomic_max(&box[1], x + 1);
  if (starts_run && (GROUP_Y + 1 == height || labels[i + width] != labels[i])) atomic_max(&box[2], GROUP_Y + 1);
}

FUNCTION bool FitsInto(int largest, GLOBAL const int* boxes, int anchor, int width) {
  return boxes[3 * anchor] + boxes[3 * anchor + 1] - width <= largest &&
         boxes[3 * anchor + 2] - anchor / width <= largest;
}

KERNEL CountMarks(GLOBAL const uint* labels, GLOBAL const uchar* marks, int pixels, GLOBAL int* counts) {
  const int i = GLOBAL_X;
  if (i < pixels && labels[i] != 0 && marks[i] != 0) atomic_max(&counts[labels[i] - 1], 1);
}

// Writes labels or, without `as_labels`, a mask.
KERNEL KeepByCount(GLOBAL const uint* labels, int pixels, GLOBAL const int* counts, int least, int most, int as_labels,
                   GLOBAL uchar* out) {
  const int i = GLOBAL_X;
  if (i >= pixels) return;
  const bool is_kept = labels[i] != 0 && least <= counts[labels[i] - 1] && counts[labels[i] - 1] <= most;
  if (as_labels) {
    ((GLOBAL uint*)out)[i] = is_kept ? labels[i] : 0;
  } else {
    out[i] = MaskValue(is_kept);
  }
}

KERNEL FillHoles(GLOBAL const uint* background, int width, int height, GLOBAL const int* boxes, int largest,
                 GLOBAL uchar* out) {
  const int i = GLOBAL_X;
  if (i >= width * height) return;
  const int anchor = (int)background[i] - 1;
  out[i] = MaskValue(anchor < 0 || (anchor >= width && boxes[3 * anchor] < width && boxes[3 * anchor + 1] < width &&
                                    boxes[3 * anchor + 2] < height && FitsInto(largest, boxes, anchor, width)));
}

// `cells` has the tissue mask's column for each x, and then the start of its row for each y, or -1 outside the core.
FUNCTION bool IsTissueInCore(int pixel, int width, GLOBAL const int* cells, GLOBAL const uchar* tissue) {
  const int column = cells[pixel % width];
  const int row = cells[width + pixel / width];
  return column >= 0 && row >= 0 && tissue[row + column] != 0;
}

KERNEL KeepOwnObjects(GLOBAL const uint* labels, int width, int height, GLOBAL const int* boxes, int largest,
                      GLOBAL const int* cells, GLOBAL const uchar* tissue, GLOBAL uint* out,
                      GLOBAL int* oversize_area) {
  const int i = GLOBAL_X;
  if (i >= width * height) return;
  const int anchor = (int)labels[i] - 1;
  const bool fits = anchor >= 0 && FitsInto(largest, boxes, anchor, width);
  out[i] = fits && IsTissueInCore(anchor, width, cells, tissue) ? labels[i] : 0;
  if (anchor >= 0 && !fits && IsTissueInCore(i, width, cells, tissue)) atomic_add(oversize_area, 1);
}
