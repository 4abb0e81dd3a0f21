// The classes that the user teaches, how well they are learnt, and the gallery of cells to mark next.
/* exported teaching */
/* global Drawings, ask, byId, cssColor, element, newFeature, showCommands, showError, state */
"use strict";

const teaching = {
  names: [],
  lesson: { classes: [] },
  lessons: 0, // which tells the browser that the colours are new

  colorOf(name) {
    const { color = [120, 120, 120] } = this.lesson.classes.find((one) => one.name === name) || {};
    return cssColor(color);
  },

  know(names) {
    this.names = [...new Set([...this.names, ...names.filter(Boolean)])];
    const lineOf = (name, i) => {
      const { marks, correct } = this.lesson.classes.find((one) => one.name === name) || {};
      const score = correct === undefined ? "" : `, ${Math.round((100 * correct) / marks)}% right`;
      const swatch = element("span", { className: "swatch", style: `background: ${this.colorOf(name)}` });
      const className = name === byId("class").value.trim() ? "is-chosen" : "";
      return element("button", { className, onclick: () => this.choose(i) }, element("kbd", {}, i + 1), swatch, name, marks ? ` (${marks}${score})` : "");
    };
    byId("classes").replaceChildren(...this.names.map(lineOf));
  },

  choose(index) {
    if (index < this.names.length) byId("class").value = this.names[index];
    this.know([]);
  },

  async learn() {
    const [pane] = state.panes;
    this.lesson = await ask("lesson", pane.key);
    const { classes, has_model: hasModel, group } = this.lesson;
    this.know(classes.map(({ name }) => name));
    const accuracy = classes.reduce((sum, { marks, correct }) => sum + correct / marks / classes.length, 0);
    const leftOut = group ? `on the marks of each ${group} that is left out` : "on marks that are left out";
    byId("accuracy").textContent = hasModel ? `Balanced accuracy ${accuracy.toFixed(2)}, ${leftOut}.` : "Mark cells of two classes or more.";
    byId("save-model").disabled = byId("open-gallery").disabled = !hasModel;
    state.editors[0].show();
    await pane.colorBy(hasModel ? { lesson: ++this.lessons } : { column: byId("column").value });
  },

  async learnAreas() {
    byId("accuracy").textContent = "Learning the areas\u2026";
    try {
      showCommands("taught", await ask("fit-pixels", {}, { method: "POST" }));
      state.panes[0].showAreas(++this.lessons);
      byId("accuracy").textContent = "The taught areas show from near.";
    } catch (error) {
      byId("accuracy").textContent = error.message;
    }
  },

  // A click gives a cell the chosen class.
  async showGallery() {
    const { cells, slides } = await ask("gallery");
    const figureOf = (cell) => {
      const caption = element("figcaption", {}, `${cell.class}?`);
      let id;
      const onclick = async () => {
        const name = byId("class").value.trim();
        const drawings = await Drawings.of({ run: 0, slide: cell.slide });
        const mark = newFeature("Point", cell.place, name);
        await drawings.change("marks", [{ ...mark, id: (id = id || mark.id) }]);
        caption.replaceChildren(element("b", {}, name));
        await this.learn();
      };
      return element("figure", { title: cell.slide, onclick: () => onclick().catch(showError) }, element("img", { src: cell.picture, alt: "" }), caption);
    };
    byId("gallery-note").textContent = `The least certain cells of ${slides} slide(s). A click gives the one in the ring the chosen class.`;
    byId("gallery-cells").replaceChildren(...cells.map(figureOf));
    byId("gallery").hidden = false;
  },
};

byId("class").onchange = ({ target }) => teaching.know([target.value.trim()]);
byId("open-gallery").onclick = byId("more-cells").onclick = () => teaching.showGallery().catch(showError);
byId("close-gallery").onclick = () => (byId("gallery").hidden = true);
byId("save-model").onclick = () => ask("fit", {}, { method: "POST" }).then((done) => showCommands("taught", done), showError);
