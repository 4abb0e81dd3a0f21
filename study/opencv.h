// Loads the module that stands for OpenCV.
#pragma once

#include "core/module.h"
#include "study/opencv/module.h"

namespace slidemill {

// Throws UsageError.
inline const OpenCvModule& OpenCv() {
  static const void* const kModule =
      FindInModule("libslidemill_opencv.so", "kSlidemillOpenCv", "this command needs OpenCV");
  return *static_cast<const OpenCvModule*>(kModule);
}

}  // namespace slidemill
