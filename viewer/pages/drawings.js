// What is drawn on one slide, as GeoJSON features by purpose. Each change is saved as it is made, and can be undone.
/* exported Drawings, classOf, newFeature */
/* global ask, byId, showError */
"use strict";

function classOf({ properties }) {
  const { classification } = properties || {};
  return (classification && classification.name) || (typeof classification === "string" ? classification : "");
}

function newFeature(type, coordinates, className, name) {
  const classification = className ? { name: className, color: [200, 0, 0] } : undefined;
  const properties = { objectType: "annotation", name, classification };
  return { type: "Feature", id: crypto.randomUUID(), geometry: { type, coordinates }, properties };
}

class Drawings {
  static async of(key) {
    const drawings = Drawings.all.get(key.slide) || Drawings.all.set(key.slide, new Drawings(key)).get(key.slide);
    await drawings.saving;
    const { features, files, earlier, table } = await ask("drawn", key);
    return Object.assign(drawings, { saved: features, files, earlier, table });
  }

  static areAllSaved() {
    return [...Drawings.all.values()].every(({ unsaved }) => unsaved.length === 0);
  }

  constructor(key) {
    Object.assign(this, { key, unsaved: [], saving: Promise.resolve(), onChange() {} });
  }

  // A change that is not saved yet shows too.
  features(purpose) {
    const byKey = new Map(this.saved[purpose].map((feature) => [feature.id, feature]));
    for (const change of this.unsaved.filter((one) => one.purpose === purpose)) {
      for (const feature of change.features) byKey.set(feature.id, feature);
    }
    return [...byKey.values()].filter(({ geometry }) => geometry);
  }

  // Only the changed features are sent, so two tabs lose nothing. One without a geometry is removed.
  change(purpose, features, { isUndo = false, joinsLast = false } = {}) {
    const present = new Map(this.features(purpose).map((feature) => [feature.id, feature]));
    const before = features.map(({ id }) => present.get(id) || { id, geometry: null });
    if (!isUndo && !joinsLast) Drawings.history.push([]);
    if (!isUndo) Drawings.history[Drawings.history.length - 1].push(() => this.change(purpose, before, { isUndo: true }));
    this.unsaved.push({ purpose, features });
    this.onChange();
    return this.save();
  }

  remove(purpose, features) {
    return this.change(purpose, features.map(({ id }) => ({ id, geometry: null })));
  }

  static undo() {
    return Promise.all((Drawings.history.pop() || []).map((step) => step()));
  }

  // Changes go in order. After a failure they wait for the next try.
  save() {
    const send = async () => {
      while (this.unsaved.length > 0) {
        const [{ purpose, features }] = this.unsaved;
        const headers = { "Content-Type": "application/geo+json" };
        this.saved[purpose] = await ask(purpose, this.key, { method: "POST", headers, body: JSON.stringify(features) });
        this.unsaved.shift();
      }
    };
    const tell = (error) => {
      if (error) showError(new Error(`Not saved: ${error.message}`));
      if (!error && !byId("save-again").hidden) byId("error").hidden = true;
      byId("save-again").hidden = Drawings.areAllSaved();
      byId("saved").textContent = Drawings.areAllSaved() ? "Saved." : "NOT saved.";
      this.onChange();
    };
    byId("saved").textContent = "Saving\u2026";
    return (this.saving = this.saving.then(send).then(tell, tell));
  }
}
Drawings.all = new Map();
Drawings.history = [];

byId("save-again").onclick = () => Drawings.all.forEach((drawings) => drawings.save());
window.onbeforeunload = () => (Drawings.areAllSaved() ? undefined : true);
