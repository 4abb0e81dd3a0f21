#include "results/journal/batch_encoding.h"

#include <cmath>

#include "core/bytes.h"
#include "core/numbers.h"

namespace slidemill {
namespace {

constexpr size_t kBytesOfCode = 3;

bool FitsBytes(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return value >= 0 && value <= UINT8_MAX; });
}

// The values that have no code follow those that have, as doubles.
void AppendPacked(std::span<const double> values, std::string& bytes) {
  std::string others;
  AppendBytes(bytes, uint8_t{kBytesOfCode});
  const size_t start = bytes.size();
  bytes.resize(start + values.size() * kBytesOfCode);
  char* out = &bytes[start];
  for (const double value : values) {
    const uint32_t code = PackSignificant(value);
    if (code == kNotPacked) AppendBytes(others, value);
    out = std::copy_n(BytesOf(code).data(), kBytesOfCode, out);
  }
  AppendBytes(bytes, static_cast<uint32_t>(others.size()));
  bytes += others;
}

void ReadPacked(std::string_view codes, std::string_view others, std::vector<double>& values) {
  values.resize(codes.size() / kBytesOfCode);
  const auto* in = reinterpret_cast<const uint8_t*>(codes.data());
  for (double& value : values) {
    const uint32_t code = in[0] | in[1] << 8 | in[2] << 16;
    in += kBytesOfCode;
    value = UnpackSignificant(code);
    if (code == kNotPacked) TakeBytes(others, value);
  }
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

// The top two bits of an object's count of runs tell their form. All but plain ones are relative to the anchor.
enum RunForm : uint32_t { kPackedRuns = 0, kTinyRuns = 1U << 30, kPlainRuns = 2U << 30 };

struct TinyRun {
  int8_t dy;
  int8_t dx;
  int8_t length;
};

template <class Stored>
void AppendRelativeRuns(std::span<const Run> runs, Point anchor, std::string& bytes) {
  using Part = decltype(Stored::dy);
  const size_t start = bytes.size();
  bytes.resize(start + runs.size() * sizeof(Stored));
  char* out = &bytes[start];
  for (const Run& run : runs) {
    const Stored stored{static_cast<Part>(run.y - anchor.y), static_cast<Part>(run.x0 - anchor.x),
                        static_cast<Part>(run.length())};
    out = std::ranges::copy(BytesOf(stored), out).out;
  }
}

template <class Stored>
auto RelativeRunsFrom(Point anchor) {
  return [anchor](std::string_view& bytes) {
    Stored stored{};
    TakeBytes(bytes, stored);
    return Run{anchor.y + stored.dy, anchor.x + stored.dx, anchor.x + stored.dx + stored.length};
  };
}

void AppendShape(const Batch& batch, size_t row, std::string& bytes) {
  const Shape& shape = batch.shapes[row];
  const std::span<const Run> runs = batch.RunsOf(row);
  const auto begin = [&](RunForm form) { AppendBytes(bytes, shape.anchor, static_cast<uint32_t>(runs.size()) | form); };
  if (runs.empty()) {
    begin(kPackedRuns);
    AppendBytes(bytes, shape.box, shape.area);
  } else if (shape.box.size().Longest() <= INT8_MAX) {
    begin(kTinyRuns);
    AppendRelativeRuns<TinyRun>(runs, shape.anchor, bytes);
  } else if (shape.box.size().Longest() <= INT16_MAX) {
    begin(kPackedRuns);
    AppendRelativeRuns<PackedRun>(runs, shape.anchor, bytes);
  } else {
    begin(kPlainRuns);
    bytes.reserve(bytes.size() + runs.size() * kBytesOfPlainRun);
    for (const Run& run : runs) AppendPlainRun(run, bytes);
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
  const uint32_t form = run_count - run_count % kTinyRuns;
  const size_t width =
      form == kTinyRuns ? sizeof(TinyRun) : (form == kPlainRuns ? kBytesOfPlainRun : sizeof(PackedRun));
  const std::string_view runs = TakeFront(bytes, run_count % kTinyRuns * width);
  if (run_count > 0 && is_wanted) {
    if (!Rect::Of(image).Contains(shape.anchor)) FailOnCorruptRecord();
    if (form == kTinyRuns) return AddCheckedShape(runs, image, batch, RelativeRunsFrom<TinyRun>(shape.anchor));
    if (form == kPlainRuns) return AddCheckedShape(runs, image, batch, TakePlainRun);
    return AddCheckedShape(runs, image, batch, RelativeRunsFrom<PackedRun>(shape.anchor));
  }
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

void AppendColumn(const Field& field, std::span<const double> values, std::string& bytes) {
  if (field.type == Field::Type::kCoordinate) return AppendAs<double>(values, bytes);
  if (field.type != Field::Type::kNumber && FitsBytes(values)) return AppendAs<uint8_t>(values, bytes);
  AppendPacked(values, bytes);
}

// A float has room for six significant digits, so rounding it again gives the same number.
void TakeColumn(const Field& field, size_t rows, std::string_view& bytes, std::vector<double>* values) {
  uint8_t width = 0;
  TakeBytes(bytes, width);
  if (rows > bytes.size()) FailOnCorruptRecord();
  const std::string_view stored = TakeFront(bytes, rows * width);
  uint32_t bytes_of_others = 0;
  if (width == kBytesOfCode) TakeBytes(bytes, bytes_of_others);
  const std::string_view others = TakeFront(bytes, bytes_of_others);
  if (values == nullptr) return;
  switch (width) {
    case sizeof(uint8_t):
      ReadAs<uint8_t>(stored, *values);
      break;
    case kBytesOfCode:
      ReadPacked(stored, others, *values);
      break;
    case sizeof(float):
      ReadAs<float>(stored, *values);
      if (field.type == Field::Type::kNumber) RoundValues(field, *values);
      break;
    case sizeof(double):
      ReadAs<double>(stored, *values);
      break;
    default:
      FailOnCorruptRecord();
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
