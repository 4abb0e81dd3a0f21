// Plots each of the slides' figures by the groups in a column of the manifest. It goes on from report.js.
/* global byId, choose, data, element, figure, format, shape */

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
  const [left, width, rowHeight] = [110, 260, 26];
  const height = rowHeight * groups.length;
  const values = data.slides.map((slide) => slide.values[index]).filter((value) => value !== null);
  const [low, high] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const xOf = (value) => left + width * (high > low ? (value - low) / (high - low) : 0.5);
  const chart = shape("svg", { width: left + width + 30, height: height + 20 });
  for (const value of new Set([low, (low + high) / 2, high])) {
    chart.append(shape("path", { class: "grid", d: `M${xOf(value)},0V${height}` }));
    chart.append(shape("text", { x: xOf(value), y: height + 14 }, format(value)));
  }
  groups.forEach(([group, slides], row) => {
    const middle = rowHeight * (row + 0.5);
    const label = group.length > 16 ? `${group.slice(0, 15)}\u2026` : group;
    chart.append(shape("text", { class: "name", x: left - 12, y: middle + 4 }, label, shape("title", {}, group)));
    const measured = slides.filter((slide) => slide.values[index] !== null);
    measured.forEach((slide, place) => {
      const cy = middle + 14 * (((place * 0.618 + 0.5) % 1) - 0.5);
      const dot = shape("circle", { class: "slide", cx: xOf(slide.values[index]), cy, r: 3.5 }, shape("title", {}, slide.id));
      dot.onclick = () => choose(slide);
      chart.append(dot);
    });
    if (measured.length === 0) return;
    const median = medianOf(measured.map((slide) => slide.values[index]));
    chart.append(shape("path", { class: "median", d: `M${xOf(median)},${middle - 10}v20` }));
  });
  return figure(chart, element("b", {}, name));
}

function showPlots() {
  const groups = groupsIn(Number(byId("grouping").value));
  const isPlotted = (name) => !(data.not_plotted || []).includes(name);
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
