// The whole numbers behind the statistics of an image under each object.

// The arithmetic of cpu::TakeSamples.
FUNCTION int Magnitude(GLOBAL const uchar* image, int x, int y, int width, int height, int wide, bool is_sobel) {
  int dx = 0;
  int dy = 0;
  for (int n = 0; n < (is_sobel ? 8 : 4); ++n) {
    const int value = LoadClamped(image, x + StepX(n), y + StepY(n), width, height, wide) * (is_sobel && n < 4 ? 2 : 1);
    dx += StepX(n) * value;
    dy += StepY(n) * value;
  }
  const float length = ExactRoot((float)dx * (float)dx + (float)dy * (float)dy);
  return min((int)((is_sobel ? length : length * 0.5F) + 0.5F), 65535);
}

// Four work-items share a run. `probe` is a cpu::Probe.
KERNEL TakeSamples(GLOBAL const uchar* image, int width, int height, int wide, int probe, GLOBAL const Span* runs,
                   int count, GLOBAL ushort* samples) {
  if (GLOBAL_X >= 4 * count) return;
  const Span run = runs[GLOBAL_X / 4];
  for (int x = run.x0 + GLOBAL_X % 4; x < run.x1; x += 4) {
    samples[run.tag + x - run.x0] = (ushort)(probe == 0 ? Load(image, run.y * width + x, wide)
                                                        : Magnitude(image, x, run.y, width, height, wide, probe == 2));
  }
}

// Twice the median. The two middle samples are found bit by bit, from the highest.
FUNCTION int SumOfMiddles(GLOBAL const ushort* samples, int count, int bits, LOCAL long* scratch) {
  int lower = 0;
  int upper = 0;
  for (int bit = 1 << (bits - 1); bit > 0; bit /= 2) {
    long below = 0;  // two counts, in its halves
    for (int i = ITEM; i < count; i += ITEMS)
      below += (samples[i] < lower + bit ? 1L << 32 : 0) + (samples[i] < upper + bit ? 1 : 0);
    below = SumOverGroup(below, scratch);
    if (below >> 32 <= (count - 1) / 2) lower += bit;
    if ((int)below <= count / 2) upper += bit;
  }
  return lower + upper;
}

FUNCTION int BinOf(int sample, int first, int shift) { return clamp((sample - first) >> shift, 0, kHistogramBins - 1); }

// The sum of two doubles that are not negative, on their bits, since not every device has doubles.
FUNCTION ulong AddDoubles(ulong a, ulong b) {
  const ulong one = 1UL << 52;
  const ulong high = max(a, b);
  const ulong low = min(a, b);
  if (low == 0) return high;
  const int shift = min((int)(high / one - low / one), 63);
  const ulong lesser = (low % one + one) << 9;
  ulong sum = ((high % one + one) << 9) + (lesser >> shift | (lesser >> shift << shift != lesser ? 1 : 0));
  const ulong carry = sum >> 62;
  sum = sum >> carry | (sum & carry);
  return (high / one + carry - 1) * one + ((sum + 255 + (sum >> 9 & 1)) >> 9);
}

// A work-group for each object, whose samples have at most `bits` bits. `n_log_n` is a table of cpu::NLog2N.
KERNEL SumSamples(GLOBAL const ObjectEntry* objects, GLOBAL const ushort* all_samples, int bits, int first_bin,
                  int bin_shift, int edge, GLOBAL const ulong* n_log_n, GLOBAL SampleSums* all_sums) {
  SHARED long scratch[kObjectGroupSize];
  SHARED uint histogram[kHistogramBins];
  SHARED int extremes[2];
  GLOBAL const ushort* samples = all_samples + objects[GROUP_X].first_sample;
  GLOBAL SampleSums* out = all_sums + GROUP_X;
  const int count = objects[GROUP_X].area;
  for (int bin = ITEM; bin < kHistogramBins; bin += ITEMS) histogram[bin] = 0;
  if (ITEM < 2) extremes[ITEM] = samples[0];
  BARRIER();

  long total = 0;
  long above = 0;
  int lowest = 65535;
  int highest = 0;
  for (int i = ITEM; i < count; i += ITEMS) {
    const int sample = samples[i];
    total += sample;
    above += sample > edge ? 1 : 0;
    lowest = min(lowest, sample);
    highest = max(highest, sample);
    atomic_add(&histogram[BinOf(sample, first_bin, bin_shift)], 1U);
  }
  atomic_min(&extremes[0], lowest);
  atomic_max(&extremes[1], highest);
  total = SumOverGroup(total, scratch);
  above = SumOverGroup(above, scratch);

  const long centre = (total + count / 2) / count;
  long powers[5] = {0};
  for (int i = ITEM; i < count; i += ITEMS) {
    const long square = (samples[i] - centre) * (samples[i] - centre);
    const long cube = square * (samples[i] - centre);
    const ulong fourth = (ulong)square * (ulong)square;
    powers[0] += square;
    powers[1] += cube >> 32;
    powers[2] += cube & 0xffffffffL;
    powers[3] += (long)(fourth >> 32);
    powers[4] += (long)(fourth & 0xffffffffUL);
  }
  for (int k = 0; k < 5; ++k) powers[k] = SumOverGroup(powers[k], scratch);
  const int middle_sum = SumOfMiddles(samples, count, bits, scratch);

  if (ITEM > 0) return;
  ulong information = 0;
  ulong collisions = 0;
  for (int bin = BinOf(extremes[0], first_bin, bin_shift); bin <= BinOf(extremes[1], first_bin, bin_shift); ++bin) {
    if (histogram[bin] > 1) information = AddDoubles(information, n_log_n[histogram[bin]]);
    collisions += (ulong)histogram[bin] * histogram[bin];
  }
  out->information = information;
  out->collisions = collisions;
  out->total = total;
  out->squares = powers[0];
  out->cubes_high = powers[1] + (powers[2] >> 32);
  out->cubes_low = (uint)powers[2];
  out->fourths_high = powers[3] + (powers[4] >> 32);
  out->fourths_low = (uint)powers[4];
  out->min = (ushort)extremes[0];
  out->max = (ushort)extremes[1];
  out->middle_sum = middle_sum;
  out->above = (int)above;
}

// A work-item for each plane of each object.
KERNEL SumPlanes(GLOBAL const ObjectEntry* objects, int count, GLOBAL const Span* runs, GLOBAL const uchar* image,
                 int width, int height, int wide, int first_plane, GLOBAL long* sums) {
  if (GLOBAL_X >= count) return;
  const ObjectEntry object = objects[GLOBAL_X];
  image += (long)(first_plane + GROUP_Y) * width * height << wide;
  long sum = 0;
  for (int i = object.first_run; i < object.first_run + object.runs; ++i) {
    for (int x = runs[i].x0; x < runs[i].x1; ++x) sum += Load(image, runs[i].y * width + x, wide);
  }
  sums[GLOBAL_X * GROUPS_Y + GROUP_Y] = sum;
}
