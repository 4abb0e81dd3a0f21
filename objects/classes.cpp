#include "objects/classes.h"
#include "core/csv_cell.h"
#include "core/error.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace slidemill {
namespace {

const std::map<std::string, Color>& ColorsOfGrades() {
  static const std::map<std::string, Color> kColors{{"negative", {40, 110, 230}},
                                                    {"positive", {200, 20, 30}},
                                                    {"1+", {250, 210, 40}},
                                                    {"2+", {245, 130, 30}},
                                                    {"3+", {200, 20, 30}}};
  return kColors;
}

bool HasClass(const Field& field, std::string_view name) {
  return std::ranges::count(field.classes, name, &ObjectClass::name) > 0;
}

}  // namespace

std::vector<ObjectClass> WithColors(const std::vector<std::string>& names) {
  constexpr std::array<Color, 8> kPalette{{{215, 50, 40},
                                           {35, 105, 205},
                                           {40, 160, 70},
                                           {240, 150, 20},
                                           {140, 70, 180},
                                           {20, 175, 185},
                                           {225, 95, 170},
                                           {130, 95, 55}}};
  std::vector<ObjectClass> classes;
  for (const std::string& name : names) {
    const auto grade = ColorsOfGrades().find(name);
    classes.push_back(
        {name, grade != ColorsOfGrades().end() ? grade->second : kPalette[classes.size() % kPalette.size()]});
  }
  return classes;
}

bool HoldsGrades(const Field& field) {
  const auto is_grade = [](const ObjectClass& one) { return ColorsOfGrades().contains(one.name); };
  // The imported classes are only those that this slide happens to have.
  const bool is_whole_scale = field.name == kImportedClassField
                                  ? !field.classes.empty()
                                  : field.classes.size() > 1 && HasClass(field, "negative");
  return field.type == Field::Type::kClass && is_whole_scale && std::ranges::all_of(field.classes, is_grade);
}

bool HasHScore(const Field& field) { return HoldsGrades(field) && !HasClass(field, "positive"); }

double ShareOf(const ClassCounts& counts, const std::string& name) {
  double total = 0;
  for (const auto& entry : counts) total += static_cast<double>(entry.second);
  return static_cast<double>(counts.contains(name) ? counts.at(name) : 0) / total;
}

double PositiveShare(const ClassCounts& counts) { return 1 - ShareOf(counts, "negative"); }

double HScore(const ClassCounts& counts) {
  return 100 * (ShareOf(counts, "1+") + 2 * ShareOf(counts, "2+") + 3 * ShareOf(counts, "3+"));
}

// Of several columns of grades, the one that QuPath shows comes first, as it does for `positive_share`.
std::optional<EpithelialGrades> EpithelialGrades::Of(const Schema& schema) {
  const std::optional<size_t> types = schema.Find(kCellTypeField);
  const std::optional<size_t> shown = schema.FindClass();
  const auto grades = shown && HoldsGrades(schema.fields[*shown])
                          ? schema.fields.begin() + static_cast<ptrdiff_t>(*shown)
                          : std::ranges::find_if(schema.fields, HoldsGrades);
  if (!types || !HasClass(schema.fields[*types], "epithelial") || grades == schema.fields.end()) return std::nullopt;
  const auto index_of = [](const Field& field, std::string_view name) {
    return static_cast<double>(std::ranges::find(field.classes, name, &ObjectClass::name) - field.classes.begin());
  };
  EpithelialGrades found;
  found.types_ = *types;
  found.grades_ = grades - schema.fields.begin();
  found.epithelial_ = index_of(schema.fields[*types], "epithelial");
  for (const ObjectClass& one : grades->classes)
    found.ranks_.push_back(one.name.ends_with('+') ? one.name[0] - '0' : static_cast<int>(one.name == "positive"));
  found.is_of_membranes_ = grades->name == kMembraneGradeField;
  return found;
}

void EpithelialGrades::Count(const Batch& batch, size_t row, EpithelialIndex& index) const {
  const double grade = batch.columns[grades_][row];
  if (batch.columns[types_][row] != epithelial_ || std::isnan(grade)) return;
  ++index.by_grade[ranks_[static_cast<size_t>(grade)]];
}

double EpithelialIndex::Score() const {
  int grade = 3;
  while (grade > 0 && 10 * AtLeast(grade) <= Cells()) --grade;
  return Cells() >= kFewestToScore ? grade : kUndefined;
}

std::vector<std::pair<std::string, double>> FiguresOf(const EpithelialIndex& index, bool is_of_membranes) {
  std::vector<std::pair<std::string, double>> figures{{kEpithelialPositiveShare, index.PositiveShare()}};
  if (!is_of_membranes) return figures;
  figures.emplace_back(kMembraneScore, index.Score());
  for (size_t grade = 0; grade < index.by_grade.size(); ++grade) {
    figures.emplace_back(fmt::format("membrane_share_{}", grade),
                         static_cast<double>(index.by_grade[grade]) / static_cast<double>(index.Cells()));
  }
  return figures;
}

std::string FigureCell(std::string_view name, std::optional<double> value) {
  return NumberCell(value) + (name == kMembraneScore && value > 0 ? "+" : "");
}

}  // namespace slidemill
