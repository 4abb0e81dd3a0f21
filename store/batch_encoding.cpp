#include "store/batch_encoding.h"

#include <cmath>

#include "core/bytes.h"

namespace slidemill {
namespace {

// A float has room for six significant digits, so rounding it again gives the same number.
bool FitsFloats(const Field& field, std::span<const double> values) {
  if (field.type == Field::Type::kCoordinate) return false;
  const double largest = field.type == Field::Type::kNumber ? 1e37 : 1 << 24;
  int misfits = 0;
  for (const double value : values) {
    const double size = std::abs(value);
    misfits += size > largest || (size > 0 && size < 1e-37) ? 1 : 0;
  }
  return misfits == 0;
}

template <class Stored>
void AppendAs(std::span<const double> values, std::string& bytes) {
  AppendBytes(bytes, uint8_t{sizeof(Stored)});
  const size_t start = bytes.size();
  bytes.resize(start + values.size() * sizeof(Stored));
  char* out = &bytes[start];
  for (const double value : values) out = std::ranges::copy(BytesOf(static_cast<Stored>(value)), out).out;
}

template <class Stored>
void ReadAs(std::string_view bytes, std::vector<double>& values) {
  values.resize(bytes.size() / sizeof(Stored));
  for (size_t i = 0; i < values.size(); ++i) {
    Stored value;
    std::memcpy(&value, &bytes[i * sizeof value], sizeof value);
    values[i] = value;
  }
}

std::string_view TakeFront(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) FailOnCorruptRecord();
  const std::string_view front = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return front;
}

// This bit of the count of runs says that they are too far apart to be packed, and stand there as they are.
constexpr uint32_t kHasPlainRuns = 1U << 31;

void AppendShape(const Batch& batch, size_t row, std::string& bytes) {
  const Shape& shape = batch.shapes[row];
  if (shape.run_count > 0 && shape.box.size().Longest() > INT16_MAX) {
    AppendBytes(bytes, shape.anchor, static_cast<uint32_t>(shape.run_count) | kHasPlainRuns);
    bytes.reserve(bytes.size() + shape.run_count * kBytesOfPlainRun);
    for (const Run& run : batch.RunsOf(row)) AppendPlainRun(run, bytes);
    return;
  }
  AppendBytes(bytes, shape.anchor, static_cast<uint32_t>(shape.run_count));
  if (shape.run_count == 0) return AppendBytes(bytes, shape.box, shape.area);
  const size_t start = bytes.size();
  bytes.resize(start + shape.run_count * sizeof(PackedRun));
  char* out = &bytes[start];
  for (const Run& run : batch.RunsOf(row)) {
    const PackedRun packed{static_cast<int16_t>(run.y - shape.anchor.y), static_cast<int16_t>(run.x0 - shape.anchor.x),
                           static_cast<int16_t>(run.length())};
    out = std::ranges::copy(BytesOf(packed), out).out;
  }
}

bool IsWithin(const Rect& box, Size image) { return !box.empty() && box.Intersection(Rect::Of(image)) == box; }

// The checksum comes only at the section's end, and until then the tracer of outlines relies on the runs' order.
template <class TakeRun>
void AddCheckedShape(std::string_view runs, Size image, Batch& batch, const TakeRun& take_run) {
  const size_t first_run = batch.runs.size();
  for (Run before{-1}; !runs.empty();) {
    const Run run = take_run(runs);
    if (run.x0 < 0 || run.x1 <= run.x0 || run.y >= image.height ||
        std::pair(run.y, run.x0) <= std::pair(before.y, before.x1))
      FailOnCorruptRecord();
    batch.runs.push_back(before = run);
  }
  if (batch.runs.size() == first_run) FailOnCorruptRecord();
  batch.AddShapeOfRuns(first_run);
  if (!IsWithin(batch.shapes.back().box, image)) FailOnCorruptRecord();
}

void TakeShape(std::string_view& bytes, Size image, bool is_wanted, Batch& batch) {
  Shape shape{.first_run = batch.runs.size()};
  uint32_t run_count = 0;
  TakeBytes(bytes, shape.anchor, run_count);
  const bool is_plain = run_count >= kHasPlainRuns;
  const std::string_view runs =
      TakeFront(bytes, run_count % kHasPlainRuns * (is_plain ? kBytesOfPlainRun : sizeof(PackedRun)));
  if (is_plain && is_wanted) return AddCheckedShape(runs, image, batch, TakePlainRun);
  if (run_count > 0 && is_wanted) return AddPackedShape(runs, shape.anchor, image, batch);
  if (run_count == 0) {
    TakeBytes(bytes, shape.box, shape.area);
    if (!IsWithin(shape.box, image)) FailOnCorruptRecord();
  }
  batch.shapes.push_back(shape);
}

}  // namespace

