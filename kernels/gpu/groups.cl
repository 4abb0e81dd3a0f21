// What the work-items of a group do together. All of them must call, and `scratch` has a place for each.

// Gives the sum to all of them.
FUNCTION long SumOverGroup(long value, LOCAL long* scratch) {
  BARRIER();
  scratch[ITEM] = value;
  for (int reach = ITEMS / 2; reach > 0; reach /= 2) {
    BARRIER();
    if (ITEM < reach) scratch[ITEM] += scratch[ITEM + reach];
  }
  BARRIER();
  return scratch[0];
}

// The sum of the values of the work-items before this one (Hillis and Steele).
FUNCTION int SumBefore(int value, LOCAL int* scratch) {
  scratch[ITEM] = value;
  for (int reach = 1; reach < ITEMS; reach *= 2) {
    BARRIER();
    const int earlier = ITEM >= reach ? scratch[ITEM - reach] : 0;
    BARRIER();
    scratch[ITEM] += earlier;
  }
  return scratch[ITEM] - value;
}
