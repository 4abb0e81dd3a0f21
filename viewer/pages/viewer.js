// The cohort's table, and the page of one slide. The part of the address after # names the slide.
/* global Drawings, EXCLUDED, Editor, Pane, TOOLS, addCore, addLandmark, ask, byId, classOf, element, newFeature */
/* global showChannels, showCutOff, showError, showStudyControls, teaching, throughTransform, toMap, turnGrid */
"use strict";

const MOST_ROWS = 1000;
const SECONDS_BETWEEN_REFRESHES = 3;
const REAL = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const collator = new Intl.Collator("en", { numeric: true });

const state = {
  runs: [],
  panes: [],
  order: { column: null, sign: 1 },
  editors: [],
  hiddenLayers: new Set(["tissue", "epithelium", "pen marks", "blur"]),
  column: null, // until the user has chosen one
  tool: TOOLS.look,
};
const TOOLS_OF_FOLDERS = {
  run: ["look", "select", "region", "leave", "epithelium", "stroma", "delete", "reclass", "teach", "stroke"],
  microarrays: ["look", "select", "core"],
  sections: ["look", "select", "region", "landmark"],
};
const slideInAddress = () => decodeURIComponent(location.hash.slice(1));
const addressOf = (id) => `#${encodeURIComponent(id)}`;

// A row begins with the slide's id and its status. Empty cells come last, either way.
function rowsInOrder() {
  const wanted = byId("filter").value.toLowerCase();
  const rows = state.runs[0].rows.filter((row) => row.join("\n").toLowerCase().includes(wanted));
  const { column, sign } = state.order;
  const compare = (a, b) =>
    a === null || b === null ? (a === null) - (b === null) : sign * (Number.isNaN(a - b) ? collator.compare(a, b) : a - b);
  return column === null ? rows : rows.sort((a, b) => compare(a[column], b[column]));
}

function cellOf(value) {
  if (typeof value !== "number") return element("td", { title: value || "" }, value || "");
  return element("td", { className: "number" }, Number.isInteger(value) ? value.toLocaleString("en") : REAL.format(value));
}

function showCohort() {
  const sortBy = (column) => {
    state.order = { column, sign: state.order.column === column ? -state.order.sign : 1 };
    showCohort();
  };
  const heads = state.runs[0].columns.map((name, i) => element("th", { onclick: () => sortBy(i) }, name));
  const lineOf = ([id, status, ...cells]) => {
    const link = element("td", {}, element("a", { href: addressOf(id) }, id));
    return element("tr", {}, link, element("td", { className: status }, status), ...cells.map(cellOf));
  };
  const rows = rowsInOrder();
  byId("slides").replaceChildren(element("tr", {}, ...heads), ...rows.slice(0, MOST_ROWS).map(lineOf));
  byId("shown").textContent = `${Math.min(rows.length, MOST_ROWS)} of ${state.runs[0].rows.length} slides`;
  const names = state.runs.map((run) => run.folder + (run.is_running ? ", whose job still runs" : ""));
  byId("folders").textContent = names.join(", beside ");
  showStudyControls(state.runs[0]);
}

// Runs may have different scales, but their maps are in the same pixels. A section follows its reference through its
// transform, and is free while landmarks are set.
function moveTogether(panes, transform) {
  let leader = null;
  for (const pane of panes) {
    pane.map.on("move", () => {
      if (leader || state.tool === TOOLS.landmark) return;
      leader = pane;
      const { lng, lat } = pane.map.getCenter();
      const centre = transform ? throughTransform(transform, pane !== panes[0], [lng, lat]) : [lng, lat];
      for (const { map, slide } of panes.filter((other) => other !== pane)) {
        const finer = transform ? Math.round(Math.log2(slide.mpp / pane.slide.mpp)) : 0;
        map.setView(toMap(centre), pane.map.getZoom() + finer, { animate: false });
      }
      leader = null;
    });
  }
}

function colorByColumn() {
  const column = byId("column").value;
  const legends = state.panes.map((pane) => pane.colorBy({ column }).catch((error) => pane.note(error.message) || {}));
  legends[0].then((legend) => showCutOff(column, legend));
}

