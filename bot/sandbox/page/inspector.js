// The side panel: who owns the open conversation, its signals and its blackboard.

import { byId, h, sync } from "./dom.js";
import { read } from "./server.js";

const panel = byId("inspector");
let latest = 0;

function signal({ agent, signal, detail }) {
  const name = h("span", { class: "signal", "data-signal": signal }, signal);
  return h("li", {}, h("div", {}, name, h("b", {}, agent)), detail && h("p", {}, detail));
}

function spell(value, separator = ", ") {
  if (value === null || typeof value !== "object") return String(value ?? "");
  const parts = Object.entries(value).map(([key, each]) => (Array.isArray(value) ? "" : `${key}: `) + spell(each));
  return parts.join(separator);
}

function entry({ key, owner, version, value }) {
  const shown = spell(value, "\n") || "(empty)";
  return h("li", {}, h("div", {}, h("code", {}, key), h("small", {}, `${owner} · v${version}`)), h("p", {}, shown));
}

function list(title, items, draw) {
  const body = items.length ? h("ol", { class: title.toLowerCase(), "aria-label": title }, items.map(draw)) : h("p", {}, "None yet.");
  return [h("h3", {}, title), body];
}

function draw({ session, status, owner, signals, blackboard }) {
  return h(
    "div",
    {},
    h("header", {}, h("h2", {}, "Inside the desk"), h("small", {}, `Session ${session}`)),
    h(
      "div",
      { class: "scroll" },
      h("h3", {}, "Owner"),
      h("div", { class: "owner" }, h("b", {}, owner), h("span", { class: "status", "data-status": status }, status)),
      list("Signals", signals, signal),
      list("Blackboard", blackboard, entry),
    ),
  );
}

// `place` is null when neither a thread nor a DM is open.
export async function drawInspector(place) {
  const request = ++latest;
  const session = place && (await read("session", place).catch(() => null));
  if (request !== latest) return;
  panel.hidden = !session;
  sync(panel, session ? [session] : [], draw);
}
