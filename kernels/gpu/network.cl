// The network of kernels/cpu/network.h. A layer is some planes of Cells, so a pixel's channels lie side by side.

// Word c of a cell has 2 x 2 pixels of colour c.
KERNEL FoldImage(GLOBAL const uchar* rgb, int width, int height, Box domain, GLOBAL Cell* out) {
  const int half_width = (domain.x1 - domain.x0) / 2;
  if (GLOBAL_X >= half_width) return;
  Cell cell = {{0}};
  for (int channel = 0; channel < 12; ++channel) {
    const int x = clamp(domain.x0 + 2 * GLOBAL_X + channel % 2, 0, width - 1);
    const int y = clamp(domain.y0 + 2 * GROUP_Y + channel / 2 % 2, 0, height - 1);
    cell.words[channel / 4] |= (255U - rgb[(channel / 4 * height + y) * width + x]) << 8 * (channel % 4);
  }
  out[GROUP_Y * half_width + GLOBAL_X] = cell;
}

KERNEL UnfoldImage(GLOBAL const Cell* layer, LayerShape shape, Box domain, GLOBAL uchar* maps, int width, int count) {
  if (GLOBAL_X >= width) return;
  const int x = GLOBAL_X - domain.x0;
  const int y = GROUP_Y - domain.y0;
  for (int map = 0; map < count; ++map) {
    const uint word = layer[(map / 4 * shape.height + y / 2) * shape.width + x / 2].words[map % 4];
    maps[((long)map * GROUPS_Y + GROUP_Y) * width + GLOBAL_X] = (uchar)(word >> 8 * (2 * (y % 2) + x % 2));
  }
}

KERNEL ClearArea(Box area, GLOBAL uchar* maps, int width, int height) {
  if (area.x0 + GLOBAL_X < area.x1) maps[((long)GROUP_Z * height + area.y0 + GROUP_Y) * width + area.x0 + GLOBAL_X] = 0;
}

// Copies a cell of one plane of a source, as a layer of the shape `to` sees it: pooled, repeated or as it is.
FUNCTION void LoadInput(GLOBAL const Cell* source, LayerShape from, int plane, int x, int y, LayerShape to,
                        LOCAL Cell* out) {
  source += plane * from.height * from.width;
  Cell cell = {{0}};
  if (IsInside(x, y, to.width, to.height) && from.width > to.width) {
    for (int corner = 0; corner < 4; ++corner) {
      const Cell finer = source[(2 * y + corner / 2) * from.width + 2 * x + corner % 2];
      for (int word = 0; word < 4; ++word) cell.words[word] = MaxOfBytes(cell.words[word], finer.words[word]);
    }
  } else if (IsInside(x, y, to.width, to.height)) {
    cell = source[from.width < to.width ? y / 2 * from.width + x / 2 : y * from.width + x];
  }
  *out = cell;
}

enum {
  kWarp = 32,
  kRowsPerWarp = kConvolvedRows * kWarp / kGroupSize,
  kPaddedColumns = kConvolvedColumns + 2,
  kPaddedCells = kPaddedColumns * (kConvolvedRows + 2),
  kFilterCells = 9 * kConvolvedChannels,
};

// A warp multiplies a row of 16 pixels by 8 filters. Its work-item 4g + t gets the sums of the pixels g and g + 8 with
// the filters 2t and 2t + 1, which is how a tensor core shares them out.
FUNCTION void MultiplyRow(LOCAL const Cell* pixels, LOCAL const Cell* filters, int* sums) {
  const int g = ITEM % kWarp / 4;
  const int t = ITEM % 4;
#if __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
               : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
               : "r"(pixels[g].words[t]), "r"(pixels[g + 8].words[t]), "r"(filters[g].words[t]));
#else
  for (int i = 0; i < 4; ++i) {
    for (int word = 0; word < 4; ++word)
      sums[i] = AddProducts(pixels[g + i / 2 * 8].words[word], filters[2 * t + i % 2].words[word], sums[i]);
  }
#endif
}

// GROUP_X picks a block from `blocks`, and GROUP_Y the channels. The group takes one plane of its inputs at a time into
// local memory. `weights` has the filters by group of channels, plane of inputs and tap, in the order of FilterPlace.
KERNEL Convolve(GLOBAL const Cell* first, LayerShape first_shape, GLOBAL const Cell* second, LayerShape second_shape,
                GLOBAL const Cell* weights, GLOBAL const Activation* activations, GLOBAL const Box* blocks,
                GLOBAL Cell* out, LayerShape shape) {
  enum { kPlanes = kConvolvedChannels / kChannelsPerCell };
  SHARED Cell pixels[kPaddedCells];
  SHARED Cell filters[kFilterCells];
  const Box block = blocks[GROUP_X];
  const int top = ITEM / kWarp * kRowsPerWarp;
  const int inputs = first_shape.planes + second_shape.planes;
  const int planes = block.y0 + top < block.y1 ? shape.planes - kPlanes * GROUP_Y : 0;  // that this warp makes
  int sums[kPlanes][kRowsPerWarp][2][4] = {{{{0}}}};

  for (int input = 0; input < inputs; ++input) {
    BARRIER();
    for (int i = ITEM; i < kPaddedCells; i += kGroupSize) {
      const int x = block.x0 - 1 + i % kPaddedColumns;
      const int y = block.y0 - 1 + i / kPaddedColumns;
      if (input < first_shape.planes) {
        LoadInput(first, first_shape, input, x, y, shape, pixels + i);
      } else {
        LoadInput(second, second_shape, input - first_shape.planes, x, y, shape, pixels + i);
      }
    }
    for (int i = ITEM; i < kFilterCells; i += kGroupSize)
      filters[i] = weights[(GROUP_Y * inputs + input) * kFilterCells + i];
    BARRIER();

    UNROLL
    for (int plane = 0; plane < kPlanes; ++plane) {
      if (plane >= planes) break;
      UNROLL_FOR_TENSOR_CORES
      for (int tap = 0; tap < 9; ++tap) {
        UNROLL
        for (int i = 0; i < 2 * kRowsPerWarp; ++i) {
          MultiplyRow(pixels + (top + i / 2 + tap % 3) * kPaddedColumns + tap / 3,
                      filters + tap * kConvolvedChannels + plane * kChannelsPerCell + i % 2 * 8,
                      sums[plane][i / 2][i % 2]);
        }
      }
    }
  }

  // Of each cell, a work-item holds one word.
  UNROLL
  for (int plane = 0; plane < kPlanes; ++plane) {
    if (plane >= planes) break;
    const int out_plane = kPlanes * GROUP_Y + plane;
    Activation own[4];
    for (int k = 0; k < 4; ++k) own[k] = activations[out_plane * kChannelsPerCell + ITEM % 4 * 4 + k];
    UNROLL
    for (int i = 0; i < 2 * kRowsPerWarp; ++i) {
      const int x = block.x0 + ITEM % kWarp / 4 + i % 2 * 8;
      const int y = block.y0 + top + i / 2;
      uint word = 0;
      for (int k = 0; k < 4; ++k)
        word |= (uint)clamp((sums[plane][i / 2][k / 2][i % 2 * 2 + k % 2] + own[k].bias) >> own[k].shift, 0, 255)
                << 8 * k;
      if (x < block.x1 && y < block.y1) out[(out_plane * shape.height + y) * shape.width + x].words[ITEM % 4] = word;
    }
  }
}
