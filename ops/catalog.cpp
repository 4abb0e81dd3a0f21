#include "ops/catalog.h"

#include <array>

namespace slidemill {

extern const Operation kGrayscale, kChannel, kChannelRatio, kColorDeconvolution, kOpticalDensity, kStainNormalize,
    kInvert, kSubtract, kMix, kRescale, kRescaleBy, kThreshold, kAnd, kOr, kXor, kGaussian, kUnsharpMask,
    kWaveletDenoise, kWaveletCompress, kWaveletDetail, kNetwork, kErode, kDilate, kOpen, kClose, kReconstruct,
    kFillHoles, kLabel, kAreaThreshold, kDistanceTransform, kHMaxima, kWatershed, kShapeFeatures, kPixelStats,
    kGradientStats, kEdgeStats, kTextureFeatures, kWaveletEnergy, kRing, kClassify, kCellType;

std::span<const Operation* const> AllOperations() {
  static constexpr std::array kAll{
      &kGrayscale,
      &kChannel,
      &kChannelRatio,
      &kColorDeconvolution,
      &kOpticalDensity,
      &kStainNormalize,
      &kInvert,
      &kSubtract,
      &kMix,
      &kRescale,
      &kRescaleBy,
      &kThreshold,
      &kAnd,
      &kOr,
      &kXor,
      &kGaussian,
      &kUnsharpMask,
      &kWaveletDenoise,
      &kWaveletCompress,
      &kWaveletDetail,
      &kNetwork,
      &kErode,
      &kDilate,
      &kOpen,
      &kClose,
      &kReconstruct,
      &kFillHoles,
      &kLabel,
      &kAreaThreshold,
      &kDistanceTransform,
      &kHMaxima,
      &kWatershed,
      &kShapeFeatures,
      &kPixelStats,
      &kGradientStats,
      &kEdgeStats,
      &kTextureFeatures,
      &kWaveletEnergy,
      &kRing,
      &kClassify,
      &kCellType,
  };
  return kAll;
}

std::vector<std::string> OperationNames() {
  std::vector<std::string> names;
  for (const Operation* operation : AllOperations()) names.push_back(operation->name);
  return names;
}

const Operation* FindOperation(std::string_view name) {
  for (const Operation* operation : AllOperations()) {
    if (operation->name == name) return operation;
  }
  return nullptr;
}

}  // namespace slidemill
