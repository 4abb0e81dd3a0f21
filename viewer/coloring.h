// What colour the viewer gives an object, and the legend that explains it.
#pragma once

#include "core/json.h"
#include "objects/classifier.h"
#include "viewer/shown_objects.h"

namespace slidemill {

// The share goes from 0 to 1.
Color ColorOnRamp(double share);

class Coloring {
 public:
  // Without a column, all objects are alike. With a cut-off, they are negative or positive. Throws UsageError and
  // SlideError.
  Coloring(ShownObjects& objects, const std::string& column, std::optional<double> cut_off);
  // By the classes that the model gives.
  Coloring(ShownObjects& objects, std::shared_ptr<const Classifier> model);

  bool is_plain() const { return field_ == nullptr && !model_; }
  // From afar, one object in so many tells the colour.
  int SamplingStep() const { return features_ ? 1 + static_cast<int>(features_->size() / 100'000) : 1; }
  Color Of(size_t row) const;
  // The objects per level-0 pixel at the top of the ramp of densities.
  double TopDensity() const;
  Json Legend() const;

 private:
  const Scale& scale_;
  const Field* field_ = nullptr;
  std::shared_ptr<const ShownObjects::Column> column_;
  std::vector<ObjectClass> classes_;
  std::optional<float> cut_off_;
  std::shared_ptr<const Classifier> model_;
  std::shared_ptr<const FeatureTable> features_;
};

}  // namespace slidemill
