// Neighbourhood filters. A group takes a piece of one row, and keeps what it has made of the columns around that
// piece in local memory, so that the cost grows with the radius and not with its square.

// Erodes instead if `flip` has all bits set. Going inwards from the disk's rim, the columns only ever grow.
KERNEL Dilate(GLOBAL const uchar* image, GLOBAL uchar* out, int width, int height, int wide, int flip,
              GLOBAL const int* half_chords, int radius) {
  SHARED ushort columns[kGroupSize + 2 * kLargestDiskRadius];
  const int left = GROUP_X * ITEMS - radius;
  const int y = GROUP_Y;
  int highest = 0;
  int covered = -1;
  for (int dx = radius; dx >= 0; --dx) {
    const int chord = half_chords[dx];
    for (int i = ITEM; i < ITEMS + 2 * radius; i += ITEMS) {
      int column = covered < 0 ? 0 : columns[i];
      for (int dy = covered + 1; dy <= chord && left + i >= 0 && left + i < width; ++dy) {
        column = max(column, Load(image, max(y - dy, 0) * width + left + i, wide) ^ flip);
        column = max(column, Load(image, min(y + dy, height - 1) * width + left + i, wide) ^ flip);
      }
      columns[i] = (ushort)column;
    }
    covered = chord;
    BARRIER();
    highest = max(highest, max((int)columns[ITEM + radius - dx], (int)columns[ITEM + radius + dx]));
    BARRIER();
  }
  if (GLOBAL_X < width) Store(out, y * width + GLOBAL_X, wide, highest ^ flip);
}

// The arithmetic of cpu::Gaussian or, with an `amount` of zero or more 1024ths, that of cpu::UnsharpMask.
KERNEL Blur(GLOBAL const uchar* image, GLOBAL uchar* out, int width, int height, int wide, CONSTANT(BlurWeights, bell),
            int radius, int amount) {
  SHARED ushort columns[kBlurPixelsPerItem * kGroupSize + 2 * kLargestBlurRadius];
  const int piece = kBlurPixelsPerItem * ITEMS;
  const int left = GROUP_X * piece;
  const int length = min(piece, width - left);
  const int plane = GROUP_Z * width * height;
  const int y = GROUP_Y;
  const int fraction_bits = wide ? 0 : 8;

  for (int i = ITEM; i < length + 2 * radius; i += ITEMS) {
    const int top = plane + clamp(left - radius + i, 0, width - 1);
    uint sum = Load(image, top + y * width, wide) * FROM_CONSTANT(bell).weights[0];
    for (int k = 1; k <= radius; ++k) {
      const int pair =
          Load(image, top + max(y - k, 0) * width, wide) + Load(image, top + min(y + k, height - 1) * width, wide);
      sum += pair * FROM_CONSTANT(bell).weights[k];
    }
    columns[i] = (ushort)((sum + (1U << (15 - fraction_bits))) >> (16 - fraction_bits));
  }
  BARRIER();

  for (int i = ITEM; i < length; i += ITEMS) {
    uint sum = columns[radius + i] * FROM_CONSTANT(bell).weights[0];
    for (int k = 1; k <= radius; ++k)
      sum += (columns[radius + i - k] + columns[radius + i + k]) * FROM_CONSTANT(bell).weights[k];
    const int index = plane + y * width + left + i;
    if (amount < 0) {
      Store(out, index, wide, (sum + (1U << (15 + fraction_bits))) >> (16 + fraction_bits));
    } else {
      const int boost = (256 * image[index] - (int)((sum + (1U << 15)) >> 16)) * amount;
      out[index] = (uchar)clamp(image[index] + ((boost + (1 << 17)) >> 18), 0, 255);
    }
  }
}
