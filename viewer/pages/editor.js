// Shows a slide's drawings on its pane, and turns clicks and drags into changes of them.
/* exported Editor, TOOLS, IGNORE, EXCLUDED */
/* global L, Drawings, byId, classOf, element, newFeature, teaching, toMap */
"use strict";

const IGNORE = "Ignore*";
const EXCLUDED = "Excluded slide";
const AREA_HINT = "Drag a loop, or click the corners and then the first again. The arrow keys move the view.";

// A tool without a class of its own takes the chosen one.
const TOOLS = {
  look: { label: "Look", hint: "Click on a cell to see its row." },
  select: { label: "Select", hint: "Click on a drawing. Drag its square to move it, and its dots to reshape it." },
  region: { label: "Region", purpose: "regions", shape: "area", hint: AREA_HINT },
  leave: { label: "Leave out", purpose: "corrections", shape: "area", className: IGNORE, hint: AREA_HINT },
  epithelium: { label: "Paint epithelium", purpose: "corrections", shape: "area", className: "epithelium", hint: AREA_HINT },
  stroma: { label: "Paint stroma", purpose: "corrections", shape: "area", className: "stroma", hint: AREA_HINT },
  delete: { label: "Delete cell", purpose: "corrections", shape: "cell", className: IGNORE, hint: "Click on a false cell." },
  reclass: { label: "Change class", purpose: "corrections", shape: "cell", hint: "Click on a cell to give it the chosen class." },
  teach: { label: "Teach cells", purpose: "marks", shape: "cell", hint: "Choose a class with its key, and click on its cells." },
  stroke: { label: "Teach areas", purpose: "strokes", shape: "area", hint: "Drag small loops within areas of the chosen class." },
  core: { label: "Add core", purpose: "regions", shape: "core", hint: "Click on a core. Then give it its name." },
  landmark: { label: "Landmarks", purpose: "landmarks", shape: "point", hint: "Click on one place in both sections, for 4 places or more." },
};

const mapCorners = (coordinates, move) => (Array.isArray(coordinates[0]) ? coordinates.map((part) => mapCorners(part, move)) : move(coordinates));
const ringsOf = ({ type, coordinates }) => (type === "Polygon" ? coordinates : type === "MultiPolygon" ? coordinates.flat() : []);

class Editor {
  constructor(pane, drawings) {
    Object.assign(this, { pane, drawings, corners: [], selected: null, layer: L.layerGroup().addTo(pane.map) });
    drawings.onChange = () => this.show();
    pane.map.on("mousedown", (event) => this.tool.shape === "area" && this.drag(event));
    this.use(TOOLS.look);
  }

  // The files count from the slide's bounds, as QuPath does.
  toFile({ lng, lat }) {
    const { bounds, width, height } = this.pane.slide;
    const within = (value, most, origin) => Math.round(100 * (Math.min(Math.max(value, 0), most) - origin)) / 100;
    return [within(lng, width, bounds[0]), within(lat, height, bounds[1])];
  }

  fromFile([x, y]) {
    return toMap([x + this.pane.slide.bounds[0], y + this.pane.slide.bounds[1]]);
  }

  use(tool) {
    Object.assign(this, { tool, corners: [] });
    tool.shape === "area" ? this.pane.map.dragging.disable() : this.pane.map.dragging.enable();
    this.pane.map.getContainer().classList.toggle("is-drawing", Boolean(tool.shape));
    this.select(null);
  }

  add(type, coordinates, name) {
    const className = this.tool.className || byId("class").value.trim();
    return this.drawings.change(this.tool.purpose, [newFeature(type, coordinates, className, name)]);
  }

  // A press that hardly moves is a click on a corner.
  drag({ containerPoint: start, latlng }) {
    const { map } = this.pane;
    const points = [start];
    const line = L.polyline([latlng], { color: "#111", weight: 2, interactive: false }).addTo(map);
    const follow = (event) => points.push(event.containerPoint) && line.addLatLng(event.latlng);
    const end = () => {
      map.off("mousemove", follow).removeLayer(line);
      if (points.every((point) => point.distanceTo(start) < 6)) return this.addCorner(start);
      this.corners = L.LineUtil.simplify(points, 1).map((point) => this.toFile(map.containerPointToLatLng(point)));
      return this.close();
    };
    map.on("mousemove", follow);
    document.addEventListener("mouseup", end, { once: true });
  }

  addCorner(point) {
    const { map } = this.pane;
    const [first] = this.corners;
    if (this.corners.length >= 3 && map.latLngToContainerPoint(this.fromFile(first)).distanceTo(point) < 8) return this.close();
    this.corners.push(this.toFile(map.containerPointToLatLng(point)));
    return this.show();
  }

  async close() {
    const corners = this.corners.splice(0);
    if (corners.length < 3) return this.show();
    const names = new Set(this.drawings.features("regions").map(({ properties }) => properties && properties.name));
    let number = 1;
    while (names.has(`region ${number}`)) number += 1;
    await this.add("Polygon", [[...corners, corners[0]]], this.tool === TOOLS.region ? `region ${number}` : undefined);
    return this.tool === TOOLS.stroke && teaching.learnAreas();
  }

  // A cell has one point at most for each purpose, and a second click with the same class takes it away.
  markCell(place) {
    const { purpose, className = byId("class").value.trim() } = this.tool;
    if (!className) throw new Error("Type the name of a class first.");
    const at = this.toFile(toMap(place));
    const isThere = ({ geometry: { type, coordinates } }) => type === "Point" && Math.hypot(coordinates[0] - at[0], coordinates[1] - at[1]) < 1;
    const old = this.drawings.features(purpose).find(isThere);
    if (old && classOf(old) === className) return this.drawings.remove(purpose, [old]);
    const mark = newFeature("Point", at, className);
    return this.drawings.change(purpose, [old ? { ...mark, id: old.id } : mark]);
  }

