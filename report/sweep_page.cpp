#include "report/sweep_page.h"

#include <cmath>

#include "core/units.h"
#include "report/page.h"

namespace slidemill {
namespace {

// Numbers of one unit keep their distances, and anything else is spread evenly.
std::vector<double> PlacesOfValues(const std::vector<std::string>& values) {
  std::vector<double> places;
  const Unit unit = ParseQuantity(values[0]).value_or(Quantity{}).unit;
  const bool are_numbers = std::ranges::all_of(values, [unit](const std::string& value) {
    const std::optional<Quantity> quantity = ParseQuantity(value);
    return quantity && quantity->unit == unit;
  });
  for (const std::string& value : values)
    places.push_back(are_numbers ? ParseQuantity(value).value_or(Quantity{}).value
                                 : static_cast<double>(places.size()));
  return places;
}

}  // namespace

void SweepTable::Put(const std::string& name, size_t value, double figure) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  Column& column =
      found != columns.end() ? *found : columns.emplace_back(Column{name, std::vector<double>(values.size(), NAN)});
  column.figures[value] = figure;
}

std::string DrawSweepPage(const SweepTable& table) {
  Json data{{"values", table.values}, {"places", PlacesOfValues(table.values)}, {"columns", Json::array()}};
  for (const auto& [name, figures] : table.columns) data["columns"].push_back({{"name", name}, {"figures", figures}});
  const std::string title = "Sweep of " + table.parameter;
  return MakePage(title, fmt::format("<h1>{}</h1>\n{}{}", EscapeHtml(title), PageAsset("sweep.html"),
                                     PlottingScripts(data, {"sweep.js"})));
}

}  // namespace slidemill