function showControls() {
  const { panes, hiddenLayers } = state;
  const apply = () => panes.forEach((pane) => pane.showLayers(hiddenLayers));
  const boxFor = (name) => {
    const onchange = ({ target }) => apply(target.checked ? hiddenLayers.delete(name) : hiddenLayers.add(name));
    return element("label", {}, element("input", { type: "checkbox", checked: !hiddenLayers.has(name), onchange }), ` ${name}`);
  };
  byId("layers").replaceChildren(...[...new Set(panes.flatMap((pane) => [...pane.layers.keys()]))].map(boxFor));
  apply();

  const columns = [...new Set(panes.flatMap((pane) => pane.slide.columns))];
  byId("column").replaceChildren(new Option("nothing", ""), ...columns.map((name) => new Option(name, name)));
  byId("column").value = ["", ...columns].includes(state.column) ? state.column : panes[0].slide.class || "";
  byId("column").onchange = ({ target }) => colorByColumn((state.column = target.value));
  colorByColumn();
}

function useTool(tool) {
  const wasTeaching = state.tool === TOOLS.teach;
  state.tool = tool;
  for (const editor of state.editors) editor.use(tool);
  const { kind, is_writable: isWritable } = state.runs[0];
  const buttonOf = (one) =>
    element("button", { className: one === tool ? "is-chosen" : "", disabled: !isWritable, onclick: () => useTool(one) }, one.label);
  byId("tools").replaceChildren(...TOOLS_OF_FOLDERS[kind].map((name) => buttonOf(TOOLS[name])));
  byId("hint").textContent = isWritable ? tool.hint : "This folder is read-only, so nothing can be drawn.";
  byId("file").textContent = tool.purpose ? state.editors[state.editors.length - 1].drawings.files[tool.purpose] : "";
  byId("class-choice").hidden = ![TOOLS.region, TOOLS.reclass, TOOLS.teach, TOOLS.stroke].includes(tool);
  byId("teaching").hidden = tool !== TOOLS.teach && tool !== TOOLS.stroke;
  byId("marks-buttons").hidden = tool !== TOOLS.teach;
  byId("turning").hidden = kind !== "microarrays" || !isWritable;
  byId("exclusion").hidden = kind !== "run" || !isWritable;
  byId("accuracy").textContent = byId("taught").textContent = "";
  if (tool === TOOLS.teach) teaching.learn().catch(showError);
  if (tool !== TOOLS.teach && wasTeaching) colorByColumn();
  if (tool !== TOOLS.stroke) state.panes[0].showAreas(0);
}

async function clickOn(pane, { latlng }) {
  const editor = state.editors.find((one) => one.pane === pane);
  const { shape } = editor ? state.tool : {};
  if (shape === "point") return addLandmark(state.editors, editor, latlng);
  if (shape === "core") return addCore(editor, latlng);
  if (shape === "area" || state.tool === TOOLS.select) return undefined;
  const cells = await pane.pick({ latlng }, !shape);
  showRow(cells);
  if (!shape || cells.length === 0) return undefined;
  await editor.markCell([Number(cells[1][1]), Number(cells[2][1])]);
  return state.tool === TOOLS.teach && teaching.learn();
}

// The exclusion is a point in the corrections, whose name is the reason.
function showExclusion({ drawings }) {
  const present = () => drawings.features("corrections").filter((feature) => classOf(feature) === EXCLUDED);
  byId("reason").value = present().map(({ properties }) => properties.name).join();
  byId("reason").onchange = ({ target }) => {
    const reason = target.value.trim();
    const removed = present().map(({ id }) => ({ id, geometry: null }));
    drawings.change("corrections", [...removed, ...(reason ? [newFeature("Point", [0, 0], EXCLUDED, reason)] : [])]);
  };
}

async function undo() {
  await (state.editors.find(({ corners }) => corners.length > 0) || state.editors[0]).undo();
  showExclusion(state.editors[0]);
  if (state.tool === TOOLS.teach) await teaching.learn();
}

