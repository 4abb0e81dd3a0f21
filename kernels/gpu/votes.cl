// Splits a mask by its pixels' votes, as kernels/cpu/votes.h defines it. `regions` labels the mask.

// `offsets` has the plane of those to the right, and then that of those downwards.
FUNCTION int FollowOffset(int pixel, GLOBAL const uint* regions, GLOBAL const uchar* offsets, int width, int height) {
  const int x = clamp(pixel % width + (offsets[pixel] + 2) / 4 - 32, 0, width - 1);
  const int y = clamp(pixel / width + (offsets[width * height + pixel] + 2) / 4 - 32, 0, height - 1);
  return regions[y * width + x] == regions[pixel] ? y * width + x : pixel;
}

KERNEL CastVotes(GLOBAL const uint* regions, GLOBAL const uchar* maps, int first_map, int width, int height,
                 GLOBAL int* goals, GLOBAL int* votes) {
  const int i = GLOBAL_X;
  if (i >= width * height || regions[i] == 0) return;
  GLOBAL const uchar* offsets = maps + (size_t)first_map * width * height;
  goals[i] = FollowOffset(FollowOffset(i, regions, offsets, width, height), regions, offsets, width, height);
  atomic_add(&votes[goals[i]], 1);
}

KERNEL MarkCentres(GLOBAL const uint* regions, GLOBAL const int* votes, int width, int height, int least_votes,
                   GLOBAL uchar* is_centre) {
  const int x = GLOBAL_X;
  const int i = GROUP_Y * width + x;
  if (x >= width) return;
  int sum = 0;
  for (int k = 0; k < 9 && regions[i] != 0; ++k) {
    if (IsInside(x + k % 3 - 1, GROUP_Y + k / 3 - 1, width, height)) sum += votes[i + (k / 3 - 1) * width + k % 3 - 1];
  }
  is_centre[i] = MaskValue(regions[i] != 0 && sum >= least_votes);
}

// Replaces each goal by the label of its centre, and that of a pixel outside the mask by -1.
KERNEL TakeCentres(GLOBAL const uint* regions, GLOBAL const uint* centres, int pixels, GLOBAL int* goals,
                   GLOBAL int* parents) {
  const int i = GLOBAL_X;
  if (i >= pixels) return;
  goals[i] = regions[i] != 0 ? (int)centres[goals[i]] : -1;
  parents[i] = regions[i] != 0 ? i : -1;
}

// Unites each pixel with its earlier neighbours of the same choice, where those are not united by their own turns.
KERNEL JoinEqualChoices(GLOBAL const int* choices, int width, GLOBAL int* parents) {
  const int x = GLOBAL_X;
  const int i = GROUP_Y * width + x;
  if (x >= width || choices[i] < 0) return;
  const bool west = x > 0 && choices[i - 1] == choices[i];
  if (GROUP_Y > 0 && choices[i - width] == choices[i]) {
    UniteInImage(parents, i, i - width);
    return;
  }
  if (west) UniteInImage(parents, i, i - 1);
  if (GROUP_Y == 0) return;
  if (!west && x > 0 && choices[i - width - 1] == choices[i]) UniteInImage(parents, i, i - width - 1);
  if (x + 1 < width && choices[i - width + 1] == choices[i]) UniteInImage(parents, i, i - width + 1);
}
