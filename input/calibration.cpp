#include "input/calibration.h"

#include <fmt/core.h>

#include <cmath>

namespace slidemill {
namespace {

constexpr double kSquareTolerance = 0.02;
constexpr double kOverrideTolerance = 0.05;

Calibration FromFile(const SlideInfo& info) {
  constexpr const char* kRemedy = "give the microns per pixel with --mpp, or in the manifest's mpp column";
  if (!info.scale) return {.lack = fmt::format("the file records no scale; {}", kRemedy)};
  const auto& [mpp_x, mpp_y, source, doubt] = *info.scale;
  if (!IsBelievable(*info.scale)) {
    return {.lack = fmt::format("the file's scale of {:.4g} um per pixel ({}) is not believable; {}", mpp_x, source,
                                kRemedy)};
  }
  if (std::abs(mpp_y / mpp_x - 1) > kSquareTolerance) {
    return {
        .warning =
            fmt::format("the file's pixels are not square ({:.4g} x {:.4g} um), so shapes are distorted", mpp_x, mpp_y),
        .lack = fmt::format(
            "the pixels are not square ({:.4g} x {:.4g} um, {}); resample the image, or take them as square with --mpp",
            mpp_x, mpp_y, source)};
  }
  const double mpp = mpp_x == mpp_y ? mpp_x : std::sqrt(mpp_x * mpp_y);  // which keeps areas true
  return {.mpp = mpp, .source = source, .warning = doubt};
}

}  // namespace

// Office software writes 72 dpi, which is 353 um.
bool IsBelievable(const RecordedScale& scale) {
  constexpr double kFinestMpp = 0.05;
  constexpr double kCoarsestMpp = 20;
  return std::min(scale.mpp_x, scale.mpp_y) >= kFinestMpp && std::max(scale.mpp_x, scale.mpp_y) <= kCoarsestMpp;
}

Calibration Calibrate(const SlideInfo& info, std::optional<double> given) {
  Calibration recorded = FromFile(info);
  if (!given) return recorded;
  if (recorded.mpp && !info.scale->doubt.empty()) return {.mpp = given, .source = "given"};
  if (recorded.mpp && std::abs(*given / *recorded.mpp - 1) > kOverrideTolerance) {
    recorded.warning = fmt::format("the given scale (mpp) of {:.4g} um per pixel overrides the file's {:.4g} ({})",
                                   *given, *recorded.mpp, recorded.source);
  }
  return {.mpp = given, .source = "given", .warning = recorded.warning};
}

}  // namespace slidemill
