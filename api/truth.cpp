#include "api/truth.h"

#include <cmath>

#include "api/manifest.h"
#include "core/error.h"
#include "core/log.h"
#include "core/text.h"
#include "pipeline/survey/imported_labels.h"
#include "pipeline/survey/label_fit.h"
#include "study/evaluate/accuracy.h"

namespace slidemill {
namespace {

constexpr size_t kLargestTable = 256 << 20;

// Everything here throws UsageError, with the file and the line.
class Table {
 public:
  Table(const Path& path, std::string_view key)
      : name_(path.string()), table_(ParseManifest(ReadTable(path, kLargestTable), name_, key)) {}

  const std::vector<Manifest::Row>& rows() const { return table_.rows; }
  bool Has(std::string_view column) const { return table_.Find(Lowercase(column)) >= 0; }

  const std::string& Text(const Manifest::Row& row, std::string_view column) const {
    if (!Has(column)) throw UsageError("{} has no column \"{}\"; {}", name_, column, Suggest(column, table_.columns));
    return row.cells[table_.Find(Lowercase(column))];
  }

  double Number(const Manifest::Row& row, std::string_view column) const {
    const std::optional<double> number = ParseLocalNumber(Text(row, column));
    if (!number || std::abs(*number) > INT32_MAX)
      throw UsageError("{}:{}: {} cannot be \"{}\"; it takes a number", name_, row.line, column, Text(row, column));
    return *number;
  }

  uint32_t Whole(const Manifest::Row& row, std::string_view column, int least) const {
    const double number = ParseLocalNumber(Text(row, column)).value_or(-1);
    if (number < least || number > UINT32_MAX || number != std::floor(number)) {
      throw UsageError("{}:{}: {} cannot be \"{}\"; it takes a whole number from {}", name_, row.line, column,
                       Text(row, column), least);
    }
    return static_cast<uint32_t>(number);
  }

  uint32_t Id(const Manifest::Row& row) const { return Whole(row, "id", 1); }

 private:
  std::string name_;
  Manifest table_;
};

LabelPlane AtLevel0(const LabelFile& file, const std::string& path, const Scale& scale) try {
  const double factor = FitLabels(file, scale.level0, scale.level0_mpp).factor;
  return factor == 1 ? ReadWhole(file) : LabelsAtLevel0(ReadWhole(file), scale.level0, factor);
} catch (const SlideError& error) {
  throw SlideError("{}: {}", path, error.what());
}

}  // namespace

Truth::Truth(const Cohort& cohort, size_t slide, const Path& manifest, const std::string& class_column)
    : labels_(cohort.slides[slide].labels),
      ignore_(FileInColumn(cohort, slide, "ignore", manifest)),
      regions_(FileInColumn(cohort, slide, "regions", manifest)) {
  const std::string points = FileInColumn(cohort, slide, "points", manifest);
  const std::string classes = FileInColumn(cohort, slide, "classes", manifest);
  if (labels_.empty() && points.empty() && regions_.empty()) {
    throw UsageError(
        "{} names no label image for {}; evaluate needs a manifest with the columns path and labels, points or regions",
        manifest.string(), cohort.slides[slide].path);
  }
  if (HasRegions()) {
    const Table table(manifest.parent_path() / "regions.csv", "value");
    for (const Manifest::Row& row : table.rows())
      region_names_[table.Whole(row, "value", 0)] = table.Text(row, "class");
  }
  has_marks_ = !points.empty() || !classes.empty();
  if (!points.empty()) {
    const Table table(points, "x");
    for (const Manifest::Row& row : table.rows()) {
      const bool is_unclassed = !table.Has(class_column) && class_column == "class";
      points_.push_back(
          {{table.Number(row, "x"), table.Number(row, "y")}, is_unclassed ? "" : table.Text(row, class_column)});
    }
  } else if (!classes.empty()) {
    const Table table(classes, "id");
    for (const Manifest::Row& row : table.rows()) {
      const std::string& name = table.Text(row, class_column);
      if (table.Has("shape") && Lowercase(table.Text(row, "shape")) == "box") {
        points_.push_back({{(table.Number(row, "xmin") + table.Number(row, "xmax")) / 2,
                            (table.Number(row, "ymin") + table.Number(row, "ymax")) / 2},
                           name});
      } else if (classes_.try_emplace(table.Id(row), name).first->second != name) {
        throw UsageError("{}:{}: the id {} has another class already", classes, row.line, table.Id(row));
      }
    }
  }
}

bool Truth::HasClass(const std::string& lowercase_name) const {
  return std::ranges::any_of(MarksWithoutPlaces(),
                             [&](const ClassedPoint& mark) { return Lowercase(mark.class_name) == lowercase_name; });
}

// With a table of classes, the labels' numbers must stay.
std::optional<LabelPlane> Truth::ReadOutlines(const Scale& scale) const {
  if (labels_.empty()) return std::nullopt;
  std::unique_ptr<LabelFile> file = OpenLabelFile(labels_);
  if (!file->warning().empty()) log::Warning("{}: {}", labels_, file->warning());
  if (classes_.empty() && TakeCensus(*file, INT32_MAX, {}).may_be_binary) file = SplitIntoPieces(*file, {});
  return AtLevel0(*file, labels_, scale);
}

std::optional<LabelPlane> Truth::ReadIgnored(const Scale& scale) const {
  if (ignore_.empty()) return std::nullopt;
  return AtLevel0(*OpenLabelFile(ignore_), ignore_, scale);
}

ClassImage Truth::ReadRegions(const Scale& scale) const {
  ClassImage regions{AtLevel0(*OpenLabelFile(regions_), regions_, scale), region_names_};
  const std::optional<LabelPlane> ignored = ReadIgnored(scale);
  uint32_t unnamed = 0;
  while (region_names_.contains(unnamed)) ++unnamed;
  for (int y = 0; ignored && y < ignored->height(); ++y) {
    for (int x = 0; x < ignored->width(); ++x) {
      if ((*ignored)(x, y) != 0) regions.numbers(x, y) = unnamed;
    }
  }
  return regions;
}

std::vector<ClassedPoint> Truth::Marks(const LabelPlane* outlines) const {
  std::map<uint32_t, PixelSums> sums;
  for (int y = 0; outlines != nullptr && !classes_.empty() && y < outlines->height(); ++y) {
    for (int x = 0; x < outlines->width(); ++x) {
      if (const uint32_t id = (*outlines)(x, y); id != 0) sums[id].Add(Rect::At({x, y}, {1, 1}));
    }
  }
  std::vector<ClassedPoint> marks = points_;
  for (const auto& [id, name] : classes_) {
    if (sums.contains(id)) marks.push_back({Scale().CentroidOf(sums[id]), name});
  }
  return marks;
}

std::vector<ClassedPoint> Truth::MarksWithoutPlaces() const {
  std::vector<ClassedPoint> marks = points_;
  for (const auto& [id, name] : classes_) marks.push_back({{}, name});
  return marks;
}

}  // namespace slidemill
