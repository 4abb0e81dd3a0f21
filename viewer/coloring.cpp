#include "viewer/coloring.h"

#include <cmath>

#include "core/error.h"
#include "objects/classes.h"
#include "report/drawing.h"

namespace slidemill {
namespace {

constexpr std::array<Color, 4> kRamp{{{45, 70, 160}, {30, 160, 150}, {130, 210, 70}, {255, 235, 40}}};
constexpr Color kColorOfUndefined{128, 128, 128};
constexpr double kTopPerSquareMillimetre = 12000;

}  // namespace

Color ColorOnRamp(double share) {
  const double place = std::clamp(share, 0.0, 1.0) * (kRamp.size() - 1);
  const size_t below = std::min(static_cast<size_t>(place), kRamp.size() - 2);
  return Blend(kRamp[below], kRamp[below + 1], place - static_cast<double>(below));
}

Coloring::Coloring(ShownObjects& objects, const std::string& column) : scale_(objects.schema().scale) {
  if (column.empty()) return;
  const size_t field = objects.schema().Require(column);
  field_ = &objects.schema().fields[field];
  column_ = objects.ColumnOf(field);
  classes_ = field_->classes;
  if (field_->type != Field::Type::kText) return;
  std::vector<std::string> names;
  for (const ObjectClass& one : classes_) names.push_back(one.name);
  classes_ = WithColors(names);
}

Color Coloring::Of(size_t row) const {
  if (is_plain()) return kOutlineColor;
  const float value = column_->values[row];
  if (std::isnan(value)) return kColorOfUndefined;
  if (field_->HasNames()) return classes_[static_cast<size_t>(value)].color;
  return ColorOnRamp(column_->high > column_->low ? (value - column_->low) / (column_->high - column_->low) : 0.5);
}

// A slide without a scale is taken to have the usual one.
double Coloring::TopDensity() const {
  return kTopPerSquareMillimetre * std::pow(scale_.level0_mpp.value_or(0.5) / 1000, 2);
}

Json Coloring::Legend() const {
  if (is_plain()) {
    const std::string top = scale_.level0_mpp ? fmt::format("{} per mm\u00b2", kTopPerSquareMillimetre) : "dense";
    return {{"ramp", kRamp}, {"low", "0"}, {"high", top}};
  }
  if (!field_->HasNames())
    return {
        {"ramp", kRamp}, {"low", fmt::format("{:.3g}", column_->low)}, {"high", fmt::format("{:.3g}", column_->high)}};
  std::vector<int64_t> counts(classes_.size());
  for (const float value : column_->values) {
    if (!std::isnan(value)) ++counts[static_cast<size_t>(value)];
  }
  Json classes = Json::array();
  for (const auto& [name, color] : classes_)
    classes.push_back({{"name", name}, {"color", color}, {"objects", counts[classes.size()]}});
  return {{"classes", classes}};
}

}  // namespace slidemill
