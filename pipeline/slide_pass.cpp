#include "pipeline/slide_pass.h"

#include "core/error.h"
#include "ops/catalog.h"
#include "pipeline/table.h"

namespace slidemill {
namespace {

// The part has the centroids and those columns, for those rows.
Batch PartOf(const Batch& objects, std::vector<size_t> fields, const std::vector<bool>& is_wanted) {
  fields.insert(fields.end(), {Schema::kX, Schema::kY});
  Batch part{.columns = std::vector<std::vector<double>>(objects.columns.size()),
             .shapes = std::vector<Shape>(objects.size())};
  for (const size_t field : fields) part.columns[field] = objects.columns[field];
  part.Keep(is_wanted);
  return part;
}

SpatialIndex IndexCentroids(const Batch& objects) {
  std::vector<Location> centroids(objects.size());
  for (size_t row = 0; row < objects.size(); ++row)
    centroids[row] = {objects.columns[Schema::kX][row], objects.columns[Schema::kY][row]};
  return SpatialIndex(std::move(centroids));
}

// From one item for each row of a subset to one for each row of all.
template <class T>
std::vector<T> ToAllRows(std::vector<T> items, const std::vector<bool>& is_in_subset, T elsewhere) {
  if (items.size() == is_in_subset.size()) return items;
  std::vector<T> all(is_in_subset.size(), elsewhere);
  for (size_t row = 0, next = 0; row < all.size(); ++row) {
    if (is_in_subset[row]) all[row] = items[next++];
  }
  return all;
}

void Collect(const std::string& step, SlideResult result, SlideFindings& findings) {
  if (!result.figures.empty()) findings.figures.emplace_back(step, std::move(result.figures));
  findings.areas.merge(result.areas);
  std::ranges::move(result.files, std::back_inserter(findings.files));
  if (!result.warning.empty() && std::ranges::count(findings.warnings, result.warning) == 0)
    findings.warnings.push_back(result.warning);
}

}  // namespace

SlidePass::SlidePass(const Plan& plan, Inputs inputs)
    : inputs_(std::move(inputs)),
      reported_subset_(inputs_.until ? inputs_.until->subset : plan.reported_subset),
      schema_(inputs_.schema),
      reads_(Selection::None(schema_)) {
  static const SlideLayout kBlank;
  if (inputs_.layout == nullptr) inputs_.layout = &kBlank;
  reads_.columns[Schema::kX] = reads_.columns[Schema::kY] = true;
  if (inputs_.assigns_regions) AddRegionFields();
  for (const Plan::Step& step :
       std::span(plan.slide_steps).first(inputs_.until ? inputs_.until->steps : plan.slide_steps.size())) {
    try {
      AddStep(step);
    } catch (const UsageError& error) {
      throw UsageError("{}: {}: {}", step.place, step.operation->name, error.what());
    }
  }
}

bool SlidePass::CanDropRows() const {
  return reported_subset_ != kNoStep || (inputs_.assigns_regions && inputs_.layout->drawings.back().confines);
}

void SlidePass::AddRegionFields() {
  for (const auto& [name, text_of] :
       {std::pair(kRegionField, &Region::name), std::pair(kRegionClassField, &Region::class_name)}) {
    std::vector<std::string_view> texts;
    for (const Region& region : inputs_.layout->regions()) {
      if (!region.is_ignored) texts.emplace_back(region.*text_of);
    }
    made_.push_back(schema_.Put(FieldOfTexts(name, texts, values_of_regions_.emplace_back())));
  }
}

Signature SlidePass::SignatureOf(const Step& step) const {
  Signature signature = step.declared.signature;
  signature.schema = &step.schema;
  if (step.other_schema) signature.other_schema = &*step.other_schema;
  signature.layout = inputs_.layout;
  signature.is_dry_run = inputs_.is_dry_run;
  return signature;
}

void SlidePass::AddStep(const Plan::Step& declared) {
  Step& step = steps_.emplace_back(Step{declared, schema_});
  const Operation& operation = *declared.operation;
  if (declared.other && !inputs_.schema_of) throw UsageError("it needs several sets of objects, which only a job has");
  if (declared.other) step.other_schema = inputs_.schema_of(*declared.other);
  if (operation.reads) step.reads = operation.reads(SignatureOf(step));
  for (const size_t field : step.reads) {
    if (std::ranges::count(made_, field) == 0) reads_.columns[field] = true;
  }
  if (!operation.columns) return;
  for (Column& column : operation.columns(SignatureOf(step))) {
    Field field = FieldOf(column, schema_.scale);
    const std::optional<size_t> old = schema_.Find(field.name);
    if (old && (*old <= Schema::kY || *old >= inputs_.carried_fields || std::ranges::count(made_, *old) > 0)) {
      throw UsageError(
          "the objects already have the column \"{}\"; remove the earlier step, or name this one otherwise",
          field.name);
    }
    if (field.type == Field::Type::kClass) schema_.shown_class = field.name;
    made_.push_back(schema_.Put(std::move(field)));
    step.makes.emplace_back(made_.back(), column.dimension);
    columns_.push_back(std::move(column));
  }
}

// Returns which objects stay.
std::vector<bool> SlidePass::AssignRegions(Batch& objects) const {
  std::vector<bool> stays(objects.size(), true);
  if (!inputs_.assigns_regions) return stays;
  const SlideLayout::Drawing& drawing = inputs_.layout->drawings.back();
  const RegionMap map(drawing.regions, schema_.scale.level0);
  for (const size_t i : {0, 1}) objects.columns[made_[i]].assign(objects.size(), kUndefined);
  for (size_t row = 0; row < objects.size(); ++row) {
    const std::optional<int> region =
        map.RegionAt({objects.columns[Schema::kX][row], objects.columns[Schema::kY][row]});
    stays[row] = region || !drawing.confines;
    if (!region) continue;
    for (const size_t i : {0, 1}) objects.columns[made_[i]][row] = values_of_regions_[i][*region];
  }
  return stays;
}

void SlidePass::Store(const Step& step, SlideResult& result, const std::vector<bool>& is_input, Batch& objects) const {
  for (size_t i = 0; i < step.makes.size(); ++i) {
    const auto [field, dimension] = step.makes[i];
    std::vector<double>& values = result.columns.at(i);
    const double factor = UnitFactor(dimension, schema_.scale);
    for (double& value : values) value *= factor;
    RoundValues(schema_.fields[field], values);
    objects.columns[field] = ToAllRows(std::move(values), is_input, kUndefined);
  }
}

SlidePass::Outcome SlidePass::Run(Batch& objects) const {
  objects.columns.resize(schema_.fields.size());
  std::map<int, std::vector<bool>> subsets{{kNoStep, AssignRegions(objects)}};
  Outcome outcome;
  for (int i = 0; i < std::ssize(steps_); ++i) {
    const Step& step = steps_[i];
    const std::vector<bool>& is_input = subsets.at(step.declared.subset);
    std::optional<Batch> part;
    if (std::ranges::count(is_input, false) > 0) part = PartOf(objects, step.reads, is_input);
    const Batch& input = part ? *part : objects;
    std::optional<SpatialIndex> index;
    const auto centroids = [&]() -> const SpatialIndex& {
      return index ? *index : index.emplace(IndexCentroids(input));
    };
    const Operation& operation = *step.declared.operation;
    const Batch others =
        step.declared.other ? inputs_.objects_of(*step.declared.other, &operation != &kCountChildren) : Batch();
    SlideResult result = operation.on_slide({SignatureOf(step), input, centroids, inputs_.thumbnail, &others});
    Store(step, result, is_input, objects);
    if (step.declared.type.kind == Kind::kLabels) subsets[i] = ToAllRows(std::move(result.kept), is_input, false);
    Collect(step.declared.name, std::move(result), outcome.findings);
  }
  outcome.is_reported = std::move(subsets.at(reported_subset_));
  return outcome;
}

SlideFindings SlidePass::RunAndKeep(Batch& objects) const {
  Outcome outcome = Run(objects);
  objects.Keep(outcome.is_reported);
  return std::move(outcome.findings);
}

void DryRunSlidePass(const Plan& plan, Schema schema, size_t carried_fields) {
  const SlidePass pass(plan, {.schema = std::move(schema), .carried_fields = carried_fields, .is_dry_run = true});
}

}  // namespace slidemill
