// Conversations with their unread marks, and the switch between people.

import { avatar, byId, h, icon, sync } from "./dom.js";
import { tab } from "./server.js";

function unread(screen, channel) {
  const key = `read ${screen.me} ${channel.id}`;
  if (channel.id === screen.channel && channel.activity.length) tab[key] = channel.activity[0];
  return channel.activity.filter((ts) => ts > (tab[key] ?? "")).length;
}

function link({ id, name, kind, current, count, app }) {
  const description = count ? `${count} unread` : null;
  return h(
    "a",
    { href: `/archives/${id}`, class: count ? "unread" : null, "aria-current": current && "page", title: description },
    kind === "im" ? avatar(app) : icon(kind),
    h("span", { class: "name" }, name),
    count > 0 && h("span", { class: "count", "aria-hidden": "true" }, count),
  );
}

function choice(person, become) {
  return h(
    "label",
    { title: person.title },
    h("input", { type: "radio", name: "person", value: person.id, onchange: () => become(person.id) }),
    avatar(person),
    h("span", { class: "name" }, person.name),
    h("span", { class: "role", "data-role": person.role }, person.guest ? "guest" : person.role),
  );
}

export function drawSidebar(screen, become) {
  byId("workspace").textContent = screen.workspace;
  const links = screen.channels.map((channel) => {
    const { id, name, kind } = channel;
    return { id, name, kind, app: screen.app, current: id === screen.channel, count: unread(screen, channel) };
  });
  sync(byId("channels"), links.filter(({ kind }) => kind !== "im"), link);
  sync(byId("apps"), links.filter(({ kind }) => kind === "im"), link);
  sync(byId("people"), screen.people, (person) => choice(person, become));
  for (const radio of byId("people").querySelectorAll("input")) radio.checked = radio.value === screen.me;
}
