// Shows the data that report/report.cpp has put into the page. It goes on from plots.js.
/* global ACCENT, Chart, byId, data, element, figure, plot */

const SLIDES_PER_PAGE = 49;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const REAL = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const format = (value) => (typeof value === "number" ? (Math.abs(value) >= 100 ? WHOLE : REAL).format(value) : value || "");

const cell = (value, className = "") =>
  element("td", { className: `${className} ${typeof value === "number" ? "number" : ""}` }, format(value));
const table = (heads, rows) =>
  element("table", {}, element("tr", {}, ...heads), ...rows.map((cells) => element("tr", {}, ...cells)));
const heads = (...names) => names.map((name) => element("th", {}, name));

function choose(slide) {
  showSlide(slide);
  byId("chosen").scrollIntoView();
}

const linkTo = (slide) => element("button", { className: "link", onclick: () => choose(slide) }, slide.id);

function showTotals() {
  const { run, slides } = data;
  const statuses = Object.entries(run.slides.by_status).map(([status, count]) => `${format(count)} ${status}`);
  const stop = run.state === "done" ? "" : ` The job has stopped early: ${run.stop_reason}.`;
  byId("totals").append(
    `${format(slides.length)} slide(s): ${statuses.join(", ")}. ${format(run.objects)} objects, ` +
      `in ${format(run.seconds)} s on ${run.ranks} rank(s).${stop}`,
  );
  byId("command").append(`Version ${run.version}, started ${run.started}: `, element("code", {}, run.command.join(" ")));
}

function showNotices() {
  const { warnings = [], incidents = [] } = data.run;
  const notices = [...warnings, ...incidents.map(({ rank, what }) => `rank ${rank} ${what}`)];
  byId("notices").hidden = notices.length === 0;
  for (const notice of notices) byId("notices").append(element("p", { className: "partial" }, notice));
}

function showList(id, names, slides, cellsOf) {
  byId(id).hidden = slides.length === 0;
  byId(id).firstElementChild.append(` (${format(slides.length)})`);
  const rows = slides.map((slide) => [cell(linkTo(slide)), ...cellsOf(slide)]);
  byId(id).append(element("div", { className: "scroll" }, table(heads("slide", ...names), rows)));
}

function showLists() {
  const { slides } = data;
  const doubts = (slide) => [...slide.concerns, ...slide.oddities.map(({ column }) => `an unusual ${column}`)];
  const doubtful = slides.filter((slide) => doubts(slide).length > 0);
  doubtful.sort((a, b) => b.concerns.length - a.concerns.length || b.oddities.length - a.oddities.length);
  showList("first", ["why"], doubtful, (slide) => [cell(doubts(slide).join("; "))]);
  const failed = slides.filter((slide) => slide.status === "failed");
  showList("failures", ["reason", "path"], failed, (slide) => [cell(slide.message, "failed"), cell(slide.path)]);
  const warned = slides.filter((slide) => slide.status !== "failed" && (slide.message || slide.status === "no_tissue"));
  showList("warnings", ["status", "message"], warned, (slide) => [cell(slide.status, slide.status), cell(slide.message)]);
  const odd = slides.filter((slide) => slide.oddities.length > 0).sort((a, b) => b.oddities.length - a.oddities.length);
  const describe = ({ column, value, median }) => `${column} ${format(value)} (median ${format(median)})`;
  showList("oddities", ["how"], odd, (slide) => [cell(slide.oddities.map(describe).join("; "))]);
}

// The table of slides, and the thumbnails of its page.
const columns = [
  { name: "id", of: (slide) => slide.id },
  { name: "status", of: (slide) => slide.status },
  ...data.columns.map((name, i) => ({ name, of: (slide) => slide.values[i] })),
  ...data.manifest_columns.map((name, i) => ({ name, of: (slide) => slide.cells[i] || null })),
  { name: "stain", of: (slide) => slide.stain || null },
  { name: "message", of: (slide) => slide.message || null },
];
const view = { column: null, sign: 1, page: 0 };
const collator = new Intl.Collator("en", { numeric: true });

