// Building elements. Strings only ever become text nodes.

export const byId = (id) => document.getElementById(id);

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child != null && child !== false));
  return element;
}

const drawn = new WeakMap();

// Keeps the element of each item that has not changed, and with it focus, selection and drafts.
export function sync(parent, items, draw) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map();
  for (const item of items) {
    const key = JSON.stringify(item);
    after.set(key, before.get(key) ?? draw(item));
  }
  for (const [key, element] of before) if (!after.has(key)) element.remove();
  [...after.values()].forEach((element, index) => {
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
  });
  drawn.set(parent, after);
}

const ICONS = {
  channel: "M5 9h15M4 15h15M10.5 4l-2 16M15.5 4l-2 16",
  group: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  close: "M6 6l12 12M18 6L6 18",
  send: "M5 12L3.5 4.5 21 12 3.5 19.5zM5 12h7",
  attach: "M12 5v14M5 12h14",
  mention: "M16 12a4 4 0 1 0-8 0 4 4 0 0 0 8 0v1.5a2.5 2.5 0 0 0 5 0V12a9 9 0 1 0-3.5 7.1",
  reply: "M4 5h16v11h-9l-4 4v-4H4z",
  edit: "M4 20l1-4L16 5l3 3L8 19z",
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  eye: "M2 12s4-7 10-7 10 7 10 7-4 7-10 7S2 12 2 12zM15 12a3 3 0 1 0-6 0 3 3 0 0 0 6 0",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  people: "M16 8a4 4 0 1 0-8 0 4 4 0 0 0 8 0M4 21c0-8 16-8 16 0",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function iconButton(name, label, onclick) {
  return h("button", { type: "button", class: `icon ${name}`, "aria-label": label, title: label, onclick }, icon(name));
}

export function avatar({ name, emoji }) {
  const initials = name.split(/\s+/, 2).map((word) => [...word][0]).join("");
  const element = h("span", { class: emoji ? "avatar emoji" : "avatar", "aria-hidden": "true" }, emoji ?? initials);
  element.style.setProperty("--hue", [...name].reduce((hue, letter) => (hue * 31 + letter.codePointAt(0)) % 360, 0));
  return element;
}
