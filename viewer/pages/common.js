// What the other scripts share. Users' names enter the page only as text nodes.
/* exported byId, element, urlOf, ask, toMap, cssColor, showError, showCommands */
/* global L */
"use strict";

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) node.append(child);
  return node;
}

function urlOf(path, query) {
  const token = new URLSearchParams(location.search).get("token");
  return `${path}?${new URLSearchParams({ ...query, token })}`;
}

async function ask(path, query, options) {
  const response = await fetch(urlOf(path, query), options).catch(() => {
    throw new Error("The viewer does not answer. Has it been stopped, or the tunnel closed?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// The map's unit is a pixel of level 0.
const toMap = ([x, y]) => L.latLng(y, x);

const cssColor = (color) => `rgb(${color})`;

// What a button has done, as the commands that do the same.
function showCommands(id, { commands, notes = [] }) {
  const warnings = notes.map((text) => element("p", { className: "warning" }, text));
  byId(id).replaceChildren(...commands.map((text) => element("code", {}, text)), ...warnings);
}

function showError(error) {
  Object.assign(byId("error"), { hidden: false, textContent: error.message });
}
