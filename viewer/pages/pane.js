// One run's view of a slide: the map, its layers, its legend and its scale bar.
/* exported Pane */
/* global L, ask, cssColor, element, toMap, urlOf */
"use strict";

const PIXELS = L.extend({}, L.CRS.Simple, { transformation: new L.Transformation(1, 0, 1, 0) });

// Leaflet's own takes the map's unit for a metre.
const ScaleBar = L.Control.Scale.extend({
  _update() {
    const { mpp, maxWidth } = this.options;
    const perScreenPixel = (mpp || 1) / 2 ** this._map.getZoom();
    const decade = 10 ** Math.floor(Math.log10(maxWidth * perScreenPixel));
    const length = decade * [5, 2, 1].find((step) => step * decade <= maxWidth * perScreenPixel);
    const inMicrons = length >= 1000 ? `${length / 1000} mm` : `${length} \u00b5m`;
    this._mScale.style.width = `${length / perScreenPixel}px`;
    this._mScale.textContent = mpp ? inMicrons : `${length} px`;
  },
});

class Pane {
  // `key` names the run and the slide to the server, and `slide` is what that has said of it.
  constructor(container, key, slide, title) {
    Object.assign(this, { key, slide, layers: new Map() });
    this.bounds = L.latLngBounds(toMap([0, 0]), toMap([slide.width || 1, slide.height || 1]));
    const options = { crs: PIXELS, minZoom: -12, maxZoom: 3, fadeAnimation: false, doubleClickZoom: false };
    this.map = L.map(container, { ...options, attributionControl: false }).fitBounds(this.bounds);
    this.map.setMinZoom(Math.min(this.map.getZoom() - 1, 0));
    new ScaleBar({ imperial: false, maxWidth: 150, mpp: slide.mpp }).addTo(this.map);
    this.legend = this.addBox("bottomright", "legend");
    this.notes = this.addBox("topright", "notes");
    if (title) this.notes.append(element("b", {}, title));
    for (const note of slide.notes) this.note(note);

    if (slide.has_image) this.layers.set("image", L.layerGroup());
    if (slide.has_image && slide.channels.length === 0) this.showComposite("");
    if (slide.objects !== null) this.layers.set("objects", L.layerGroup());
    for (const query of slide.sets) this.addSet(query);
    for (const name of slide.masks) this.layers.set(name === "marks" ? "pen marks" : name, this.tiles("mask", { name }, { zIndex: 2 }));
    if (slide.regions.length > 0) this.layers.set("regions", Pane.polygons(slide.regions, "#005aff"));
    if (slide.left_out.length > 0) this.layers.set("left out", Pane.polygons(slide.left_out, "#111"));
    for (const regions of slide.outlined) this.layers.set(regions[0].name, Pane.polygons(regions, "#e6001e"));
    if (slide.measured) this.layers.set(slide.measured, this.tiles("measured", {}, { zIndex: 4 }));
  }

  static polygons(regions, color) {
    const polygonOf = ({ name, class: className, is_ignored: isIgnored, rings }) =>
      L.polygon(
        rings.map((ring) => ring.map(toMap)),
        { color, weight: 2, fill: false, dashArray: isIgnored ? "4" : null },
      ).bindTooltip(element("span", {}, [name, className].filter(Boolean).join(", ")), { sticky: true });
    return L.layerGroup(regions.map(polygonOf));
  }

  // A further set of objects has the colours of its classes.
  addSet(query) {
    const layer = L.layerGroup();
    this.layers.set(`objects: ${query.set}`, layer);
    ask("outlines", { ...this.key, ...query })
      .then(() => this.isClosed || layer.addLayer(this.tiles("objects", query, { zIndex: 2 })))
      .catch((error) => this.note(`${query.set} is not shown: ${error.message}`));
  }

  addBox(position, name) {
    const box = element("div", { className: `box ${name}` });
    L.DomEvent.disableClickPropagation(box).disableScrollPropagation(box);
    Object.assign(L.control({ position }), { onAdd: () => box }).addTo(this.map);
    return box;
  }

