// Corrects what `tma` and `register` have prepared: the cores of a microarray, and the landmarks of two sections.
/* exported addCore, turnGrid, addLandmark, throughTransform */
/* global classOf, newFeature */
"use strict";

// It is a disc of the usual size. Its name is that of a missing core which should lie there.
function addCore(editor, latlng) {
  const cores = editor.drawings.features("regions");
  const widthOf = ({ geometry }) => {
    const xs = geometry.coordinates.flat(Infinity).filter((_, i) => i % 2 === 0);
    return Math.max(...xs) - Math.min(...xs);
  };
  const radius = cores.length > 0 ? cores.map(widthOf).sort((a, b) => a - b)[cores.length >> 1] / 2 : 500 / editor.pane.slide.mpp;
  const isFree = (row) => !cores.some(({ properties }) => properties.name === row.core);
  const row = editor.drawings.table.find((one) => isFree(one) && Math.hypot(one.x - latlng.lng, one.y - latlng.lat) < radius);
  const cornerOf = (_, i) => {
    const angle = (Math.PI * (i % 32)) / 16;
    return editor.toFile({ lng: latlng.lng + radius * Math.cos(angle), lat: latlng.lat + radius * Math.sin(angle) });
  };
  const core = newFeature("Polygon", [Array.from({ length: 33 }, cornerOf)], row && row.map_patient, row ? row.core : `added-${cores.length + 1}`);
  editor.drawings.change("regions", [core]);
  editor.select({ purpose: "regions", id: core.id });
}

// Each core gets the name and the patient that the map has at its new place.
function turnGrid({ drawings }, way) {
  const places = drawings.table.filter((row) => row.map_row);
  const ends = (key) => places.map((row) => Number(row[key])).sort((a, b) => a - b).filter((_, i, all) => i === 0 || i === all.length - 1);
  const [[top, bottom], [left, right]] = [ends("map_row"), ends("map_column")];
  if (way === "quarter" && bottom - top !== right - left) throw new Error("Only a square grid can be turned by a quarter.");
  const moved = {
    same: (row, column) => [row, column],
    quarter: (row, column) => [top + right - column, left + row - top],
    half: (row, column) => [top + bottom - row, left + right - column],
    flip: (row, column) => [row, left + right - column],
  }[way];
  const renamed = (feature) => {
    const from = places.find(({ core }) => core === feature.properties.name);
    if (!from) return [];
    const [row, column] = moved(Number(from.map_row), Number(from.map_column));
    const to = places.find((one) => Number(one.map_row) === row && Number(one.map_column) === column) || { core: `unplaced-${from.core}` };
    return [{ ...feature, properties: newFeature("", [], to.map_patient, to.core).properties }];
  };
  return drawings.change("regions", drawings.features("regions").flatMap(renamed));
}

// A pair is saved once it has a point in both sections. Both points have its number as their class.
function addLandmark(editors, editor, latlng) {
  editor.corners = [editor.toFile(latlng)];
  editor.show();
  if (editors.length < 2 || editors.some(({ corners }) => corners.length === 0)) return;
  const numbers = editors.flatMap(({ drawings }) => drawings.features("landmarks").map((one) => Number(classOf(one)) || 0));
  const name = String(Math.max(0, ...numbers) + 1);
  editors.forEach((one, i) => one.drawings.change("landmarks", [newFeature("Point", one.corners.pop(), name)], { joinsLast: i > 0 }));
}

// From the reference to a section, or back, as docs/reference/serial-sections.md defines it.
function throughTransform({ columns, rows, origin, spacing, places }, isBack, wanted) {
  const forward = (place) => {
    const [u, v] = place.map((value, axis) => (value - origin[axis]) / spacing[axis]);
    const [column, row] = [Math.min(Math.max(Math.floor(u), 0), columns - 2), Math.min(Math.max(Math.floor(v), 0), rows - 2)];
    const along = (axis, at) => places[2 * at + axis] + (u - column) * (places[2 * at + 2 + axis] - places[2 * at + axis]);
    return [0, 1].map((axis) => (row + 1 - v) * along(axis, row * columns + column) + (v - row) * along(axis, (row + 1) * columns + column));
  };
  if (!isBack) return forward(wanted);
  let [x, y] = [origin[0] + (spacing[0] * columns) / 2, origin[1] + (spacing[1] * rows) / 2];
  for (let round = 0; round < 12; ++round) {
    const at = forward([x, y]);
    const [[a, c], [b, d], [dx, dy]] = [forward([x + 1, y]), forward([x, y + 1]), wanted].map(([p, q]) => [p - at[0], q - at[1]]);
    [x, y] = [x + (dx * d - dy * b) / (a * d - b * c), y + (a * dy - c * dx) / (a * d - b * c)];
  }
  return [x, y];
}
