// A work-item for each pixel. A colour image is three planes of `pixels` each.

// The weights and the rounding are those of cpu::Grayscale.
KERNEL Grayscale(GLOBAL const uchar* rgb, GLOBAL uchar* out, int pixels) {
  const int i = GLOBAL_X;
  if (i >= pixels) return;
  const int sum = (rgb[i] * 19595 >> 8) + (rgb[pixels + i] * 38470 >> 8) + (rgb[2 * pixels + i] * 7471 >> 8);
  out[i] = (uchar)((sum + 129) >> 8);
}

// Flips the bits of `flip`, and then subtracts, down to zero at most.
KERNEL Remap(GLOBAL const uchar* image, int first, GLOBAL uchar* out, int pixels, int wide, int flip, int minus) {
  const int i = GLOBAL_X;
  if (i < pixels) Store(out, i, wide, max((Load(image, first + i, wide) ^ flip) - minus, 0));
}

KERNEL Combine(GLOBAL const uchar* left, GLOBAL const uchar* right, GLOBAL uchar* out, int pixels, int wide, int rule) {
  const int i = GLOBAL_X;
  if (i >= pixels) return;
  const int a = Load(left, i, wide);
  const int b = Load(right, i, wide);
  if (rule == kRuleSubtract) Store(out, i, wide, max(a - b, 0));
  if (rule == kRuleMin) Store(out, i, wide, min(a, b));
  if (rule == kRuleMax) Store(out, i, wide, max(a, b));
  if (rule == kRuleXor) Store(out, i, wide, a ^ b);
  if (rule == kRuleGreater) out[i] = MaskValue(a > b);
}

KERNEL InRange(GLOBAL const uchar* image, GLOBAL uchar* out, int pixels, int wide, int lowest, int highest) {
  const int i = GLOBAL_X;
  if (i >= pixels) return;
  const int value = Load(image, i, wide);
  out[i] = MaskValue(lowest <= value && value <= highest);
}

KERNEL Outweighs(GLOBAL const uchar* rgb, GLOBAL uchar* out, int pixels, int a, int a_weight, int b, int b_weight) {
  const int i = GLOBAL_X;
  if (i < pixels) out[i] = MaskValue(rgb[a * pixels + i] * a_weight > rgb[b * pixels + i] * b_weight);
}

// The tables are not in constant memory, which is slow when neighbours read different places.
KERNEL StainDensity(GLOBAL const uchar* rgb, GLOBAL ushort* out, int pixels, GLOBAL const DensityShares* tables,
                    int fraction_bits) {
  const int i = GLOBAL_X;
  if (i >= pixels) return;
  int sum = 0;
  for (int c = 0; c < 3; ++c) sum += tables->shares[c][rgb[c * pixels + i]];
  out[i] = (ushort)clamp(sum >> fraction_bits, 0, 65535);
}

KERNEL LookUp(GLOBAL const uchar* image, int pixels, int wide, GLOBAL const uchar* table, GLOBAL uchar* out,
              int plane) {
  if (GLOBAL_X < pixels) out[plane * pixels + GLOBAL_X] = table[Load(image, GLOBAL_X, wide)];
}

// The arithmetic of cpu::Mix.
KERNEL Mix(GLOBAL const uchar* a, int a_wide, int a_weight, int a_zero, GLOBAL const uchar* b, int b_wide, int b_weight,
           int b_zero, int bits, GLOBAL uchar* out, int pixels) {
  const int i = GLOBAL_X;
  if (i >= pixels) return;
  const int sum = (Load(a, i, a_wide) - a_zero) * a_weight + (Load(b, i, b_wide) - b_zero) * b_weight;
  Store(out, i, a_wide, clamp(a_zero + ((sum + (1 << (bits - 1))) >> bits), 0, a_wide ? 65535 : 255));
}
