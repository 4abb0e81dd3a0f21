// The sizes and records that the kernels share with the code that launches them. It is both C++ and OpenCL C.
#pragma once

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
namespace slidemill::gpu {
#endif

enum {
  kGroupSize = 256,
  kObjectGroupSize = 64,  // a nucleus has too few pixels for a whole group

  kLabelBlockSide = 32,
  kCensusStretch = 16,  // the pixels that one work-item counts

  // A wavefront's block takes as many steps in one launch as its halo is wide.
  kWaveHalo = 4,
  kWaveSide = 32,
  kWaveCore = kWaveSide - 2 * kWaveHalo,

  kLargestDiskRadius = 128,
  kLargestBlurRadius = 256,
  kBlurPixelsPerItem = 4,

  kHistogramBins = 256,
  kPairsOfLevels = 32 * 33 / 2,

  kConvolutionSide = 16,

  kMostWaveletTaps = 64,
  kMagnitudeSteps = 4,
  kMagnitudeBins = 1024,
};

enum Rule { kRuleSubtract, kRuleMin, kRuleMax, kRuleXor, kRuleGreater };

// The pixels x0 <= x < x1 of row y.
typedef struct {
  int y;
  int x0;
  int x1;
  unsigned tag;  // a label or, in an object, the place of the run's first sample
} Span;

typedef struct {
  int first_run;
  int runs;
  int first_sample;
  int area;
  int x0;  // of the box
  int y0;
  int height;
} ObjectEntry;

typedef struct {
  unsigned weights[kLargestBlurRadius + 1];
} BlurWeights;

typedef struct {
  int shares[3][256];
} DensityShares;

typedef struct {
  float h[kMostWaveletTaps];
  float g[kMostWaveletTaps];
} WaveletTaps;

typedef struct {
  int x0;
  int y0;
  int x1;
  int y1;
} Box;

// A cpu::BandPiece.
typedef struct {
  Box measured;
  Box shrunk;
  Box counted;
  float threshold;
} Piece;

// In the pixels of the object's box.
typedef struct {
  long x;
  long y;
  long xx;
  long xy;
  long yy;
  long passages[4];
  long convex_area;
} ShapeSums;

// The powers are taken about the rounded mean. The higher ones come in halves: high * 2^32 + low.
typedef struct {
  long total;
  long squares;
  long cubes_high;
  long cubes_low;
  long fourths_high;
  long fourths_low;
  int min;
  int max;
  int middle_sum;  // twice the median
  int above;
  unsigned histogram[kHistogramBins];
} SampleSums;

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
}  // namespace slidemill::gpu
#endif
