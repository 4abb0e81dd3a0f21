// Baseline JPEG, with the bytes that libjpeg-turbo gives by default. A tile's blocks of coefficients, and then of
// samples, lie in the order of its stream. Whatever is irregular sets `declined`, and is left to libjpeg.

FUNCTION int BlocksPerUnit(JpegShape shape) { return shape.across * shape.down + 2; }
FUNCTION int UnitsAcross(JpegShape shape) { return shape.tile_width / (8 * shape.across); }
FUNCTION int BlocksPerTile(JpegShape shape) {
  return UnitsAcross(shape) * (shape.tile_height / (8 * shape.down)) * BlocksPerUnit(shape);
}
FUNCTION int ComponentOf(int block_in_unit, JpegShape shape) {
  return max(block_in_unit - BlocksPerUnit(shape) + 3, 0);
}

// Gives 256 * the code's length + its symbol. Bits that are no code have the length 17.
FUNCTION int LookUpCode(LOCAL const HuffmanTable* table, int next_16_bits) {
  const int fast = table->fast[next_16_bits >> (16 - kHuffmanFastBits)];
  if (fast != 0) return fast;
  for (int length = kHuffmanFastBits + 1; length <= 16; ++length) {
    if (next_16_bits < table->limits[length])
      return 256 * length + table->symbols[(next_16_bits >> (16 - length)) + table->offsets[length]];
  }
  return 256 * 17;
}

// A work-item for each tile. Its loop takes one symbol a turn, whatever that means, so a warp's work-items stay in
// step. `all_tables` has those for DC and AC of each component. The coefficients start as zeros, and stay in zigzag
// order.
KERNEL DecodeScans(GLOBAL const uchar* bytes, GLOBAL const Scan* scans, JpegShape shape,
                   GLOBAL const HuffmanTable* all_tables, GLOBAL short* coefficients, GLOBAL int* declined) {
  SHARED HuffmanTable tables[6];
  for (int i = ITEM; i < (int)(sizeof tables / sizeof(int)); i += ITEMS)
    ((LOCAL int*)tables)[i] = ((GLOBAL const int*)all_tables)[i];
  BARRIER();
  if (GLOBAL_X >= shape.columns * shape.rows || scans[GLOBAL_X].end == 0) return;

  const int end = scans[GLOBAL_X].end - 2;  // where the closing marker begins
  int at = scans[GLOBAL_X].begin;
  bool is_regular = bytes[end] == 0xff && bytes[end + 1] == 0xd9;
  ulong bits = 0;  // from the highest on
  int held = 0;
  int dc[3] = {0};  // the latest of this block's component, and of the next two components
  int block_in_unit = 0;
  int k = 0;
  coefficients += (long)GLOBAL_X * BlocksPerTile(shape) * 64;
  for (int blocks_left = BlocksPerTile(shape); blocks_left > 0 && is_regular;) {
    while (held < 32 && at < end) {
      const uint byte = bytes[at++];
      if (byte == 0xff && bytes[at++] != 0) is_regular = false;
      bits |= (ulong)byte << (56 - held);
      held += 8;
    }
    const int code = LookUpCode(&tables[2 * ComponentOf(block_in_unit, shape) + min(k, 1)], (int)(bits >> 48));
    const int length = code >> 8;
    const int size = code & 15;
    const int zeros = code >> 4 & 15;
    int value = (int)(bits << length >> 48) >> (16 - size);
    if (2 * value < 1 << size) value -= (1 << size) - 1;
    bits <<= length + size;
    held -= length + size;

    if (k == 0) value = dc[0] += value;
    k = size == 0 && k > 0 && zeros < 15 ? 63 : k + zeros;
    is_regular = is_regular && length <= 16 && held >= 0 && k < 64 && value == (short)value;
    if (value != 0 && is_regular) coefficients[k] = (short)value;
    if (++k < 64) continue;

    k = 0;
    coefficients += 64;
    --blocks_left;
    if (++block_in_unit > BlocksPerUnit(shape) - 3) {
      const int latest = dc[0];
      dc[0] = dc[1];
      dc[1] = dc[2];
      dc[2] = latest;
    }
    if (block_in_unit == BlocksPerUnit(shape)) block_in_unit = 0;
  }
  if (!is_regular || at != end || held >= 8) atomic_or(declined, 1);
}

