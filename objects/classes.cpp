#include "objects/classes.h"

#include <algorithm>
#include <array>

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
  return field.type == Field::Type::kClass && field.classes.size() > 1 && HasClass(field, "negative") &&
         std::ranges::all_of(field.classes, is_grade);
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

}  // namespace slidemill
