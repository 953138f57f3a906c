// The address says what is open: /archives/CHANNEL[/pTS][?thread_ts=TS|?tab=home], as Slack's
// permalinks do. Every change fetches the screen again and redraws what differs.

import { blocks } from "./blocks.js";
import { Composer } from "./composer.js";
import { avatar, byId, h, icon, iconButton, sync } from "./dom.js";
import { drawInspector } from "./inspector.js";
import { countReplies, message } from "./message.js";
import { drawModal } from "./modal.js";
import { act, read, tab, watch } from "./server.js";
import { drawSidebar } from "./sidebar.js";

let screen;
let latest = 0;
let awaitingAnswer = null;
let homeOpenedBy = null;

function place() {
  const [, , channel = "", permalink = ""] = location.pathname.split("/");
  const query = new URLSearchParams(location.search);
  const thread = query.get("thread_ts") ?? permalink.replace(/^p(\d+)(\d{6})$/, "$1.$2");
  return { channel, thread, home: query.get("tab") === "home" };
}

function go(address) {
  awaitingAnswer = null;
  history.pushState(null, "", address);
  return refresh();
}

const openThread = (ts) => go(`/archives/${screen.channel}?thread_ts=${ts}`);

function become(user) {
  tab.user = user;
  const inDm = screen.channel === screen.app.dm;
  go(inDm ? `/archives/${screen.people.find(({ id }) => id === user).dm}${location.search}` : location.href);
}

async function say(text, files = [], thread = null) {
  const { channel, thread: open } = place();
  const result = await act("say", { channel: channel || screen.channel, text, files, thread });
  if (!thread && open === place().thread) awaitingAnswer = result?.ts;
  await refresh();
  const pane = byId(thread ? "replies" : "messages");
  pane.scrollTop = pane.scrollHeight;
  return result;
}

const composer = new Composer("Message", say);
const replier = new Composer("Reply", (text, files) => say(text, files, place().thread));
document.querySelector("main").append(composer.element);
byId("thread").append(replier.element);

const title = (channel) => (channel.kind === "im" ? channel.name : `#${channel.name}`);

function heading({ name, kind, topic, members, external, archived }) {
  return h(
    "div",
    {},
    h("h2", {}, kind === "im" ? avatar(screen.app) : icon(kind), name),
    kind === "im" && h("span", { class: "tag" }, "APP"),
    external && h("span", { class: "tag" }, "External"),
    archived && h("span", { class: "tag" }, "Archived"),
    h("span", { class: "topic" }, topic),
    kind !== "im" && h("span", { class: "members", title: "Members" }, icon("people"), members),
  );
}

function welcome({ name, suggestions }) {
  const starter = (text) => h("button", { onclick: () => say(text) }, text);
  return h(
    "div",
    { class: "welcome" },
    h("h3", {}, `This is the start of ${name}`),
    suggestions.length > 0 && h("p", {}, "Ask in your own words, or try one of these:"),
    h("div", { class: "starters" }, suggestions.map(starter)),
  );
}

// A pane follows new messages unless the reader has scrolled up.
function drawPane(pane, key, items, draw) {
  if (pane.dataset.key !== key) Object.assign(pane.dataset, { key, following: true });
  sync(pane, items, draw);
  follow(pane);
}

function follow(pane) {
  if (pane.dataset.following === "true") pane.scrollTop = pane.scrollHeight;
}

for (const pane of [byId("messages"), byId("replies")]) {
  let before = 0;
  pane.onscroll = () => {
    const atEnd = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 40;
    if (atEnd || pane.scrollTop < before) pane.dataset.following = atEnd;
    before = pane.scrollTop;
  };
  new ResizeObserver(() => follow(pane)).observe(pane);
}

function completions() {
  return [
    ...screen.app.commands.map(({ command, description }) => ({ value: command, detail: description })),
    ...[{ ...screen.app, title: "App" }, ...screen.people].map(({ name, title }) => ({ value: `@${name}`, detail: title })),
  ];
}

