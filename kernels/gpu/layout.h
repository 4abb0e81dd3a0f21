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

  // A group of the network's makes this many pixels and channels, and each of its warps some of the rows.
  kConvolvedColumns = 16,
  kConvolvedRows = 32,
  kConvolvedChannels = 32,
  kChannelsPerCell = 16,

  kHuffmanFastBits = 10,
  kJpegRowsPerItem = 8,
  kScansPerGroup = 8,  // few, since the work-items of a warp all wait when one misses the cache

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

// A run on its way to the host, which knows its row.
typedef struct {
  unsigned short x0;
  unsigned short x1;
  unsigned tag;
} RowSpan;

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

// Sixteen channels of one pixel of a layer, or their weights, four to a word.
typedef struct __attribute__((aligned(16))) {
  unsigned words[4];
} Cell;

// What turns a channel's sum into a byte.
typedef struct {
  int bias;
  int shift;
} Activation;

// The size of a layer, and how many planes of cells it has.
typedef struct {
  int width;
  int height;
  int planes;
} LayerShape;

typedef struct {
  unsigned short fast[1 << kHuffmanFastBits];  // by the next bits: 256 * the code's length + its symbol, or 0
  int limits[17];                              // by length: the next 16 bits are below this if the code is no longer
  int offsets[17];                             // by length: from a code to its place among the symbols
  unsigned char symbols[256];
} HuffmanTable;

// The coded data of one JPEG tile, among the bytes of all. An empty tile has none.
typedef struct {
  int begin;
  int end;
} Scan;

// What the JPEG tiles of one read have in common. The tiles lie in `columns` x `rows`.
typedef struct {
  int tile_width;
  int tile_height;
  int columns;
  int rows;
  int across;  // the blocks of the first component in a minimum coded unit, where the others have one
  int down;
} JpegShape;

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
  int passages[4];
  long convex_area;
} ShapeSums;

// A cpu::SampleCounts. The powers are taken about the rounded mean. The higher ones come in halves: high * 2^32 + low.
typedef struct {
  long total;
  long squares;
  long cubes_high;
  long fourths_high;
  unsigned long information;  // the bits of a double
  unsigned long collisions;
  unsigned cubes_low;
  unsigned fourths_low;
  unsigned short min;
  unsigned short max;
  int middle_sum;  // twice the median
  int above;
} SampleSums;

#if !defined(__OPENCL_VERSION__) && !defined(__CUDACC__)
}  // namespace slidemill::gpu
#endif
