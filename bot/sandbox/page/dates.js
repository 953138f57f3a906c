// Slack's <!date> placeholders, in the browser's language and time zone.

import { h } from "./dom.js";

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat(undefined, { numeric: "auto" });
const DATES = {
  date: { dateStyle: "long" },
  date_short: { dateStyle: "medium" },
  date_long: { dateStyle: "full" },
  time: { timeStyle: "short" },
  time_secs: { timeStyle: "medium" },
};

function ago(date) {
  const seconds = (date - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? relative.format(Math.trunc(seconds / size), unit) : "just now";
}

function placeholder(date, name) {
  if (name === "ago") return ago(date);
  if (name === "date_num") return date.toLocaleDateString("sv");
  const midnight = (moment) => new Date(moment).setHours(0, 0, 0, 0);
  const days = Math.round((midnight(date) - midnight(Date.now())) / 86400e3);
  if (name.endsWith("_pretty") && Math.abs(days) <= 1) return relative.format(days, "day");
  return date.toLocaleString(undefined, DATES[name.replace("_pretty", "")]);
}

export function spell(element) {
  const date = new Date(element.dataset.epoch * 1000);
  element.textContent = element.dataset.format.replace(/\{(\w+)\}/g, (_, name) => placeholder(date, name));
  return element;
}

export const time = (epoch, format) => spell(h("time", { "data-epoch": epoch, "data-format": format }));

setInterval(() => document.querySelectorAll("time").forEach(spell), 30_000);
