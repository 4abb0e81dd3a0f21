// The page on which the user checks the names of a microarray's cores.
#pragma once

#include <string>
#include <vector>

#include "core/image.h"
#include "core/units.h"

namespace slidemill {

struct MicroarrayPicture {
  struct Disc {
    Level0Position centre;
    double radius;
    std::string name;
    std::string patient;
    bool is_missing;
    std::vector<Level0Position> outline;
  };

  std::string id;
  std::string message;
  Size slide;
  std::string picture;  // as JpegDataUrl gives it
  std::vector<Disc> discs;
};

std::string DrawMicroarrayPage(const std::vector<MicroarrayPicture>& slides);

}  // namespace slidemill
