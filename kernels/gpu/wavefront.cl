// Values that spread from pixel to pixel. A group holds a block and its halo in local memory, and takes several
// steps there. Launches alternate between two images, so no group sees another's half-finished work, and
// a block rests unless it or a neighbour changed in the launch before.

enum { kWaveCells = kWaveSide * kWaveSide, kWaveCellsPerItem = kWaveCells / kGroupSize };

FUNCTION int WaveX(int cell) { return GROUP_X * kWaveCore - kWaveHalo + cell % kWaveSide; }
FUNCTION int WaveY(int cell) { return GROUP_Y * kWaveCore - kWaveHalo + cell / kWaveSide; }

FUNCTION bool IsWithinRim(int cell, int rim) {
  return IsInside(cell % kWaveSide - rim, cell / kWaveSide - rim, kWaveSide - 2 * rim, kWaveSide - 2 * rim);
}

// `changes` has two maps of the blocks, which launches take in turn. Each holds the launch that last changed a block.
FUNCTION bool BlockIsAwake(GLOBAL const int* changes, int launch) {
  GLOBAL const int* before = changes + (launch - 1) % 2 * GROUPS_X * GROUPS_Y;
  bool is_awake = false;
  for (int y = max(GROUP_Y - 1, 0); y <= min(GROUP_Y + 1, GROUPS_Y - 1); ++y) {
    for (int x = max(GROUP_X - 1, 0); x <= min(GROUP_X + 1, GROUPS_X - 1); ++x)
      is_awake |= before[y * GROUPS_X + x] == launch - 1;
  }
  return is_awake;
}

FUNCTION void ReportChange(bool has_changed, LOCAL int* reporters, GLOBAL int* changes, GLOBAL int* latest,
                           int launch) {
  if (!has_changed || atomic_add(reporters, 1) > 0) return;
  changes[(launch % 2 * GROUPS_Y + GROUP_Y) * GROUPS_X + GROUP_X] = launch;
  atomic_max(latest, launch);
}

// Geodesic steps: dilate by one pixel, then cut to the limit.
KERNEL Grow(GLOBAL const uchar* image, GLOBAL uchar* out, GLOBAL int* changes, GLOBAL int* latest, int launch,
            int width, int height, GLOBAL const uchar* limit, int wide, int neighbours, int steps) {
  SHARED int cells[2][kWaveCells];
  SHARED int reporters;
  if (!BlockIsAwake(changes, launch)) return;
  if (ITEM == 0) reporters = 0;
  int limits[kWaveCellsPerItem];
  for (int k = 0, cell = ITEM; k < kWaveCellsPerItem; ++k, cell += kGroupSize) {
    const bool is_inside = IsInside(WaveX(cell), WaveY(cell), width, height);
    limits[k] = is_inside ? Load(limit, WaveY(cell) * width + WaveX(cell), wide) : 0;
    cells[0][cell] = is_inside ? Load(image, WaveY(cell) * width + WaveX(cell), wide) : 0;
  }
  BARRIER();

  for (int step = 0; step < steps; ++step) {
    for (int k = 0, cell = ITEM; k < kWaveCellsPerItem; ++k, cell += kGroupSize) {
      int value = cells[step % 2][cell];
      if (value < limits[k] && IsWithinRim(cell, 1)) {
        UNROLL
        for (int n = 0; n < 8; ++n) {
          if (n < 4 || neighbours == 8) value = max(value, cells[step % 2][cell + StepY(n) * kWaveSide + StepX(n)]);
        }
      }
      cells[1 - step % 2][cell] = min(value, limits[k]);
    }
    BARRIER();
  }

  bool has_changed = false;
  for (int cell = ITEM; cell < kWaveCells; cell += kGroupSize) {
    if (!IsWithinRim(cell, kWaveHalo) || WaveX(cell) >= width || WaveY(cell) >= height) continue;
    const int index = WaveY(cell) * width + WaveX(cell);
    has_changed |= cells[steps % 2][cell] != Load(image, index, wide);
    Store(out, index, wide, cells[steps % 2][cell]);
  }
  ReportChange(has_changed, &reporters, changes, latest, launch);
}