// The inverse transform of Loeffler, Ligtenberg and Moschytz on eight values, with factors of 13 bits. It returns
// whether all inputs lay in the range in which libjpeg-turbo's vectors of 16 bits, and these sums, cannot overflow.
FUNCTION bool InvertCosines(int* v, int step, int shift) {
  int magnitudes = 0;
  UNROLL
  for (int i = 0; i < 8; ++i) magnitudes += max(v[i * step], -v[i * step]);
  if (magnitudes >= 1 << 15) return false;

  const int turned = (v[2 * step] + v[6 * step]) * 4433;
  const int outer = turned + v[2 * step] * 6270;
  const int inner = turned - v[6 * step] * 15137;
  const int sum = (v[0] + v[4 * step]) * 8192 + (1 << (shift - 1));
  const int difference = (v[0] - v[4 * step]) * 8192 + (1 << (shift - 1));
  const int even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};

  const int common = (v[step] + v[3 * step] + v[5 * step] + v[7 * step]) * 9633;
  const int of_1_7 = (v[step] + v[7 * step]) * -7373;
  const int of_3_5 = (v[3 * step] + v[5 * step]) * -20995;
  const int of_3_7 = (v[3 * step] + v[7 * step]) * -16069 + common;
  const int of_1_5 = (v[step] + v[5 * step]) * -3196 + common;
  const int odd[4] = {v[step] * 12299 + of_1_7 + of_1_5, v[3 * step] * 25172 + of_3_5 + of_3_7,
                      v[5 * step] * 16819 + of_3_5 + of_1_5, v[7 * step] * 2446 + of_1_7 + of_3_7};
  UNROLL
  for (int i = 0; i < 4; ++i) {
    v[i * step] = (even[i] + odd[i]) >> shift;
    v[(7 - i) * step] = (even[i] - odd[i]) >> shift;
  }
  return true;
}

// Where the coefficient of a row and a column stands in the zigzag, which runs along the diagonals.
FUNCTION int ZigzagPlace(int row, int column) {
  const int diagonal = row + column;
  const int along = diagonal % 2 == 1 ? row : column;
  return diagonal < 8 ? diagonal * (diagonal + 1) / 2 + along
                      : 63 - (14 - diagonal) * (15 - diagonal) / 2 - (7 - along);
}

// A work-item for each block. It reads and writes whole Cells, which are as wide as a load can be.
KERNEL InvertBlocks(GLOBAL const Cell* coefficients, int blocks, JpegShape shape, GLOBAL const int* quantizers,
                    GLOBAL Cell* samples, GLOBAL int* declined) {
  if (GLOBAL_X >= blocks) return;
  quantizers += 64 * ComponentOf(GLOBAL_X % BlocksPerUnit(shape), shape);
  Cell cells[8];
  UNROLL
  for (int i = 0; i < 8; ++i) cells[i] = coefficients[8L * GLOBAL_X + i];
  int values[64];
  UNROLL
  for (int i = 0; i < 64; ++i) {
    const int place = ZigzagPlace(i / 8, i % 8);
    values[i] =
        clamp((short)(cells[place / 8].words[place % 8 / 2] >> 16 * (place % 2)) * quantizers[i], -65536, 65536);
  }

  bool is_regular = true;
  UNROLL
  for (int column = 0; column < 8; ++column) is_regular &= InvertCosines(values + column, 8, 11);
  UNROLL
  for (int row = 0; row < 8; ++row) is_regular &= InvertCosines(values + 8 * row, 1, 18);

  UNROLL
  for (int i = 0; i < 4; ++i) {
    Cell two_rows = {{0}};
    UNROLL
    for (int k = 0; k < 16; ++k) {
      is_regular &= -512 <= values[16 * i + k] && values[16 * i + k] < 512;  // beyond that, plain libjpeg wraps around
      two_rows.words[k / 4] |= (uint)clamp(values[16 * i + k] + 128, 0, 255) << 8 * (k % 4);
    }
    samples[4L * GLOBAL_X + i] = two_rows;
  }
  if (!is_regular) atomic_or(declined, 1);
}

