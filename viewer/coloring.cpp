#include "viewer/coloring.h"

#include <cmath>

#include "core/error.h"
#include "objects/classes.h"
#include "report/drawing.h"

namespace slidemill {
namespace {

constexpr std::array<Color, 4> kRamp{{{45, 70, 160}, {30, 160, 150}, {130, 210, 70}, {255, 235, 40}}};
constexpr int kHistogramBins = 60;
constexpr Color kColorOfUndefined{128, 128, 128};
constexpr double kTopPerSquareMillimetre = 12000;

}  // namespace

Color ColorOnRamp(double share) {
  const double place = std::clamp(share, 0.0, 1.0) * (kRamp.size() - 1);
  const size_t below = std::min(static_cast<size_t>(place), kRamp.size() - 2);
  return Blend(kRamp[below], kRamp[below + 1], place - static_cast<double>(below));
}

Coloring::Coloring(ShownObjects& objects, std::shared_ptr<const Classifier> model)
    : scale_(objects.schema().scale),
      classes_(model->classes),
      model_(std::move(model)),
      features_(objects.Features(model_->features)) {}

Coloring::Coloring(ShownObjects& objects, const std::string& column, std::optional<double> cut_off)
    : scale_(objects.schema().scale) {
  if (column.empty()) return;
  const size_t field = objects.schema().Require(column);
  field_ = &objects.schema().fields[field];
  column_ = objects.ColumnOf(field);
  classes_ = field_->classes;
  if (cut_off && !field_->HasNames()) {
    cut_off_ = *cut_off;
    classes_ = WithColors({"negative", "positive"});
  }
  if (field_->type != Field::Type::kText) return;
  std::vector<std::string> names;
  for (const ObjectClass& one : classes_) names.push_back(one.name);
  classes_ = WithColors(names);
}

Color Coloring::Of(size_t row) const {
  if (is_plain()) return kOutlineColor;
  if (model_) {
    thread_local std::vector<float> values;
    values.resize(model_->features.size());
    return features_->Read(row, values) ? classes_[model_->Classify(values).index].color : kColorOfUndefined;
  }
  const float value = column_->values[row];
  if (std::isnan(value)) return kColorOfUndefined;
  if (cut_off_) return classes_[value >= *cut_off_ ? 1 : 0].color;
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
  Json legend;
  std::vector<int64_t> counts(classes_.size());
  if (column_ && !field_->HasNames()) {
    std::vector<int64_t> bins(kHistogramBins);
    for (const float value : column_->values) {
      if (!(value >= column_->low && value <= column_->high)) continue;
      ++bins[static_cast<size_t>((kHistogramBins - 0.01) * (value - column_->low) /
                                 std::max(column_->high - column_->low, 1e-30F))];
    }
    legend = {{"ramp", kRamp},
              {"low", fmt::format("{:.3g}", column_->low)},
              {"high", fmt::format("{:.3g}", column_->high)},
              {"histogram", bins}};
  }
  for (size_t row = 0; column_ && !counts.empty() && row < column_->values.size(); ++row) {
    const float value = column_->values[row];
    if (!std::isnan(value)) ++counts[cut_off_ ? static_cast<size_t>(value >= *cut_off_) : static_cast<size_t>(value)];
  }
  if (model_ || cut_off_ || field_->HasNames()) legend["classes"] = Json::array();
  for (size_t i = 0; i < classes_.size(); ++i)
    legend["classes"].push_back(
        {{"name", classes_[i].name}, {"color", classes_[i].color}, {"objects", column_ ? Json(counts[i]) : Json()}});
  return legend;
}

}  // namespace slidemill
