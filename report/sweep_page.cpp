#include "report/sweep_page.h"

#include <cmath>

#include "core/text.h"
#include "core/units.h"
#include "report/page.h"

namespace slidemill {
namespace {

constexpr Size kPlotSize{340, 210};
constexpr Rect kPlotArea{64, 30, 316, 176};

// From 0 to 1. Numbers of one unit keep their distances, and anything else is spread evenly.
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
  const auto [least, most] = std::ranges::minmax(places);
  for (double& place : places) place = most > least ? (place - least) / (most - least) : 0.5;
  return places;
}

std::string SvgText(double x, double y, const char* anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" style="text-anchor:{}">{}</text>)", x, y, anchor, EscapeHtml(text));
}

// A figure that does not move gets no plot.
std::string DrawPlot(const SweepTable::Column& column, const SweepTable& table, const std::vector<double>& places) {
  constexpr double kRoomForLabel = 34;
  std::vector<size_t> order;
  for (size_t i = 0; i < places.size(); ++i) {
    if (std::isfinite(column.figures[i])) order.push_back(i);
  }
  if (order.empty()) return {};
  std::ranges::sort(order, {}, [&](size_t i) { return places[i]; });
  const auto [lowest, highest] = std::ranges::minmax(order, {}, [&](size_t i) { return column.figures[i]; });
  const double least = column.figures[lowest];
  const double most = column.figures[highest];
  if (least == most) return {};

  std::string line;
  std::string marks = SvgText(kPlotArea.x0, 16, "start", column.name) +
                      SvgText(kPlotArea.x0 - 8, kPlotArea.y0 + 4, "end", fmt::format("{:.5g}", most)) +
                      SvgText(kPlotArea.x0 - 8, kPlotArea.y1 + 4, "end", fmt::format("{:.5g}", least));
  double last_label = -HUGE_VAL;
  for (const size_t i : order) {
    const double x = std::lerp(kPlotArea.x0, kPlotArea.x1, places[i]);
    const double y = std::lerp(kPlotArea.y1, kPlotArea.y0, (column.figures[i] - least) / (most - least));
    line += fmt::format("{:.1f},{:.1f} ", x, y);
    marks += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="#2a6fb0"><title>{}: {:.6g}</title></circle>)",
                         x, y, EscapeHtml(table.values[i]), column.figures[i]);
    if (x - last_label >= kRoomForLabel) marks += SvgText(last_label = x, kPlotArea.y1 + 20, "middle", table.values[i]);
  }
  return fmt::format(
      R"(<svg width="{}" height="{}" font-size="12" fill="currentColor"><path d="M{} {}V{}H{}" fill="none" stroke="#aaa"/>)"
      R"(<polyline points="{}" fill="none" stroke="#2a6fb0" stroke-width="1.5"/>{}</svg>)"
      "\n",
      kPlotSize.width, kPlotSize.height, kPlotArea.x0, kPlotArea.y0, kPlotArea.y1, kPlotArea.x1, line, marks);
}

}  // namespace

void SweepTable::Put(const std::string& name, size_t value, double figure) {
  const auto found = std::ranges::find(columns, name, &Column::name);
  Column& column =
      found != columns.end() ? *found : columns.emplace_back(Column{name, std::vector<double>(values.size(), NAN)});
  column.figures[value] = figure;
}

std::string DrawSweepPage(const SweepTable& table) {
  const std::vector<double> places = PlacesOfValues(table.values);
  std::string plots;
  std::vector<std::string> steady;
  for (const SweepTable::Column& column : table.columns) {
    const std::string plot = DrawPlot(column, table, places);
    if (plot.empty()) steady.push_back(column.name);
    plots += plot;
  }
  const std::string title = "Sweep of " + table.parameter;
  return MakePage(title,
                  fmt::format("<h1>{}</h1>\n<p>Each figure pools all slides with results. Each upright axis spans only "
                              "its figure's range. sweep.csv has the numbers.</p>\n{}<p>These do not move: {}.</p>\n",
                              EscapeHtml(title), plots, steady.empty() ? "none" : EscapeHtml(Join(steady, ", "))));
}

}  // namespace slidemill
