// The cohort's table, and the page of one slide. The part of the address after # names the slide.
/* global Drawing, Pane, ask, byId, element, showChannels, showError */
"use strict";

const MOST_ROWS = 1000;
const SECONDS_BETWEEN_REFRESHES = 3;
const REAL = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const collator = new Intl.Collator("en", { numeric: true });

const state = {
  runs: [],
  panes: [],
  order: { column: null, sign: 1 },
  shownLayers: new Set(["image", "objects", "regions", "hot spot"]),
  column: null, // until the user has chosen one
  drawings: new Map(),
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
}

// Runs may have different scales, but their maps are in the same pixels.
function moveTogether(panes) {
  let leader = null;
  for (const pane of panes) {
    pane.map.on("move", () => {
      if (leader) return;
      leader = pane;
      for (const { map } of panes.filter((other) => other !== pane)) {
        map.setView(pane.map.getCenter(), pane.map.getZoom(), { animate: false });
      }
      leader = null;
    });
  }
}

function showControls() {
  const { panes, shownLayers } = state;
  const apply = () => panes.forEach((pane) => pane.showLayers(shownLayers));
  const boxFor = (name) => {
    const onchange = ({ target }) => apply(target.checked ? shownLayers.add(name) : shownLayers.delete(name));
    return element("label", {}, element("input", { type: "checkbox", checked: shownLayers.has(name), onchange }), ` ${name}`);
  };
  byId("layers").replaceChildren(...[...new Set(panes.flatMap((pane) => [...pane.layers.keys()]))].map(boxFor));
  apply();

  const columns = [...new Set(panes.flatMap((pane) => pane.slide.columns))];
  const color = () => panes.forEach((pane) => pane.colorBy(byId("column").value).catch((error) => pane.note(error.message)));
  byId("column").replaceChildren(new Option("nothing", ""), ...columns.map((name) => new Option(name, name)));
  byId("column").value = ["", ...columns].includes(state.column) ? state.column : panes[0].slide.class || "";
  byId("column").onchange = ({ target }) => color((state.column = target.value));
  color();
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

async function showSlide(id) {
  const keys = state.runs.flatMap(({ rows }, run) => (rows.some(([one]) => one === id) ? [{ run, slide: id }] : []));
  if (keys.length === 0) throw new Error(`There is no slide named ${id}.`);
  const slides = await Promise.all(keys.map((key) => ask("slide", key)));
  if (id === slideInAddress()) openPanes(id, keys, slides);
}

function openPanes(id, keys, slides) {
  state.panes.forEach((pane) => pane.close());
  const containers = keys.map(() => element("div", { className: "pane" }));
  byId("panes").replaceChildren(...containers);
  const titleOf = ({ run }) => (state.runs.length > 1 ? state.runs[run].folder : "");
  state.panes = keys.map((key, i) => new Pane(containers[i], key, slides[i], titleOf(key)));
  moveTogether(state.panes);

  const drawing = state.drawings.get(id) || state.drawings.set(id, new Drawing()).get(id);
  drawing.attach(state.panes[0]);
  for (const pane of state.panes) {
    const isDrawnOn = () => drawing.corners && pane === drawing.pane;
    pane.map.on("click", (click) => (isDrawnOn() ? drawing.add(click) : pane.pick(click).then(showRow, showError)));
  }
  showHeading(id, slides[0]);
  showControls();
  showChannels(state.panes);
  showRow([]);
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
window.onbeforeunload = () => ([...state.drawings.values()].every((drawing) => drawing.isSaved) ? undefined : true);
refresh().catch(showError);
