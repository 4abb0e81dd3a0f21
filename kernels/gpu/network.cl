// The network of kernels/cpu/network.h. A layer is a plane of bytes for each channel, and GROUP_Z is the channel.

KERNEL FoldImage(GLOBAL const uchar* rgb, int width, int height, Box domain, GLOBAL uchar* out) {
  const int half_width = (domain.x1 - domain.x0) / 2;
  if (GLOBAL_X >= half_width) return;
  const int x = clamp(domain.x0 + 2 * GLOBAL_X + GROUP_Z % 2, 0, width - 1);
  const int y = clamp(domain.y0 + 2 * GROUP_Y + GROUP_Z / 2 % 2, 0, height - 1);
  out[(GROUP_Z * GROUPS_Y + GROUP_Y) * half_width + GLOBAL_X] = 255 - rgb[(GROUP_Z / 4 * height + y) * width + x];
}

KERNEL UnfoldImage(GLOBAL const uchar* layer, Box domain, GLOBAL uchar* rgb, int width) {
  if (GLOBAL_X >= width) return;
  const int x = GLOBAL_X - domain.x0;
  const int y = GROUP_Y - domain.y0;
  const int row = (4 * GROUP_Z + 2 * (y % 2) + x % 2) * ((domain.y1 - domain.y0) / 2) + y / 2;
  rgb[(GROUP_Z * GROUPS_Y + GROUP_Y) * width + GLOBAL_X] = layer[row * ((domain.x1 - domain.x0) / 2) + x / 2];
}

KERNEL ClearArea(Box area, GLOBAL uchar* maps, int width, int height) {
  if (area.x0 + GLOBAL_X < area.x1) maps[(GROUP_Z * height + area.y0 + GROUP_Y) * width + area.x0 + GLOBAL_X] = 0;
}

// Brings a source to a layer's level, as its inputs from `first` on.
KERNEL GatherInputs(GLOBAL const uchar* source, int source_width, int source_height, GLOBAL uchar* inputs, int width,
                    int first) {
  if (GLOBAL_X >= width) return;
  GLOBAL const uchar* plane = source + (long)GROUP_Z * source_width * source_height;
  const int i = GROUP_Y * source_height / GROUPS_Y * source_width + GLOBAL_X * source_width / width;
  int value = plane[i];
  if (source_width > width)
    value = max(max(value, (int)plane[i + 1]), max((int)plane[i + source_width], (int)plane[i + source_width + 1]));
  inputs[((long)(first + GROUP_Z) * GROUPS_Y + GROUP_Y) * width + GLOBAL_X] = (uchar)value;
}

// A group makes four channels of one block, from four inputs at a time in local memory.
KERNEL Convolve(GLOBAL const uchar* inputs, int count, int width, int height, GLOBAL const signed char* weights,
                GLOBAL const int* biases, GLOBAL const int* shifts, GLOBAL uchar* out) {
  enum { kSide = kConvolutionSide + 2, kCells = kSide * kSide, kWeights = 4 * 9 };
  SHARED int cells[4 * kCells];
  SHARED int taps[4 * kWeights];
  const int left = GROUP_X * kConvolutionSide;
  const int top = GROUP_Y * kConvolutionSide;
  const int corner = ITEM / kConvolutionSide * kSide + ITEM % kConvolutionSide;
  const long plane = (long)width * height;
  int sums[4] = {0};
  for (int first = 0; first < count; first += 4) {
    for (int i = ITEM; i < 4 * kCells; i += ITEMS) {
      const int x = left - 1 + i % kSide;
      const int y = top - 1 + i % kCells / kSide;
      cells[i] = IsInside(x, y, width, height) ? inputs[(first + i / kCells) * plane + y * width + x] : 0;
    }
    if (ITEM < 4 * kWeights)
      taps[ITEM] = weights[((4 * GROUP_Z + ITEM / kWeights) * count + first) * 9 + ITEM % kWeights];
    BARRIER();
#pragma unroll
    for (int tap = 0; tap < kWeights; ++tap) {
      const int value = cells[tap / 9 * kCells + corner + tap % 9 / 3 * kSide + tap % 3];
      for (int k = 0; k < 4; ++k) sums[k] += value * taps[k * kWeights + tap];
    }
    BARRIER();
  }

  const int x = left + ITEM % kConvolutionSide;
  const int y = top + ITEM / kConvolutionSide;
  for (int k = 0, channel = 4 * GROUP_Z; k < 4 && x < width && y < height; ++k, ++channel) {
    out[channel * plane + y * width + x] = (uchar)clamp((sums[k] + biases[channel]) >> shifts[channel], 0, 255);
  }
}
