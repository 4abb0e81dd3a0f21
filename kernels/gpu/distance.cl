// The exact Euclidean distance transform, in Meijster's two phases.

enum { kFar = 4096 };  // in pixels; from here on the result is 65535

// A work-item for each column, so that neighbours read neighbouring bytes.
KERNEL MeasureColumns(GLOBAL const uchar* mask, GLOBAL ushort* heights, int width, int height) {
  const int x = GLOBAL_X;
  if (x >= width) return;
  int distance = kFar;
  for (int y = 0; y < height; ++y) {
    distance = mask[y * width + x] == 0 ? 0 : min(distance + 1, (int)kFar);
    heights[y * width + x] = (ushort)distance;
  }
  for (int y = height - 2; y >= 0; --y) {
    distance = min(distance + 1, (int)heights[y * width + x]);
    heights[y * width + x] = (ushort)distance;
  }
}

// A work-item for each pixel looks left and right until no column can be nearer.
KERNEL MeasureRows(GLOBAL const ushort* heights, GLOBAL ushort* out, int width) {
  const int x = GLOBAL_X;
  if (x >= width) return;
  GLOBAL const ushort* row = heights + GROUP_Y * width;
  int square = row[x] * row[x];
  for (int dx = 1; dx * dx < square && dx < width; ++dx) {
    const int lower = min((int)row[max(x - dx, 0)], (int)row[min(x + dx, width - 1)]);
    square = min(square, dx * dx + lower * lower);
  }
  // A float's root is at most one too large.
  const long scaled = 256L * square;
  const long root = (long)ExactRoot((float)scaled);
  out[GROUP_Y * width + x] = (ushort)min((int)(root * root > scaled ? root - 1 : root), 65535);
}