// Empty cells come last, either way.
function compare(a, b) {
  if (a === null || b === null) return (a === null) - (b === null);
  return view.sign * (Number.isNaN(a - b) ? collator.compare(a, b) : a - b);
}

function slidesInView() {
  const wanted = byId("filter").value.toLowerCase();
  const text = (slide) => [slide.id, slide.status, slide.message, ...slide.cells].join("\n").toLowerCase();
  const slides = data.slides.filter((slide) => text(slide).includes(wanted));
  return view.column ? slides.sort((a, b) => compare(view.column.of(a), view.column.of(b))) : slides;
}

function changeView(change) {
  Object.assign(view, change);
  showPage();
}

function sortingHead(column) {
  const isSorted = view.column === column;
  const onclick = () => changeView({ column, sign: isSorted ? -view.sign : 1, page: 0 });
  const ariaSort = isSorted ? (view.sign > 0 ? "ascending" : "descending") : "none";
  return element("th", { ariaSort, onclick }, element("button", {}, column.name));
}

function rowOf(slide) {
  const isOdd = (column) => slide.oddities.some((oddity) => oddity.column === column.name);
  const others = columns.slice(2).map((column) => cell(column.of(slide), isOdd(column) ? "odd" : ""));
  return [cell(linkTo(slide)), cell(slide.status, slide.status), ...others];
}

function showPage() {
  const slides = slidesInView();
  const first = view.page * SLIDES_PER_PAGE;
  const page = slides.slice(first, first + SLIDES_PER_PAGE);
  byId("page").textContent = `${page.length > 0 ? first + 1 : 0} to ${first + page.length} of ${format(slides.length)}`;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + page.length >= slides.length;
  byId("table").replaceChildren(table(columns.map(sortingHead), page.map(rowOf)));
  const kind = byId("overlay").checked ? "thumbnail" : "plain";
  const thumbnail = (slide) =>
    figure(element("img", { src: slide[kind], alt: "", onclick: () => choose(slide) }), linkTo(slide));
  byId("thumbnails").replaceChildren(...page.filter((slide) => slide.thumbnail).map(thumbnail));
}

// One slide, and its features against the cohort's.
const features = data.features.flatMap((feature) => {
  const all = data.slides.map((slide) => (slide.histograms || {})[feature.column]).filter(Boolean);
  return all.length > 0 ? [{ ...feature, counts: all[0].map((_, bin) => sum(all.map((counts) => counts[bin]))) }] : [];
});

// The cut-offs of the first step that grades this column.
function cutOffsOf(column) {
  const steps = (data.run.pipeline.stages || []).flatMap((stage) => stage.steps || []);
  const step = steps.find(({ op, in: inputs }) => op === "classify" && `${(inputs || [])[1]}_mean` === column);
  if (!step) return [];
  if ("positive" in step) return [["positive", step.positive]];
  return [step.weak, step.moderate, step.strong].map((value, grade) => [`${grade + 1}+`, value]);
}

function histogram({ column, low, high, is_logarithmic: isLogarithmic, counts }, chosenCounts) {
  const valueAt = (share) => (isLogarithmic ? low * (high / low) ** share : low + (high - low) * share);
  const outline = (all) => ({
    data: [...all, 0].map((count, bin) => ({ x: valueAt(bin / all.length), y: count / sum(all) })),
    stepped: "before",
  });
  const lines = [{ ...outline(counts), fill: true, backgroundColor: "#c3cbe6", borderWidth: 0 }];
  if (chosenCounts) lines.unshift({ ...outline(chosenCounts), borderColor: ACCENT, borderWidth: 1.5 });
  const top = Math.max(...lines.flatMap((line) => line.data.map(({ y }) => y || 0)));
  const cutOffs = cutOffsOf(column);
  for (const [, x] of cutOffs) {
    lines.unshift({ data: [0, top].map((y) => ({ x, y })), borderColor: "#c8141e", borderWidth: 1, borderDash: [4, 3] });
  }
  const x = { type: isLogarithmic ? "logarithmic" : "linear", min: low, max: high, ticks: { maxRotation: 0 } };
  const scales = { x, y: { display: false, min: 0, max: top } };
  const chart = plot([400, 150], lines.map((line) => ({ ...line, showLine: true, pointRadius: 0 })), { scales });
  const legend = cutOffs.map(([name, value]) => `; ${name} from ${value}`).join("");
  return figure(chart, element("b", {}, column), ` ${format(sum(counts))} objects${legend}`);
}

