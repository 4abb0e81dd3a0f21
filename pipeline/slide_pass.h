// The steps that see all of a slide's objects, and no pixels.
#pragma once

#include "objects/batch.h"
#include "pipeline/plan.h"

namespace slidemill {

// What the pass finds beside columns. It is that of the steps' results, brought together.
struct SlideFindings {
  Named<StepFigures> figures;  // by step
  std::map<std::string, std::vector<double>> areas;
  std::vector<StepFile> files;
  std::vector<std::string> warnings;
};

class SlidePass {
 public:
  struct Inputs {
    Schema schema;                        // of the objects as the pass gets them
    size_t carried_fields = 0;            // So many of those are from an earlier run, and a step may make them anew.
    const SlideLayout* layout = nullptr;  // The layout must outlive the pass.
    bool assigns_regions = false;         // The layout's regions are yet to be given to the objects.
    bool is_dry_run = false;
    std::optional<SetLink> until;  // With this, the pass ends early and reports what the link names.
    // The two functions serve the steps that look at another set.
    std::function<Schema(const SetLink&)> schema_of;
    std::function<Batch(const SetLink&, bool with_shapes)> objects_of;

    std::function<Rgb()> thumbnail;  // With this, the steps make their files.
  };

  struct Outcome {
    std::vector<bool> is_reported;  // by row
    SlideFindings findings;
  };

  // Throws UsageError if a step names a column that the objects lack, or makes one that they have.
  SlidePass(const Plan& plan, Inputs inputs);

  bool HasWork() const { return !steps_.empty() || inputs_.assigns_regions; }
  // Whether it may leave objects out.
  bool CanDropRows() const;
  // The schema of the objects after it.
  const Schema& schema() const { return schema_; }
  // The fields that it makes, in order, and its steps' columns as they are declared.
  const std::vector<size_t>& made() const { return made_; }
  const std::vector<Column>& columns() const { return columns_; }

  // What Run needs of the objects as it gets them.
  const Selection& reads() const { return reads_; }
  // Gives all of a slide's objects the pass's columns. It removes no row.
  Outcome Run(Batch& objects) const;
  // The same for objects that have all their columns and shapes. Only those that are reported stay.
  SlideFindings RunAndKeep(Batch& objects) const;

 private:
  struct Step {
    Plan::Step declared;
    Schema schema;  // as it finds it
    std::optional<Schema> other_schema;
    std::vector<size_t> reads;
    std::vector<std::pair<size_t, Column::Dimension>> makes;
  };

  void AddRegionFields();
  void AddStep(const Plan::Step& declared);
  Signature SignatureOf(const Step& step) const;
  std::vector<bool> AssignRegions(Batch& objects) const;
  void Store(const Step& step, SlideResult& result, const std::vector<bool>& is_input, Batch& objects) const;

  Inputs inputs_;
  int reported_subset_;
  std::vector<Step> steps_;
  Schema schema_;
  std::vector<size_t> made_;
  std::vector<Column> columns_;
  Selection reads_;
  std::vector<std::vector<double>> values_of_regions_;  // for the two fields of regions, by region
};

// Checks the pass before any slide, for objects with this schema. Throws UsageError.
void DryRunSlidePass(const Plan& plan, Schema schema, size_t carried_fields);

}  // namespace slidemill