  note(text) {
    if (!this.notes.textContent.includes(text)) this.notes.append(element("p", { className: "warning" }, text));
  }

  // A picture that fails does not tell why, so the first is asked for again.
  tiles(path, query, options) {
    const url = `${urlOf(path, { ...this.key, ...query })}&z={z}&x={x}&y={y}`;
    const explain = ({ coords: { x, y, z } }) =>
      fetch(urlOf(path, { ...this.key, ...query, x, y, z }))
        .then((response) => response.ok || response.text().then((text) => this.note(text)))
        .catch(() => this.note("The viewer does not answer"));
    return L.tileLayer(url, { minZoom: -12, maxZoom: 3, bounds: this.bounds, ...options }).once("tileerror", explain);
  }

  showComposite(show) {
    if (this.isClosed) return;
    this.layers.get("image").clearLayers().addLayer(this.tiles("image", { show }, { zIndex: 1, maxNativeZoom: 0 }));
  }

  showAreas(lesson) {
    if (this.areas) this.areas.remove();
    this.areas = lesson && this.tiles("areas", { lesson }, { zIndex: 4 }).addTo(this.map);
  }

  showLayers(hidden) {
    for (const [name, layer] of this.layers) hidden.has(name) ? layer.remove() : layer.addTo(this.map);
    this.legend.hidden = hidden.has("objects");
  }

  // The legend comes first. Tiles that waited for the column would take up all connections, and hold back the image.
  // The query has a column, perhaps with a cut-off, or else the number of a lesson. The result is the legend.
  async colorBy(wanted) {
    if (!this.layers.has("objects")) return {};
    const query = (this.query = { ...wanted, column: this.slide.columns.includes(wanted.column) ? wanted.column : "" });
    if (!this.objects) this.legend.replaceChildren("Reading the objects\u2026");
    const legend = await ask("legend", { ...this.key, ...query });
    if (query !== this.query || this.isClosed) return legend;
    this.showLegend(query.lesson ? "Taught" : query.column, legend);
    this.objects = this.tiles("objects", query, { zIndex: 3 });
    this.layers.get("objects").clearLayers().addLayer(this.objects);
    if (!this.outlines) this.outlines = this.readOutlines();
    return legend;
  }

  async readOutlines() {
    try {
      await ask("outlines", this.key);
      if (!this.isClosed) this.objects.redraw();
    } catch (error) {
      this.note(`Only centroids are shown: ${error.message}`);
    }
  }

  showLegend(column, { classes, ramp, low, high }) {
    const patch = (className, background) => element("span", { className, style: `background: ${background}` });
    const lineOf = ({ name, color, objects }) =>
      element("div", {}, patch("swatch", cssColor(color)), objects === null ? name : `${name} (${objects.toLocaleString("en")})`);
    const lines = classes
      ? classes.map(lineOf)
      : [element("div", {}, low, patch("ramp", `linear-gradient(to right, ${ramp.map(cssColor)})`), high)];
    this.legend.replaceChildren(element("b", {}, column || "Density, from afar"), ...lines);
  }

  // Gives the pairs of a column and its text. A look marks the object, and finds those of the further sets too.
  async pick({ latlng }, isLook) {
    const place = { ...this.key, x: latlng.lng, y: latlng.lat, reach: 6 / 2 ** this.map.getZoom() };
    let cells = this.layers.has("objects") ? await ask("object", place) : [];
    for (const { set } of isLook ? this.slide.sets : []) {
      if (cells.length === 0 && this.map.hasLayer(this.layers.get(`objects: ${set}`))) cells = await ask("object", { ...place, set });
    }
    if (this.mark) this.mark.remove();
    const style = { radius: 4, color: "#000", weight: 2, fillColor: "#fff", fillOpacity: 1, interactive: false };
    if (isLook && cells.length > 0) this.mark = L.circleMarker(toMap([+cells[1][1], +cells[2][1]]), style).addTo(this.map);
    return cells;
  }

  close() {
    this.isClosed = true;
    this.map.remove();
  }
}
