// The watershed of cpu::Watershed, in three wavefronts: a pixel's flood level, which is a reconstruction; its steps
// since the flood reached that level; and then its label. Relaxing them together would depend on the order of work.

enum { kUnreached = 0x7fffff00 };

// The flood sinks from the peaks of the image, after its bits of `flip` are flipped.
KERNEL StartFlood(GLOBAL const uchar* image, GLOBAL const uint* markers, GLOBAL const uchar* mask, int pixels, int wide,
                  int flip, GLOBAL uchar* springs, GLOBAL uchar* ground) {
  const int i = GLOBAL_X;
  if (i >= pixels) return;
  const int level = mask[i] != 0 ? Load(image, i, wide) ^ flip : 0;
  Store(ground, i, wide, level);
  Store(springs, i, wide, markers[i] != 0 ? level : 0);
}

// Steps are counted from the markers, and from the pixels where the flood came down to their level.
KERNEL StartSteps(GLOBAL const uchar* levels, GLOBAL const uint* markers, GLOBAL const uchar* mask, int width,
                  int height, int wide, int neighbours, GLOBAL int* steps, GLOBAL uchar* sources) {
  const int x = GLOBAL_X;
  if (x >= width) return;
  const int i = GROUP_Y * width + x;
  bool is_start = mask[i] != 0 && markers[i] != 0;
  int level_with = 0;
  for (int n = 0; n < neighbours && mask[i] != 0; ++n) {
    const int next = i + StepY(n) * width + StepX(n);
    if (!IsInside(x + StepX(n), GROUP_Y + StepY(n), width, height) || mask[next] == 0) continue;
    is_start |= Load(levels, next, wide) > Load(levels, i, wide);
    if (Load(levels, next, wide) == Load(levels, i, wide)) level_with |= 1 << n;
  }
  steps[i] = is_start ? 0 : kUnreached;
  sources[i] = (uchar)(is_start ? 0 : level_with);
}

// A pixel's sources are its cheapest neighbours.
KERNEL StartLabels(GLOBAL const uchar* levels, GLOBAL const int* steps, GLOBAL const uint* markers, int width,
                   int height, int wide, int neighbours, GLOBAL int* labels, GLOBAL uchar* sources) {
  const int x = GLOBAL_X;
  if (x >= width) return;
  const int i = GROUP_Y * width + x;
  const bool is_reached = steps[i] != kUnreached;
  long least = 1L << 62;
  int cheapest = 0;
  for (int n = 0; n < neighbours && is_reached && markers[i] == 0; ++n) {
    const int next = i + StepY(n) * width + StepX(n);
    if (!IsInside(x + StepX(n), GROUP_Y + StepY(n), width, height) || steps[next] == kUnreached) continue;
    const long cost = ((long)(65535 - Load(levels, next, wide)) << 32) + steps[next];
    if (cost < least) cheapest = 0;
    if (cost <= least) cheapest |= 1 << n;
    least = min(least, cost);
  }
  labels[i] = is_reached && markers[i] != 0 ? (int)markers[i] : (int)kUnreached;
  sources[i] = (uchar)cheapest;
}

// A basin begins before its marker does, so it gets a new label. `anchors` starts with all bits set.
KERNEL FindAnchors(GLOBAL const int* basins, int pixels, GLOBAL uint* anchors) {
  const int i = GLOBAL_X;
  if (i >= pixels || basins[i] == kUnreached || (i > 0 && basins[i - 1] == basins[i])) return;
  atomic_min(&anchors[basins[i] - 1], (uint)i + 1);
}

KERNEL LabelByAnchor(GLOBAL const int* basins, int pixels, GLOBAL const uint* anchors, GLOBAL uint* labels) {
  const int i = GLOBAL_X;
  if (i < pixels) labels[i] = basins[i] == kUnreached ? 0 : anchors[basins[i] - 1];
}
