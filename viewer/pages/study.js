// From the corrections to the study's table, and a cut-off that is chosen by eye.
/* exported showStudyControls, showCutOff */
/* global Drawings, ask, byId, element, showCommands, showError, state */
"use strict";

async function showTable() {
  const answer = await ask("table", { by: byId("by").value, across: byId("across").value });
  const [names, ...rows] = answer.cells;
  const lineOf = (tag) => (cells) => element("tr", {}, ...cells.map((text) => element(tag, {}, text)));
  byId("table").replaceChildren(lineOf("th")(names), ...rows.slice(0, 1000).map(lineOf("td")));
  Object.assign(byId("download"), { hidden: false, href: URL.createObjectURL(new Blob([answer.text], { type: "text/csv" })) });
  showCommands("summarized", answer);
}

async function applyAsNewRun() {
  await Promise.all([...Drawings.all.values()].map(({ saving }) => saving));
  if (!Drawings.areAllSaved()) throw new Error("Some drawings are not saved, so nothing is applied.");
  byId("applied").replaceChildren("Running\u2026");
  showCommands("applied", await ask("apply", { marks: byId("with-marks").checked }, { method: "POST" }));
  await showTable();
}

function showStudyControls({ kind, keys, is_writable: isWritable }) {
  byId("study").hidden = kind !== "run";
  byId("apply").disabled = !isWritable;
  if (byId("by").options.length > 0) return;
  byId("by").replaceChildren(...["id", ...keys].map((name) => new Option(name, name, false, name.toLowerCase() === "patient")));
}

// The legend is that of a column of numbers, or else the controls are hidden.
function showCutOff(column, { histogram, low, high }) {
  byId("cut-off").hidden = !histogram;
  if (!histogram) return;
  const barOf = (count) => element("span", { style: `height: ${(100 * count) / Math.max(...histogram)}%` });
  byId("histogram").replaceChildren(...histogram.map(barOf));
  byId("cut-commands").replaceChildren("Drag to try a cut-off.");
  Object.assign(byId("cut"), { min: low, max: high, step: "any" }).value = low;
  let latest = Promise.resolve();
  let shown;
  const show = async () => {
    const cut = Number(Number(byId("cut").value).toPrecision(3));
    if (cut === shown) return;
    shown = cut;
    await Promise.all(state.panes.map((pane) => pane.colorBy({ column, cut })));
    showCommands("cut-commands", await ask("cut-off", { column, cut }));
  };
  byId("cut").oninput = () => (latest = latest.then(show).catch(showError));
}

byId("summarize").onclick = () => showTable().catch(showError);
byId("apply").onclick = () =>
  applyAsNewRun().catch((error) => {
    byId("applied").replaceChildren();
    showError(error);
  });
