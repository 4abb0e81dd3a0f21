// The one form of results: some objects of one set, as typed columns and runs.
#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "core/labels.h"
#include "objects/schema.h"

namespace slidemill {

inline constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

// Where an object lies in the analysis image. Of an imported label that is too large for a tile, only the box and the
// area are known, and it has no runs.
struct Shape {
  Point anchor;  // its first pixel in raster order
  Rect box;
  int64_t area = 0;
  size_t first_run = 0;
  size_t run_count = 0;
};

// Objects are in the order of their anchors. A value is exactly the number that objects.csv shows, so nothing depends
// on the file that it was read from.
struct Batch {
  // By the schema's field. A column that was not asked for is empty.
  std::vector<std::vector<double>> columns;
  // By row. They are blank if they were not asked for.
  std::vector<Shape> shapes;
  std::vector<Run> runs;

  size_t size() const { return shapes.size(); }
  // The runs are in raster order, and their labels mean nothing.
  std::span<const Run> RunsOf(size_t row) const {
    return std::span(runs).subspan(shapes[row].first_run, shapes[row].run_count);
  }

  std::vector<double> ValuesOf(size_t row) const;

  // Makes a shape of the runs from `first_run` on, of which there must be some.
  void AddShapeOfRuns(size_t first_run);
  // Leaves only the box of the last shape, and gives it this area.
  void ForgetLastRuns(int64_t area);
  // Appends `count` rows of a batch with the same columns.
  void Append(const Batch& other, size_t first_row, size_t count);
  // Leaves the rows for which `is_kept` is true.
  void Keep(const std::vector<bool>& is_kept);
  // Removes the rows, and keeps the memory.
  void Clear();
};

// Sources give batches of about this size, which the second-level cache holds.
inline constexpr size_t kRowsPerBatch = 2048;

// Gives the rows the ids that follow `last_id`.
void NumberRows(Batch& batch, int64_t last_id);

// Rounds each value as its field's type says.
void RoundValues(const Field& field, std::span<double> values);

// Whether the field can have these values. A reader asks this, since writers rely on it.
bool AreValid(const Field& field, std::span<const double> values);

// The parts of a batch that a reader needs.
struct Selection {
  static Selection All(const Schema& schema) { return {std::vector(schema.fields.size(), true), true}; }
  static Selection None(const Schema& schema) { return {std::vector(schema.fields.size(), false), false}; }

  std::vector<bool> columns;  // by field
  bool shapes = false;
};

// The objects of one slide, wherever they are kept.
class ObjectSource {
 public:
  // A visit may change the batch, which is of no use after it has returned.
  using Visit = std::function<void(Batch&)>;

  virtual ~ObjectSource() = default;

  virtual const Schema& schema() const = 0;
  // Gives the objects in order, in batches of a bounded size, none of which is empty. Throws SlideError.
  virtual void ForEachBatch(const Selection& selection, const Visit& visit) const = 0;

  // The values of the object in that place, from 0. Throws SlideError.
  virtual std::vector<double> ReadRow(int64_t row) const;

  // Gives all objects as one batch.
  Batch ReadAll(const Selection& selection) const;
};

// Objects that are in memory, with all their columns and shapes.
class ObjectsInMemory final : public ObjectSource {
 public:
  ObjectsInMemory(Schema schema, Batch batch) : schema_(std::move(schema)), batch_(std::move(batch)) {}

  const Schema& schema() const override { return schema_; }
  const Batch& batch() const { return batch_; }
  void ForEachBatch(const Selection& selection, const Visit& visit) const override;

 private:
  Schema schema_;
  Batch batch_;
};

}  // namespace slidemill
