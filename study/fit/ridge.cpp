#include "study/fit/ridge.h"

#include <cmath>
#include <numeric>

#include "core/numbers.h"
#include "objects/feature_table.h"
#include "study/opencv.h"

namespace slidemill {
namespace {

// In examples. What the network has made of a cell is trusted most, and its neighbours least.
double PenaltyOn(const std::string& feature) {
  if (feature.starts_with(FeatureTable::kAround)) return 400;
  return feature.find('=') != std::string::npos ? 20 : 100;
}

}  // namespace

std::vector<std::vector<double>> FitRidge(const Classifier& model, std::span<const float> values,
                                          std::span<const int> classes) {
  constexpr double kLogitsPerUnit = 5;
  const size_t features = model.features.size();
  const auto examples = static_cast<double>(classes.size());
  std::vector<double> counts(model.classes.size());
  for (const int index : classes) ++counts[index];
  const auto present = static_cast<double>(std::ranges::count_if(counts, [](double count) { return count > 0; }));
  const auto weight_of = [&](size_t i) { return examples / present / counts[classes[i]]; };

  std::vector<double> means(features);
  for (size_t i = 0; i < values.size(); ++i) means[i % features] += weight_of(i / features) * values[i] / examples;
  const auto centred = [&](size_t i, size_t feature) { return values[i * features + feature] - means[feature]; };
  std::vector<double> products(features * features);
  std::vector<std::vector<double>> of_classes(counts.size(), std::vector<double>(features));
  for (size_t i = 0; i < classes.size(); ++i) {
    for (size_t a = 0; a < features; ++a) {
      of_classes[classes[i]][a] += weight_of(i) * centred(i, a);
      for (size_t b = 0; b < features; ++b) products[a * features + b] += weight_of(i) * centred(i, a) * centred(i, b);
    }
  }
  for (size_t a = 0; a < features; ++a) {
    double& square = products[a * features + a];
    square = square > 1e-12 ? square * (1 + PenaltyOn(model.features[a]) / examples) : 1;
  }

  std::vector<std::vector<double>> weights;
  for (size_t index = 0; index < counts.size(); ++index) {
    std::vector<double>& own = weights.emplace_back(OpenCv().solve(products, of_classes[index]));
    for (double& weight : own) weight = RoundToSignificant(kLogitsPerUnit * weight);
    own.push_back(
        RoundToSignificant(counts[index] > 0 ? -std::inner_product(own.begin(), own.end(), means.begin(), 0.0) : -1e9));
  }
  return weights;
}

}  // namespace slidemill
