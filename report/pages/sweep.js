// Plots each figure of a sweep against the parameter's value. It goes on from plots.js.
/* global ACCENT, byId, data, element, figure, plot */

const moves = ({ figures }) => new Set(figures.filter((value) => value !== null)).size > 1;
const valueAt = (place) => data.values[data.places.indexOf(place)];

function plotFigure({ name, figures }) {
  const points = figures.map((y, i) => ({ x: data.places[i], y })).sort((a, b) => a.x - b.x);
  const x = {
    afterBuildTicks: (axis) => (axis.ticks = points.map((point) => ({ value: point.x }))),
    ticks: { callback: valueAt },
    bounds: "data",
  };
  const line = { data: points, showLine: true, borderColor: ACCENT, backgroundColor: ACCENT, borderWidth: 1.5, clip: 6 };
  const describe = (point) => `${valueAt(point.x)}: ${Number(point.y.toPrecision(6))}`;
  return figure(plot([340, 200], [line], { scales: { x } }, describe), element("b", {}, name));
}

byId("plots").append(...data.columns.filter(moves).map(plotFigure));
const steady = data.columns.filter((column) => !moves(column)).map(({ name }) => name);
byId("steady").append(`These do not move: ${steady.join(", ") || "none"}.`);
