#include "pipeline/slide_pass.h"

#include "core/error.h"
#include "pipeline/table.h"

namespace slidemill {

SlidePass::SlidePass(const Plan& plan, Schema of_tiles)
    : steps_(plan.slide_steps), schema_(std::move(of_tiles)), reads_(Selection::None(schema_)) {
  reads_.columns[Schema::kX] = reads_.columns[Schema::kY] = true;
  for (const Plan::Step& step : steps_) {
    try {
      AddColumnsOf(step);
    } catch (const UsageError& error) {
      throw UsageError("{}: {}: {}", step.place, step.operation->name, error.what());
    }
  }
}

void SlidePass::AddColumnsOf(const Plan::Step& step) {
  Signature signature = step.signature;
  signature.schema = &schema_;
  for (const Parameter& parameter : step.operation->parameters) {
    if (parameter.form != Parameter::Form::kColumn || !signature.args.Has(parameter.name)) continue;
    const size_t field = schema_.Require(signature.args.Word(parameter.name));
    if (field < reads_.columns.size()) reads_.columns[field] = true;
  }
  for (Column& column : step.operation->columns(signature)) {
    Field field = FieldOf(column, schema_.scale);
    if (schema_.Find(field.name)) {
      throw UsageError("an earlier step already makes the column \"{}\"; remove one of the two", field.name);
    }
    schema_.fields.push_back(std::move(field));
    columns_.push_back(std::move(column));
  }
}

void SlidePass::Run(Batch& objects) const {
  if (steps_.empty()) return;
  std::vector<Location> centroids(objects.size());
  for (size_t row = 0; row < objects.size(); ++row) {
    centroids[row] = {objects.columns[Schema::kX][row], objects.columns[Schema::kY][row]};
  }
  const SpatialIndex index(std::move(centroids));
  objects.columns.resize(first_field());
  for (const Plan::Step& step : steps_) {
    SlideCall call{step.signature, objects, index};
    call.schema = &schema_;
    for (std::vector<double>& values : step.operation->on_slide(call)) {
      const size_t field = objects.columns.size();
      const double factor = UnitFactor(columns_[field - first_field()].dimension, schema_.scale);
      for (double& value : values) value *= factor;
      RoundValues(schema_.fields[field], values);
      objects.columns.push_back(std::move(values));
    }
  }
}

}  // namespace slidemill