  select(selected) {
    this.selected = selected;
    this.show();
    const feature = this.selectedFeature();
    byId("selection").hidden = !feature;
    if (!feature) return;
    byId("selected-name").value = (feature.properties && feature.properties.name) || "";
    byId("selected-class").value = classOf(feature);
    byId("selected-name").onchange = ({ target }) => this.rename({ name: target.value.trim() });
    byId("selected-class").onchange = ({ target }) => this.rename({ classification: newFeature("", [], target.value.trim()).properties.classification });
    byId("remove").onclick = () => this.removeSelected();
  }

  selectedFeature() {
    return this.selected && this.drawings.features(this.selected.purpose).find(({ id }) => id === this.selected.id);
  }

  rename(changes) {
    const feature = this.selectedFeature();
    const properties = { ...feature.properties, ...changes };
    const core = this.drawings.table.find((row) => "name" in changes && row.core === changes.name);
    if (core) properties.classification = newFeature("", [], core.map_patient).properties.classification;
    this.drawings.change(this.selected.purpose, [{ ...feature, properties }]);
    this.select(this.selected);
  }

  removeSelected() {
    if (this.selectedFeature()) this.drawings.remove(this.selected.purpose, [this.selectedFeature()]);
    this.select(null);
  }

  show() {
    if (this.pane.isClosed) return;
    this.layer.clearLayers();
    for (const feature of this.drawings.earlier) this.showFeature("earlier", feature);
    for (const purpose of Object.keys(this.drawings.saved)) {
      for (const feature of this.drawings.features(purpose)) this.showFeature(purpose, feature);
    }
    if (this.selectedFeature()) this.showHandles(this.selected.purpose, this.selectedFeature());
    const style = { color: "#111", weight: 2, dashArray: "5", interactive: false };
    const corners = this.corners.map((corner) => this.fromFile(corner));
    for (const shape of [L.polyline(corners, style), ...corners.map((at) => L.circleMarker(at, { ...style, radius: 3 }))]) shape.addTo(this.layer);
  }

  showFeature(purpose, feature) {
    const className = classOf(feature);
    if (className === EXCLUDED) return;
    const isTaught = purpose === "marks" || purpose === "strokes";
    const color = { [IGNORE]: "#111", epithelium: "#c80000", stroma: "#3c8c3c" }[purpose === "corrections" && className] || "#005aff";
    const fillColor = isTaught ? teaching.colorOf(className) : color;
    const interactive = this.tool === TOOLS.select && purpose !== "earlier";
    const style = { color: isTaught ? fillColor : color, fillColor, weight: 2, fillOpacity: purpose === "regions" ? 0.03 : 0.12, interactive };
    const shape = L.geoJSON(feature, {
      coordsToLatLng: (place) => this.fromFile(place),
      pointToLayer: (_, at) => L.circleMarker(at, { ...style, radius: 5, color: "#fff", fillOpacity: 1 }),
      style: feature.geometry.type === "Point" ? undefined : { ...style, dashArray: purpose === "earlier" ? "2 5" : null },
    }).addTo(this.layer);
    shape.on("click", () => this.select({ purpose, id: feature.id }));
    const name = feature.properties && feature.properties.name;
    const label = { regions: [name, className], earlier: [name, className], landmarks: [className] }[purpose] || [];
    const options = { permanent: true, direction: purpose === "landmarks" ? "right" : "center", className: "label" };
    if (label.some(Boolean)) shape.bindTooltip(element("span", {}, label.filter(Boolean).join("\n")), options);
  }

  // A dot on an edge becomes a corner when it is dragged, and a right click removes a corner.
  showHandles(purpose, feature) {
    const geometry = JSON.parse(JSON.stringify(feature.geometry));
    const save = () => this.drawings.change(purpose, [{ ...feature, geometry }]);
    const handle = (at, className, move) =>
      L.marker(at, { draggable: true, icon: L.divIcon({ className: `handle ${className}`, iconSize: [10, 10] }) })
        .on("dragend", ({ target }) => save(move(target.getLatLng())))
        .addTo(this.layer);
    const middle = L.geoJSON(feature, { coordsToLatLng: (place) => this.fromFile(place) }).getBounds().getCenter();
    handle(middle, "whole", ({ lng, lat }) => {
      geometry.coordinates = mapCorners(geometry.coordinates, ([x, y]) => [x + lng - middle.lng, y + lat - middle.lat]);
    });
    const view = this.pane.map.getBounds();
    for (const ring of ringsOf(geometry)) {
      const splice = (...change) => {
        ring.pop();
        ring.splice(...change);
        ring.push(ring[0]);
      };
      ring.slice(0, -1).forEach((corner, i) => {
        const [from, to] = [this.fromFile(corner), this.fromFile(ring[i + 1])];
        if (!view.pad(1).contains(from)) return;
        handle(from, "corner", (at) => splice(i, 1, this.toFile(at))).on("contextmenu", () => ring.length > 4 && save(splice(i, 1)));
        if (this.pane.map.latLngToContainerPoint(from).distanceTo(this.pane.map.latLngToContainerPoint(to)) < 30) return;
        handle(L.latLngBounds(from, to).getCenter(), "edge", (at) => splice(i + 1, 0, this.toFile(at)));
      });
    }
  }

  // Enter closes an area, Escape gives it up, and Delete removes what is selected.
  press(key) {
    if (key === "Enter") this.close();
    if (key === "Escape") this.use(this.tool);
    if (key === "Delete" || key === "Backspace") this.removeSelected();
  }

  undo() {
    return this.corners.length > 0 ? this.show(this.corners.pop()) : Drawings.undo();
  }
}
