// Plots each of the slides' figures by the groups in a column of the manifest. It goes on from report.js.
/* global ACCENT, Chart, byId, choose, data, element, figure, format, plot */

const MOST_GROUPS = 24;

function groupsIn(column) {
  const groups = new Map();
  for (const slide of data.slides) {
    const name = slide.cells[column] || "(empty)";
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(slide);
  }
  return [...groups].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
}

function medianOf(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// Each group has a row. Dots are spread across it by their place in the list, so the page is the same every time.
function plotByGroup(name, index, groups) {
  const rows = groups.map(([, slides]) => slides.filter((slide) => slide.values[index] !== null));
  const dots = rows.flatMap((slides, row) =>
    slides.map((slide, place) => ({ x: slide.values[index], y: row + (((place * 0.618 + 0.5) % 1) - 0.5) / 2, slide })),
  );
  const medians = rows.map((slides, y) => ({ x: medianOf(slides.map((slide) => slide.values[index])), y }));
  const datasets = [
    { data: dots, backgroundColor: `${ACCENT}8c`, pointRadius: 3.5, borderWidth: 0, clip: 6 },
    { data: medians, pointStyle: "line", rotation: 90, pointRadius: 10, pointHoverRadius: 10, borderColor: "#1d2330", borderWidth: 2 },
  ];
  const shortened = (text) => (text.length > 16 ? `${text.slice(0, 15)}\u2026` : text);
  const y = {
    reverse: true,
    min: -0.5,
    max: groups.length - 0.5,
    grid: { display: false },
    afterBuildTicks: (axis) => (axis.ticks = groups.map((_, value) => ({ value }))),
    ticks: { callback: (row) => shortened(groups[row][0]), autoSkip: false },
  };
  const onClick = (_, [dot]) => dot && dot.datasetIndex === 0 && choose(dots[dot.index].slide);
  const describe = (point) => `${point.slide ? point.slide.id : "median"}: ${format(point.x)}`;
  const chart = plot([400, 26 * groups.length + 36], datasets, { scales: { x: { ticks: { maxRotation: 0 } }, y }, onClick }, describe);
  return figure(chart, element("b", {}, name));
}

function showPlots() {
  const groups = groupsIn(Number(byId("grouping").value));
  const isPlotted = (name) => !(data.not_plotted || []).includes(name);
  for (const canvas of byId("plots").querySelectorAll("canvas")) Chart.getChart(canvas).destroy();
  byId("plots").replaceChildren(...data.columns.flatMap((name, i) => (isPlotted(name) ? [plotByGroup(name, i, groups)] : [])));
}

function showGroups() {
  const choices = data.manifest_columns
    .map((name, column) => ({ name, column, count: groupsIn(column).length }))
    .filter(({ name, count }) => count > 1 && count <= MOST_GROUPS && !/^(roi|labels|objects|series)$/i.test(name))
    .sort((a, b) => a.count - b.count);
  if (choices.length === 0) return;
  byId("groups").hidden = false;
  byId("grouping").append(...choices.map(({ name, column }) => element("option", { value: column }, name)));
  byId("grouping").onchange = showPlots;
  showPlots();
}

showGroups();
