// What the pages with plots share. Names and messages enter a page only as text nodes, or on a canvas.
/* global Chart */
/* exported ACCENT, byId, data, figure, plot */
"use strict";

const ACCENT = "#2d46a0";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) node.append(child);
  return node;
}

const figure = (picture, ...caption) => element("figure", {}, picture, element("figcaption", {}, ...caption));

// A canvas with Chart.js's datasets of points. `describe` gives the text that shows over one of them.
function plot([width, height], datasets, options, describe) {
  const canvas = element("canvas", { width, height });
  const tooltip = { enabled: Boolean(describe), displayColors: false, callbacks: { label: ({ raw }) => describe(raw) } };
  const fixed = { responsive: false, animation: false, locale: "en", plugins: { legend: { display: false }, tooltip } };
  new Chart(canvas, { type: "scatter", data: { datasets }, options: { ...fixed, ...options } });
  return canvas;
}
