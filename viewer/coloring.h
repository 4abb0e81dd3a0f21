// What colour the viewer gives an object, and the legend that explains it.
#pragma once

#include "core/json.h"
#include "viewer/shown_objects.h"

namespace slidemill {

// The share goes from 0 to 1.
Color ColorOnRamp(double share);

class Coloring {
 public:
  // Without a column, all objects are alike. Throws UsageError and SlideError.
  Coloring(ShownObjects& objects, const std::string& column);

  bool is_plain() const { return field_ == nullptr; }
  Color Of(size_t row) const;
  // The objects per level-0 pixel at the top of the ramp of densities.
  double TopDensity() const;
  Json Legend() const;

 private:
  const Scale& scale_;
  const Field* field_ = nullptr;
  std::shared_ptr<const ShownObjects::Column> column_;
  std::vector<ObjectClass> classes_;
};

}  // namespace slidemill