function drawChannel(channel, home) {
  const { messages, thread, suggestions, me } = screen;
  sync(byId("heading"), [{ ...channel, activity: null }], heading);
  byId("messages").hidden = home;
  composer.element.hidden = home || channel.archived;
  composer.show(`${me} ${channel.id}`, `Message ${title(channel)}`, completions());
  const name = channel.kind === "im" ? `your conversation with ${channel.name}` : title(channel);
  const items = messages.map((each) => ({ ...each, open: each.ts === thread?.root.ts }));
  const draw = (item) => (item.ts ? message(item, openThread) : welcome(item));
  const empty = messages.every(({ ephemeral }) => ephemeral);
  drawPane(byId("messages"), `${me} ${channel.id}`, [{ name, suggestions: empty ? suggestions : [] }, ...items], draw);
}

function drawHome(channel, home) {
  byId("tabs").hidden = !(channel.kind === "im" && screen.app.has_home);
  const tabs = [["Home", `${channel.id}?tab=home`, home], ["Messages", channel.id, !home]];
  sync(byId("tabs"), tabs, ([label, address, selected]) =>
    h("button", { role: "tab", "aria-selected": String(selected), onclick: () => go(`/archives/${address}`) }, label));
  byId("home").hidden = !home;
  sync(byId("home"), home ? [screen.home] : [], (view) =>
    view
      ? blocks(view.blocks, { where: { view: view.id }, initial: view.initial, people: screen.people })
      : h("p", { class: "muted" }, "The app has put nothing here yet."));
  if (home && homeOpenedBy !== screen.me) act("home");
  homeOpenedBy = home ? screen.me : null;
}

function drawThread(channel) {
  byId("thread").hidden = !screen.thread;
  if (!screen.thread) return;
  const { root, replies } = screen.thread;
  const close = iconButton("close", "Close thread", () => go(`/archives/${screen.channel}`));
  sync(byId("thread-heading"), [title(channel)], (name) =>
    h("div", {}, h("h2", {}, "Thread"), h("span", { class: "topic" }, name), close));
  const key = `${screen.me} ${root.ts}`;
  replier.element.hidden = channel.archived;
  replier.show(key, "Reply…", completions().filter(({ value }) => value.startsWith("@")));
  const items = [{ ...root, replies: null }, ...(root.replies ? [root.replies.count] : []), ...replies];
  drawPane(byId("replies"), key, items, (item) =>
    item.ts ? message(item) : h("div", { class: "rule" }, countReplies(item)));
}

function inspect() {
  const thread = screen?.thread?.root.ts ?? "";
  const open = thread || (screen && screen.channel === screen.app.dm && !place().home);
  return drawInspector(open ? { channel: screen.channel, thread, user: screen.me } : null);
}

async function refresh() {
  const request = ++latest;
  const { channel: wanted, thread, home } = place();
  const fetched = await read("screen", { user: tab.user ?? "", channel: wanted, thread });
  if (request !== latest) return;
  screen = fetched;
  tab.user = screen.me;
  if (screen.channel !== wanted) history.replaceState(null, "", `/archives/${screen.channel}`);
  const channel = screen.channels.find(({ id }) => id === screen.channel);
  const atHome = home && channel.id === wanted && channel.kind === "im";
  document.title = `${title(channel)} · ${screen.workspace}`;
  drawSidebar(screen, become);
  drawHome(channel, atHome);
  drawChannel(channel, atHome);
  drawThread(channel);
  drawModal(screen);
  inspect();
  if (screen.messages.some(({ ts, replies }) => ts === awaitingAnswer && replies)) {
    await openThread(awaitingAnswer);
    if (!composer.field.value) replier.field.focus();
  }
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link?.pathname.startsWith("/archives/") || link.port !== location.port || event.ctrlKey || event.metaKey) return;
  if (![location.hostname, "127.0.0.1"].includes(link.hostname)) return;
  event.preventDefault();
  go(link.pathname + link.search);
});
addEventListener("popstate", refresh);
watch(refresh);
// A session can change without anything happening in Slack.
setInterval(inspect, 2000);