// A sample of the second or third component, whose edge repeats.
FUNCTION int ChromaAt(GLOBAL const uchar* first_block, JpegShape shape, int units_across, int x, int y) {
  x = clamp(x, 0, (shape.tile_width >> (shape.across - 1)) - 1);
  y = clamp(y, 0, (shape.tile_height >> (shape.down - 1)) - 1);
  return first_block[((y >> 3) * units_across + (x >> 3)) * BlocksPerUnit(shape) * 64 + (y & 7) * 8 + (x & 7)];
}

// The same at a pixel, by libjpeg's triangle filter.
FUNCTION int UpsampledAt(GLOBAL const uchar* first_block, JpegShape shape, int units_across, int x, int y) {
  if (shape.across == 1) return ChromaAt(first_block, shape, units_across, x, y);
  const int row = y >> (shape.down - 1);
  const int other_x = x / 2 + 2 * (x % 2) - 1;
  const int near = 3 * ChromaAt(first_block, shape, units_across, x / 2, row) +
                   ChromaAt(first_block, shape, units_across, other_x, row);
  if (shape.down == 1) return (near + 1 + x % 2) >> 2;
  const int other_y = row + 2 * (y % 2) - 1;
  const int far = 3 * ChromaAt(first_block, shape, units_across, x / 2, other_y) +
                  ChromaAt(first_block, shape, units_across, other_x, other_y);
  return (3 * near + far + 8 - x % 2) >> 4;
}

// The planes of red, green and blue of `area`, which is relative to the first tile. A work-item takes a pixel of
// kJpegRowsPerItem rows.
KERNEL ColorTiles(GLOBAL const uchar* samples, GLOBAL const Scan* scans, JpegShape shape, int is_ycbcr, int background,
                  Box area, GLOBAL uchar* rgb) {
  const int width = area.x1 - area.x0;
  const int height = area.y1 - area.y0;
  if (GLOBAL_X >= width) return;
  const int column = (area.x0 + GLOBAL_X) / shape.tile_width;
  const int x = (area.x0 + GLOBAL_X) % shape.tile_width;
  const int units_across = UnitsAcross(shape);
  const int tile_bytes = 64 * BlocksPerTile(shape);
  for (int row = GROUP_Y * kJpegRowsPerItem; row < min((GROUP_Y + 1) * kJpegRowsPerItem, height); ++row) {
    const int tile = (area.y0 + row) / shape.tile_height * shape.columns + column;
    const int y = (area.y0 + row) % shape.tile_height;
    GLOBAL const uchar* blocks = samples + (long)tile * tile_bytes;
    const int unit = (y >> (2 + shape.down)) * units_across + (x >> (2 + shape.across));
    const int block = unit * BlocksPerUnit(shape) + (y >> 3 & (shape.down - 1)) * 2 + (x >> 3 & (shape.across - 1));
    int color[3] = {blocks[64 * block + (y & 7) * 8 + (x & 7)]};
    for (int c = 1; c < 3; ++c)
      color[c] = UpsampledAt(blocks + 64 * (BlocksPerUnit(shape) - 3 + c), shape, units_across, x, y);
    if (is_ycbcr) {
      const int luma = color[0];
      const int blue = color[1] - 128;
      const int red = color[2] - 128;
      color[0] = luma + ((91881 * red + 32768) >> 16);
      color[1] = luma + ((32768 - 22554 * blue - 46802 * red) >> 16);
      color[2] = luma + ((116130 * blue + 32768) >> 16);
    }
    for (int c = 0; c < 3; ++c)
      rgb[(c * height + row) * width + GLOBAL_X] =
          (uchar)(scans[tile].end == 0 ? background >> 8 * c : clamp(color[c], 0, 255));
  }
}
