// The controls of a composite: which channels show, in what colour, and between which values.
/* exported showChannels */
/* global ask, byId, element, showError */
"use strict";

// The first pane with channels gives the list, and all panes that have them follow.
function showChannels(allPanes) {
  const panes = allPanes.filter((pane) => pane.slide.channels.length > 0);
  byId("composite").hidden = panes.length === 0;
  if (panes.length === 0) return;

  const rows = panes[0].slide.channels.map(({ name, color, is_shown: isShown, range = ["", ""] }) => {
    const end = (value, which) => element("input", { type: "number", min: 0, max: 65535, value, ariaLabel: `${which} of ${name}` });
    return {
      name,
      box: element("input", { type: "checkbox", checked: isShown }),
      color: element("input", { type: "color", value: color, ariaLabel: `colour of ${name}` }),
      ends: [end(range[0], "black"), end(range[1], "top")],
    };
  });

  async function apply() {
    const shown = rows.filter(({ box }) => box.checked);
    for (const { name, ends } of shown.filter(({ ends: [low, high] }) => low.value === "" || high.value === "")) {
      const range = await ask("range", { ...panes[0].key, channel: name });
      ends.forEach((end, i) => (end.value = end.value || range[i]));
    }
    const textOf = ({ color, ends: [low, high] }) => `${color.value} ${low.value} ${Math.max(high.value, +low.value + 1)}`;
    for (const pane of panes) {
      const own = shown.filter((row) => pane.slide.channels.some(({ name }) => name === row.name));
      pane.showComposite(JSON.stringify(Object.fromEntries(own.map((row) => [row.name, textOf(row)]))));
    }
  }

  const lineOf = ({ name, box, color, ends }) => element("div", {}, element("label", { title: name }, box, ` ${name}`), color, ...ends);
  byId("channels").replaceChildren(...rows.map(lineOf));
  byId("channels").onchange = () => apply().catch(showError);
  apply().catch(showError);
}