Run TakePlainRun(std::string_view& bytes) {
  Run run{};
  TakeBytes(bytes, run.y, run.x0, run.x1);
  return run;
}

void AppendPlainRun(const Run& run, std::string& bytes) { AppendBytes(bytes, run.y, run.x0, run.x1); }

void AddPackedShape(std::string_view runs, Point anchor, Size image, Batch& batch) {
  if (!Rect::Of(image).Contains(anchor)) FailOnCorruptRecord();
  AddCheckedShape(runs, image, batch, [anchor](std::string_view& bytes) {
    PackedRun packed{};
    TakeBytes(bytes, packed);
    return Run{anchor.y + packed.dy, anchor.x + packed.dx, anchor.x + packed.dx + packed.length};
  });
}

void AppendColumn(const Field& field, std::span<const double> values, std::string& bytes) {
  if (FitsFloats(field, values)) {
    AppendAs<float>(values, bytes);
  } else {
    AppendAs<double>(values, bytes);
  }
}

void TakeColumn(const Field& field, size_t rows, std::string_view& bytes, std::vector<double>* values) {
  uint8_t width = 0;
  TakeBytes(bytes, width);
  if ((width != sizeof(float) && width != sizeof(double)) || rows > bytes.size()) FailOnCorruptRecord();
  const std::string_view stored = TakeFront(bytes, rows * width);
  if (values == nullptr) return;
  if (width == sizeof(float)) {
    ReadAs<float>(stored, *values);
    if (field.type == Field::Type::kNumber) RoundValues(field, *values);
  } else {
    ReadAs<double>(stored, *values);
  }
  if (!AreValid(field, *values)) FailOnCorruptRecord();
}

std::string EncodeChunk(const Schema& schema, const Batch& batch, size_t first_row, size_t rows) {
  thread_local std::string body;  // so that each chunk is allocated once
  body.clear();
  for (size_t row = first_row; row < first_row + rows; ++row) AppendShape(batch, row, body);
  for (size_t field = Schema::kX; field < schema.fields.size(); ++field) {
    AppendColumn(schema.fields[field], std::span(batch.columns[field]).subspan(first_row, rows), body);
  }
  std::string chunk;
  AppendBytes(chunk, static_cast<uint32_t>(rows), static_cast<uint32_t>(body.size()));
  chunk += body;
  if (body.capacity() > (16 << 20)) std::string().swap(body);
  return chunk;
}

void TakeChunk(SectionReader& section, const Schema& schema, const Selection& selection, Batch& batch) {
  uint32_t rows = 0;
  uint32_t size = 0;
  std::string_view bytes = section.Take(sizeof rows + sizeof size);
  TakeBytes(bytes, rows, size);
  bytes = section.Take(size);

  batch.Clear();
  batch.columns.resize(schema.fields.size());
  const Size image = schema.scale.AnalysisSize();
  while (batch.size() < rows) TakeShape(bytes, image, selection.shapes, batch);
  for (size_t field = Schema::kX; field < schema.fields.size(); ++field) {
    TakeColumn(schema.fields[field], rows, bytes, selection.columns[field] ? &batch.columns[field] : nullptr);
  }
  if (rows == 0 || !bytes.empty()) FailOnCorruptRecord();
}

}  // namespace slidemill
