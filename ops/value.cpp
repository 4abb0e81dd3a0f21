#include "ops/value.h"

#include "core/text.h"

namespace slidemill {

std::string Describe(Kind kinds) {
  std::vector<std::string> names;
  if (Includes(kinds, Kind::kRgb)) names.emplace_back("a colour image");
  if (Includes(kinds, Kind::kGray)) {
    names.emplace_back(Includes(kinds, Kind::kGray16) ? "a grey image" : "an 8-bit grey image");
  }
  if (Includes(kinds, Kind::kMask)) names.emplace_back("a mask");
  if (Includes(kinds, Kind::kLabels | Kind::kObjects)) names.emplace_back("labels");
  if (Includes(kinds, Kind::kFeatures)) names.emplace_back("features");
  return Join(names, " or ");
}

std::string Describe(const Type& type) {
  if (type.kind != Kind::kGray16) return Describe(type.kind);
  return type.encoding.meaning == Meaning::kDistance ? "a distance map" : "a stain density";
}

double BytesPerPixel(Kind kind) {
  switch (kind) {
    case Kind::kRgb:
      return 3;
    case Kind::kGray16:
      return 2;
    case Kind::kGray8:
      return 1;
    case Kind::kMask:
      return 1.0 / 8;
    default:
      return 0.5;
  }
}

}  // namespace slidemill
