#include "objects/feature_table.h"

#include <cmath>

#include "core/error.h"

namespace slidemill {

std::vector<FeatureTable::Term> FeatureTable::TermsOf(const std::vector<std::string>& features, const Schema& schema) {
  std::vector<Term> terms;
  for (std::string_view name : features) {
    Term& term = terms.emplace_back(Term{.is_around = name.starts_with(kAround) && !schema.Find(name)});
    if (name == kSpacing) continue;
    if (term.is_around) name.remove_prefix(kAround.size());
    const size_t equals = schema.Find(name) ? std::string_view::npos : name.find('=');
    term.field = schema.Require(name.substr(0, equals));
    const Field& field = schema.fields[*term.field];
    if (field.HasNames() != (equals != std::string_view::npos))
      throw UsageError("the model needs {} in {}", field.HasNames() ? "numbers" : "classes", field.name);
    if (!field.HasNames()) continue;
    term.class_index =
        std::ranges::find(field.classes, name.substr(equals + 1), &ObjectClass::name) - field.classes.begin();
    if (!term.is_around) term.probability = schema.Find(field.name + "_probability");
    term.other_classes = std::max(static_cast<double>(field.classes.size()) - 1, 1.0);
  }
  return terms;
}

float FeatureTable::Term::At(const Batch& batch, size_t row) const {
  const double value = batch.columns[field.value_or(Schema::kX)][row];
  if (!class_index) return static_cast<float>(value);
  const double chance = probability ? std::fmin(batch.columns[*probability][row], 1) : 1;
  return static_cast<float>(value == *class_index ? chance : (1 - chance) / other_classes);
}

std::vector<size_t> FeatureTable::FieldsOf(const std::vector<std::string>& features, const Schema& schema) {
  std::vector<size_t> fields{Schema::kX, Schema::kY};
  for (const Term& term : TermsOf(features, schema)) {
    if (term.field) fields.push_back(*term.field);
    if (term.probability) fields.push_back(*term.probability);
  }
  return fields;
}

FeatureTable::FeatureTable(const std::vector<std::string>& features, const ObjectSource& objects,
                           const std::vector<size_t>* rows)
    : terms_(TermsOf(features, objects.schema())), unit_(objects.schema().scale.level0_mpp.value_or(1)) {
  if (rows != nullptr) rows_ = *rows;
  Selection selection = Selection::None(objects.schema());
  for (const size_t field : FieldsOf(features, objects.schema())) selection.columns[field] = true;
  std::vector<Location> centroids;
  objects.ForEachBatch(selection, [&](const Batch& batch) { Add(batch, centroids); });
  if (rows == nullptr || std::ranges::any_of(terms_, &Term::is_around)) centroids_ = SpatialIndex(std::move(centroids));
}

FeatureTable::FeatureTable(const std::vector<std::string>& features, const Schema& schema, const Batch& objects)
    : terms_(TermsOf(features, schema)), unit_(schema.scale.level0_mpp.value_or(1)) {
  std::vector<Location> centroids;
  Add(objects, centroids);
  if (std::ranges::any_of(terms_, &Term::is_around)) centroids_ = SpatialIndex(std::move(centroids));
}

void FeatureTable::Add(const Batch& batch, std::vector<Location>& centroids) {
  for (size_t row = 0; row < batch.size(); ++row) {
    const bool is_served = !rows_ || (size_ < rows_->size() && (*rows_)[size_] == centroids.size());
    size_ += is_served ? 1 : 0;
    centroids.push_back({batch.columns[Schema::kX][row], batch.columns[Schema::kY][row]});
    for (Term& term : terms_) {
      if (term.field && (is_served || term.is_around)) term.values.push_back(term.At(batch, row));
    }
  }
}

bool FeatureTable::Read(size_t position, std::span<float> values) const {
  constexpr size_t kNeighbourhood = 10;
  thread_local std::vector<SpatialIndex::Match> around;
  around.clear();
  for (size_t i = 0; i < terms_.size(); ++i) {
    const Term& term = terms_[i];
    if (!term.is_around) {
      values[i] = term.values[position];
      continue;
    }
    if (around.empty())
      centroids_.FindNearest(centroids_.points()[rows_ ? (*rows_)[position] : position], kNeighbourhood, around);
    double sum = 0;
    for (const auto& [row, squared] : around) sum += term.field ? term.values[row] : unit_ * std::sqrt(squared);
    values[i] = static_cast<float>(
        sum / static_cast<double>(term.field ? around.size() : std::max<size_t>(around.size() - 1, 1)));
  }
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

}  // namespace slidemill
