// Mallat's transform, with the sums of kernels/cpu/wavelet.cpp in the same order. A work-item gathers each output.
// The sizes are those of a sub-band, which is half of the signal along its columns if `is_vertical`, else along its
// rows.

KERNEL SplitBand(GLOBAL const float* signal, GLOBAL float* low, GLOBAL float* high, int width, int height,
                 int is_vertical, CONSTANT(WaveletTaps, filter), int taps) {
  const int x = GLOBAL_X;
  const int y = GROUP_Y;
  if (x >= width) return;
  float low_sum = 0;
  float high_sum = 0;
  for (int k = 0; k < taps; ++k) {
    const float value =
        signal[is_vertical ? (2 * y + k) % (2 * height) * width + x : y * 2 * width + (2 * x + k) % (2 * width)];
    low_sum += value * FROM_CONSTANT(filter).h[k];
    high_sum += value * FROM_CONSTANT(filter).g[k];
  }
  low[y * width + x] = low_sum;
  high[y * width + x] = high_sum;
}

KERNEL JoinBands(GLOBAL const float* low, GLOBAL const float* high, GLOBAL float* signal, int width, int height,
                 int is_vertical, CONSTANT(WaveletTaps, filter), int taps) {
  const int x = GLOBAL_X;
  const int y = GROUP_Y;
  if (x >= width) return;
  float even = 0;
  float odd = 0;
  for (int k = 0; k < taps; k += 2) {
    const int i =
        is_vertical ? (y + taps * height - k / 2) % height * width + x : y * width + (x + taps * width - k / 2) % width;
    even = even + low[i] * FROM_CONSTANT(filter).h[k] + high[i] * FROM_CONSTANT(filter).g[k];
    odd = odd + low[i] * FROM_CONSTANT(filter).h[k + 1] + high[i] * FROM_CONSTANT(filter).g[k + 1];
  }
  const int first = 2 * y * width + (is_vertical ? x : 2 * x);
  signal[first] = even;
  signal[first + (is_vertical ? width : 1)] = odd;
}

FUNCTION int Reflected(int index, int length) {
  const int phase = (index % (2 * length) + 2 * length) % (2 * length);
  return min(phase, 2 * length - 1 - phase);
}

KERNEL MirrorPlane(GLOBAL const uchar* image, int plane, int width, int height, Box domain, GLOBAL float* signal) {
  const int x = domain.x0 + GLOBAL_X;
  if (x >= domain.x1) return;
  signal[GROUP_Y * (domain.x1 - domain.x0) + GLOBAL_X] =
      image[(plane * height + Reflected(domain.y0 + GROUP_Y, height)) * width + Reflected(x, width)];
}

KERNEL RoundPlane(GLOBAL const float* signal, Box domain, float lift, GLOBAL uchar* image, int plane, int width,
                  int height) {
  if (GLOBAL_X >= width) return;
  const float value = signal[(GROUP_Y - domain.y0) * (domain.x1 - domain.x0) + GLOBAL_X - domain.x0];
  image[(plane * height + GROUP_Y) * width + GLOBAL_X] = (uchar)clamp((int)(value + lift), 0, 255);
}

// The kernels below have a work-group for each piece of a sub-band.

FUNCTION long MagnitudeOf(float coefficient) { return (int)(fabs(coefficient) * kMagnitudeSteps + 0.5F); }
FUNCTION int CellsIn(Box box) { return max(box.x1 - box.x0, 0) * max(box.y1 - box.y0, 0); }
FUNCTION int CellX(Box box, int cell) { return box.x0 + cell % (box.x1 - box.x0); }
FUNCTION int CellY(Box box, int cell) { return box.y0 + cell / (box.x1 - box.x0); }

KERNEL SumEnergies(GLOBAL const float* band, int width, GLOBAL const Piece* pieces, GLOBAL long* energies) {
  SHARED long scratch[kGroupSize];
  const Box box = pieces[GROUP_X].measured;
  long energy = 0;
  for (int cell = ITEM; cell < CellsIn(box); cell += ITEMS) {
    const long magnitude = MagnitudeOf(band[CellY(box, cell) * width + CellX(box, cell)]);
    energy += magnitude * magnitude;
  }
  energy = SumOverGroup(energy, scratch);
  if (ITEM == 0) energies[GROUP_X] = energy;
}

KERNEL CountMagnitudes(GLOBAL const float* band, int width, GLOBAL const Piece* pieces, GLOBAL int* counts) {
  const Box box = pieces[GROUP_X].measured;
  for (int cell = ITEM; cell < CellsIn(box); cell += ITEMS) {
    const int bin = min((int)MagnitudeOf(band[CellY(box, cell) * width + CellX(box, cell)]), kMagnitudeBins - 1);
    atomic_add(&counts[GROUP_X * kMagnitudeBins + bin], 1);
  }
}

// `counts` gets each piece's energy and how many coefficients it kept.
KERNEL ShrinkPieces(GLOBAL float* band, int width, GLOBAL const Piece* pieces, int is_soft, GLOBAL long* counts) {
  SHARED long scratch[kGroupSize];
  const Box box = pieces[GROUP_X].shrunk;
  const Box counted = pieces[GROUP_X].counted;
  const float threshold = pieces[GROUP_X].threshold;
  long energy = 0;
  long kept = 0;
  for (int cell = ITEM; cell < CellsIn(box); cell += ITEMS) {
    const int x = CellX(box, cell);
    const int y = CellY(box, cell);
    const float value = band[y * width + x];
    const bool is_kept = fabs(value) >= threshold;
    band[y * width + x] = value - (is_kept ? copysign(is_soft ? threshold : 0.0F, value) : value);
    if (x < counted.x0 || x >= counted.x1 || y < counted.y0 || y >= counted.y1) continue;
    energy += MagnitudeOf(value) * MagnitudeOf(value);
    kept += is_kept ? 1 : 0;
  }
  energy = SumOverGroup(energy, scratch);
  kept = SumOverGroup(kept, scratch);
  if (ITEM < 2) counts[2 * GROUP_X + ITEM] = ITEM == 0 ? energy : kept;
}