function press({ key, ctrlKey, metaKey, target }) {
  if (!slideInAddress() || target.matches("input:not([type=checkbox]), select")) return;
  if (key === "z" && (ctrlKey || metaKey)) undo().catch(showError);
  if (key >= "1" && key <= "9") teaching.choose(key - 1);
  for (const editor of state.editors) editor.press(key);
}

function showRow(cells) {
  byId("no-row").hidden = cells.length > 0;
  const lineOf = ([name, text]) => element("tr", {}, element("td", {}, name), element("td", { className: "number" }, text));
  byId("row").replaceChildren(...cells.map(lineOf));
}

function showHeading(id, slide) {
  const ids = rowsInOrder().map(([one]) => one);
  for (const [link, step] of [[byId("previous"), -1], [byId("next"), 1]]) {
    const other = ids[ids.indexOf(id) + step];
    other === undefined ? link.removeAttribute("href") : link.setAttribute("href", addressOf(other));
  }
  byId("name").textContent = id;
  const count = slide.objects === null ? "" : `, ${slide.objects.toLocaleString("en")} objects`;
  const message = element("p", { className: slide.status === "failed" ? "failed" : "warning" }, slide.message);
  byId("status").replaceChildren(slide.status + count, message);
}

// A section is shown beside its reference, and a slide beside itself in another run.
async function showSlide(id) {
  const inRuns = state.runs.flatMap(({ rows }, run) => (rows.some(([one]) => one === id) ? [{ run, slide: id }] : []));
  if (inRuns.length === 0) throw new Error(`There is no slide named ${id}.`);
  const drawings = [await Drawings.of(inRuns[0])];
  const [{ reference = id } = {}] = drawings[0].table;
  const keys = reference === id ? inRuns : [{ run: 0, slide: reference }, inRuns[0]];
  if (reference !== id) drawings.unshift(await Drawings.of(keys[0]));
  const slides = await Promise.all(keys.map((key) => ask("slide", key)));
  const transform = reference !== id ? await ask("transform", keys[1]) : undefined;
  if (id !== slideInAddress()) return;

  state.panes.forEach((pane) => pane.close());
  const containers = keys.map(() => element("div", { className: "pane" }));
  byId("panes").replaceChildren(...containers);
  const titleOf = ({ run, slide }) => (reference !== id ? slide : keys.length > 1 && state.runs[run].folder);
  const panes = keys.map((key, i) => new Pane(containers[i], key, slides[i], titleOf(key)));
  Object.assign(state, { panes, editors: drawings.map((one, i) => new Editor(panes[i], one)) });
  if (transform !== null) moveTogether(state.panes, transform);
  for (const pane of state.panes) pane.map.on("click", (click) => clickOn(pane, click).catch(showError));
  showHeading(id, slides[drawings.length - 1]);
  showControls();
  showChannels(state.panes);
  showRow([]);
  showExclusion(state.editors[0]);
  teaching.know(slides[0].classes || []);
  useTool(state.tool);
}

function showPage() {
  const id = slideInAddress();
  byId("error").hidden = true;
  byId("cohort").hidden = id !== "";
  byId("slide").hidden = id === "";
  document.title = id ? `${id} - slidemill` : "slidemill";
  return id ? showSlide(id).catch(showError) : showCohort();
}

// While a job runs, the table follows it, and a slide that has just ended is opened again.
function follow(runs) {
  const statuses = () => state.runs.map(({ rows }) => (rows.find(([id]) => id === slideInAddress()) || [])[1]).join();
  const before = state.runs.length > 0 && statuses();
  state.runs = runs;
  if (!slideInAddress() || statuses() !== before) showPage();
  if (state.runs.some((run) => run.is_running)) setTimeout(() => refresh().catch(showError), 1000 * SECONDS_BETWEEN_REFRESHES);
}

const refresh = () => ask("runs").then(follow);

byId("filter").oninput = showCohort;
window.onhashchange = showPage;
document.onkeydown = press;
byId("undo").onclick = () => undo().catch(showError);
for (const button of byId("turning").children) button.onclick = () => Promise.resolve().then(() => turnGrid(state.editors[0], button.value)).catch(showError);
refresh().catch(showError);
