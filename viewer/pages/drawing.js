// Regions that the user draws, and their file in the GeoJSON that QuPath writes.
/* exported Drawing */
/* global L, ask, byId, element, showError, toMap */
"use strict";

class Drawing {
  constructor() {
    this.regions = [];
    this.corners = null; // those of the region that is being drawn
    this.isSaved = true;
  }

  // A drawing outlasts a visit to another slide.
  attach(pane) {
    this.pane = pane;
    this.layer = L.layerGroup().addTo(pane.map);
    byId("draw").onclick = () => (this.corners ? this.close() : this.begin());
    byId("undo").onclick = () => this.undo();
    byId("save").onclick = () => this.save().catch(showError);
    byId("download").onclick = () => this.download();
    this.show("");
  }

  begin() {
    this.corners = [];
    this.show("Click the corners. Then click the first again, or press Finish.");
  }

  add({ latlng, containerPoint }) {
    const [first] = this.corners;
    const isAtFirst = first && this.pane.map.latLngToContainerPoint(toMap(first)).distanceTo(containerPoint) < 8;
    if (isAtFirst && this.corners.length >= 3) return this.close();
    const within = (value, most) => Math.round(10 * Math.min(Math.max(value, 0), most)) / 10;
    this.corners.push([within(latlng.lng, this.pane.slide.width), within(latlng.lat, this.pane.slide.height)]);
    this.show();
  }

  close() {
    if (this.corners && this.corners.length >= 3) {
      this.regions.push({ corners: this.corners, className: byId("class").value.trim() });
      this.isSaved = false;
    }
    this.corners = null;
    this.show(`${this.regions.length} region(s) drawn.`);
  }

  undo() {
    (this.corners || this.regions).pop();
    this.isSaved = this.regions.length === 0;
    this.show(this.corners ? undefined : `${this.regions.length} region(s) drawn.`);
  }

  show(hint) {
    if (hint !== undefined) byId("hint").textContent = hint;
    byId("draw").textContent = this.corners ? "Finish" : "Draw";
    byId("save").disabled = byId("download").disabled = this.regions.length === 0;
    this.pane.map.getContainer().classList.toggle("is-drawing", this.corners !== null);
    const style = { color: "#111", weight: 2, fillOpacity: 0.05, interactive: false };
    this.layer.clearLayers();
    for (const { corners, className } of this.regions) {
      const polygon = L.polygon(corners.map(toMap), style).addTo(this.layer);
      if (className) polygon.bindTooltip(element("span", {}, className), { permanent: true, direction: "center" });
    }
    if (!this.corners) return;
    L.polyline(this.corners.map(toMap), { ...style, dashArray: "5" }).addTo(this.layer);
    for (const corner of this.corners) L.circleMarker(toMap(corner), { ...style, radius: 3 }).addTo(this.layer);
  }

  // QuPath counts from the slide's bounds.
  asText() {
    this.close();
    const [left, top] = this.pane.slide.bounds;
    const features = this.regions.map(({ corners, className }, i) => ({
      type: "Feature",
      geometry: { type: "Polygon", coordinates: [[...corners, corners[0]].map(([x, y]) => [x - left, y - top])] },
      properties: {
        objectType: "annotation",
        name: `region ${i + 1}`,
        classification: className ? { name: className, color: [200, 0, 0] } : undefined,
      },
    }));
    return JSON.stringify({ type: "FeatureCollection", features });
  }

  async save() {
    const headers = { "Content-Type": "application/geo+json" };
    const { file } = await ask("regions", this.pane.key, { method: "POST", headers, body: this.asText() });
    this.isSaved = true;
    this.show(`Saved. Use it as --roi ${file}`);
  }

  download() {
    const href = URL.createObjectURL(new Blob([this.asText()], { type: "application/geo+json" }));
    element("a", { href, download: `${this.pane.key.slide}.geojson` }).click();
    this.isSaved = true;
  }
}