// Each pixel takes the least value, plus `toll`, of the neighbours whose bits are set in its `sources`.
KERNEL Trickle(GLOBAL const int* values, GLOBAL int* out, GLOBAL int* changes, GLOBAL int* latest, int launch,
               int width, int height, GLOBAL const uchar* sources, int toll) {
  SHARED int cells[2][kWaveCells];
  SHARED int reporters;
  if (!BlockIsAwake(changes, launch)) return;
  if (ITEM == 0) reporters = 0;
  int bits[kWaveCellsPerItem];
  for (int k = 0, cell = ITEM; k < kWaveCellsPerItem; ++k, cell += kGroupSize) {
    const bool is_inside = IsInside(WaveX(cell), WaveY(cell), width, height);
    bits[k] = is_inside && IsWithinRim(cell, 1) ? sources[WaveY(cell) * width + WaveX(cell)] : 0;
    cells[0][cell] = is_inside ? values[WaveY(cell) * width + WaveX(cell)] : 0;
  }
  BARRIER();

  for (int step = 0; step < kWaveHalo; ++step) {
    for (int k = 0, cell = ITEM; k < kWaveCellsPerItem; ++k, cell += kGroupSize) {
      int value = cells[step % 2][cell];
      for (int n = 0; bits[k] >> n != 0; ++n) {
        if ((bits[k] >> n & 1) != 0) value = min(value, cells[step % 2][cell + StepY(n) * kWaveSide + StepX(n)] + toll);
      }
      cells[1 - step % 2][cell] = value;
    }
    BARRIER();
  }

  bool has_changed = false;
  for (int cell = ITEM; cell < kWaveCells; cell += kGroupSize) {
    if (!IsWithinRim(cell, kWaveHalo) || WaveX(cell) >= width || WaveY(cell) >= height) continue;
    const int index = WaveY(cell) * width + WaveX(cell);
    has_changed |= cells[kWaveHalo % 2][cell] != values[index];
    out[index] = cells[kWaveHalo % 2][cell];
  }
  ReportChange(has_changed, &reporters, changes, latest, launch);
}

// Loads come in batches, since each would otherwise wait for the store before it.
FUNCTION void Carry(GLOBAL uchar* image, GLOBAL const uchar* limit, int wide, int first, int stride, int count,
                    int carried) {
  enum { kBatch = 8 };
  for (int done = 0; done < count; done += kBatch) {
    int values[kBatch];
    int bounds[kBatch];
    UNROLL
    for (int i = 0; i < kBatch; ++i) {
      values[i] = Load(image, first + min(done + i, count - 1) * stride, wide);
      bounds[i] = Load(limit, first + min(done + i, count - 1) * stride, wide);
    }
    UNROLL
    for (int i = 0; i < kBatch; ++i) {
      carried = min(max(carried, values[i]), bounds[i]);
      if (done + i < count && carried != values[i]) Store(image, first + (done + i) * stride, wide, carried);
    }
  }
}

// Carries values to both ends of each line, which a wavefront would take hundreds of launches for. A group has
// `lines_per_group` lines, cut into stretches. What a stretch does to the value that is carried through it is a clamp,
// so once each work-item has found the bounds of its own, all know what reaches them.
KERNEL Sweep(GLOBAL uchar* image, GLOBAL const uchar* limit, int wide, int lines, int line_stride, int length,
             int stride, int lines_per_group) {
  SHARED int forward[kGroupSize];  // what leaves a stretch if nothing enters it
  SHARED int backward[kGroupSize];
  SHARED int lowest_limit[kGroupSize];
  const int line = GROUP_X * lines_per_group + ITEM % lines_per_group;
  const int stretch = (length * lines_per_group + kGroupSize - 1) / kGroupSize;
  const int begin = min(ITEM / lines_per_group * stretch, length);
  const int count = line < lines ? min(stretch, length - begin) : 0;
  const int first = line * line_stride + begin * stride;

  int ahead = 0;
  int behind = 0;
  int lowest = 65535;
  for (int i = 0; i < count; ++i) {
    const int value = Load(image, first + i * stride, wide);
    const int bound = Load(limit, first + i * stride, wide);
    lowest = min(lowest, bound);
    ahead = min(max(ahead, value), bound);
    behind = max(behind, min(value, lowest));
  }
  forward[ITEM] = ahead;
  backward[ITEM] = behind;
  lowest_limit[ITEM] = lowest;
  BARRIER();

  ahead = 0;
  behind = 0;
  for (int i = ITEM % lines_per_group; i < ITEM; i += lines_per_group)
    ahead = max(min(ahead, lowest_limit[i]), forward[i]);
  for (int i = kGroupSize - lines_per_group + ITEM % lines_per_group; i > ITEM; i -= lines_per_group)
    behind = max(min(behind, lowest_limit[i]), backward[i]);
  Carry(image, limit, wide, first, stride, count, ahead);
  Carry(image, limit, wide, first + (count - 1) * stride, -stride, count, behind);
}
