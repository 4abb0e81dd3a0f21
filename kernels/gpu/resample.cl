// From the pixels of level 0 to those of the analysis image.

// The arithmetic of cpu::Reduce. GROUP_Z is the colour.
KERNEL MeanOfBlocks(GLOBAL const uchar* source, int source_width, int source_height, int factor, GLOBAL uchar* out,
                    int width) {
  if (GLOBAL_X >= width) return;
  source += (GROUP_Z * source_height + GROUP_Y * factor) * source_width + GLOBAL_X * factor;
  const int columns = min(factor, source_width - GLOBAL_X * factor);
  const int rows = min(factor, source_height - GROUP_Y * factor);
  int sum = columns * rows / 2;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) sum += source[y * source_width + x];
  }
  out[(GROUP_Z * GROUPS_Y + GROUP_Y) * width + GLOBAL_X] = (uchar)(sum / (columns * rows));
}

// The two passes of cpu::AreaResampler. `firsts` are relative to the source.
KERNEL WeighDown(GLOBAL const uchar* source, int width, int source_height, GLOBAL const int* firsts,
                 GLOBAL const short* weights, int taps, int shift, GLOBAL short* sums) {
  if (GLOBAL_X >= width) return;
  for (int c = 0; c < 3; ++c) {
    GLOBAL const uchar* top = source + (c * source_height + firsts[GROUP_Y]) * width + GLOBAL_X;
    int sum = 1 << (shift - 1);
    for (int tap = 0; tap < taps; ++tap) sum += top[tap * width] * weights[GROUP_Y * taps + tap];
    sums[(c * GROUPS_Y + GROUP_Y) * width + GLOBAL_X] = (short)clamp(sum >> shift, -32768, 32767);
  }
}

KERNEL WeighAcross(GLOBAL const short* sums, int source_width, GLOBAL const int* firsts, GLOBAL const short* weights,
                   int taps, int shift, GLOBAL uchar* out, int width) {
  if (GLOBAL_X >= width) return;
  for (int c = 0; c < 3; ++c) {
    GLOBAL const short* left = sums + (c * GROUPS_Y + GROUP_Y) * source_width + firsts[GLOBAL_X];
    int sum = 1 << (shift - 1);
    for (int tap = 0; tap < taps; ++tap) sum += left[tap] * weights[GLOBAL_X * taps + tap];
    out[(c * GROUPS_Y + GROUP_Y) * width + GLOBAL_X] = (uchar)clamp(sum >> shift, 0, 255);
  }
}