function showSlide(slide) {
  const crops = (slide.crops || []).map(({ picture, x, y, objects }) =>
    figure(element("img", { src: picture, alt: "" }), `${objects} objects at x = ${x}, y = ${y}`),
  );
  const thumbnails = [slide.plain, slide.thumbnail].filter(Boolean).map((src) => figure(element("img", { src, alt: "" })));
  const maps = (slide.maps || []).map(({ picture, class: name, objects, top_per_mm2: top }) =>
    figure(
      element("img", { src: picture, alt: "" }),
      element("b", {}, name),
      ` ${format(objects)} objects${objects > 0 && top ? `; yellow is ${format(top)} per mm\u00b2` : ""}`,
    ),
  );
  const pictures = (slide.pictures || []).map(({ picture, caption }) => figure(element("img", { src: picture, alt: "" }), caption));
  const files = ["summary.json", ...(slide.thumbnail ? ["overview.png"] : []), ...(slide.files || [])];
  const link = (name) => [" ", element("a", { href: `./${encodeURIComponent(slide.id)}/${name}` }, name)];
  const lack = "A large cohort has crops for some slides only. slidemill preview shows any place.";
  byId("chosen").replaceChildren(
    element("h2", {}, slide.id),
    element("p", { className: slide.status }, slide.message),
    element("p", { className: "note" }, slide.path, ...files.flatMap(link)),
    element("div", { className: "gallery" }, ...thumbnails, ...crops),
    element("div", { className: "gallery", id: "maps" }, ...maps, ...pictures),
    element("p", { className: "note" }, slide.thumbnail && !slide.crops ? lack : ""),
  );
  byId("distributions").hidden = features.length === 0;
  for (const canvas of byId("histograms").querySelectorAll("canvas")) Chart.getChart(canvas).destroy();
  byId("histograms").replaceChildren(...features.map((feature) => histogram(feature, (slide.histograms || {})[feature.column])));
}

function showTime() {
  const seconds = new Map();
  for (const step of data.run.steps) {
    const name = step.operation || step.name;
    const byDevice = seconds.get(name) || seconds.set(name, {}).get(name);
    for (const [device, cost] of Object.entries(step.devices)) byDevice[device] = (byDevice[device] || 0) + cost.seconds;
  }
  const devices = [...new Set([...seconds.values()].flatMap(Object.keys))].sort();
  const totals = [...seconds].map(([name, byDevice]) => ({ name, byDevice, total: sum(Object.values(byDevice)) }));
  totals.sort((a, b) => b.total - a.total);
  const whole = sum(totals.map(({ total }) => total));
  const rows = totals.map(({ name, byDevice, total }) => [
    cell(name),
    ...devices.map((device) => cell(byDevice[device])),
    cell(Math.round((1000 * total) / whole) / 10),
    cell(element("div", { className: "bar", style: `width: ${(400 * total) / totals[0].total}px` })),
  ]);
  byId("time").append(
    element("p", { className: "note" }, "Summed over all ranks and threads, for the latest run of the command."),
    table(heads("operation", ...devices.map((device) => `${device}, s`), "%", ""), rows),
  );
}

byId("filter").oninput = () => changeView({ page: 0 });
byId("overlay").onchange = showPage;
byId("previous").onclick = () => changeView({ page: view.page - 1 });
byId("next").onclick = () => changeView({ page: view.page + 1 });
showTotals();
showNotices();
showLists();
showPage();
showSlide(data.slides.find((slide) => slide.crops) || data.slides[0]);
showTime();
