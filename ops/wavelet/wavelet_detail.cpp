#include "ops/wavelet/shrinkage.h"

namespace slidemill {
namespace {

Type CheckedLevels(const Signature& step) {
  if (step.args.Whole("finest") > step.args.Whole("levels"))
    throw UsageError("finest is larger than levels, which leaves no detail");
  return step.input_types[0];
}

void DropOtherLevels(const Arguments& args, Blocks& blocks) {
  for (int band = 0; band <= blocks.approximation(); ++band) {
    if (band / 3 + 1 >= args.Whole("finest") && band != blocks.approximation()) continue;
    for (cpu::BandPiece& piece : blocks.pieces[band]) piece.threshold = kDropAll;
  }
}

}  // namespace

extern const Operation kWaveletDetail = WaveletOperation(
    {.name = "wavelet_detail",
     .summary =
         "128 plus what the wavelet details of some levels add to each channel: the image without its background",
     .parameters = {Integer("finest", "The first level that is kept").Between(1, 10).Default("1")},
     .output = CheckedLevels},
    {.set_thresholds = DropOtherLevels, .measures_blocks = false, .offset = 128});

}  // namespace slidemill
