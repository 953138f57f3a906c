// One message, with its thread summary and the tools that appear on hover.

import { blocks } from "./blocks.js";
import { time } from "./dates.js";
import { avatar, h, icon, iconButton } from "./dom.js";
import { act } from "./server.js";

export const countReplies = (count) => `${count} ${count === 1 ? "reply" : "replies"}`;

function summary({ count, latest, authors }, onclick) {
  const last = h("span", { class: "muted" }, "Last reply ", time(latest, "{ago}"));
  return h("button", { class: "summary", onclick }, authors.map(avatar), h("b", {}, countReplies(count)), last);
}

function file({ name, size }) {
  const kilobytes = `${Math.ceil(size / 1000).toLocaleString()} kB`;
  return h("div", { class: "file" }, icon("file"), h("b", {}, name), h("span", { class: "muted" }, kilobytes));
}

function reaction({ name, emoji, count }) {
  return h("span", { class: "reaction", role: "img", "aria-label": `${name} reaction` }, emoji, h("b", {}, count));
}

function edit(body, where, text) {
  const field = h("textarea", { "aria-label": "Edit message", onkeydown }, text);
  const cancel = h("button", { class: "button", onclick: () => editor.replaceWith(body) }, "Cancel");
  const save = h("button", { class: "button primary", onclick: commit }, "Save");
  const editor = h("div", { class: "editor" }, field, h("div", { class: "block-actions" }, cancel, save));
  async function commit() {
    if (await act("edit", { ...where, text: field.value })) cancel.click();
  }
  function onkeydown(event) {
    if (event.key === "Escape") cancel.click();
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    commit();
  }
  body.replaceWith(editor);
  field.focus();
  field.selectionStart = text.length;
}

// `openThread` is absent inside a thread.
export function message(data, openThread) {
  const where = { channel: data.channel, ts: data.ts };
  const open = () => openThread(data.ts);
  const body = blocks(data.blocks, { where });
  const mine = data.editable !== null;
  const tools = [
    openThread && !data.ephemeral && iconButton("reply", "Reply in thread", open),
    mine && iconButton("edit", "Edit message", () => edit(body, where, data.editable)),
    mine && iconButton("delete", "Delete message", () => act("delete", where)),
  ];
  const byline = [
    h("b", {}, data.author.name),
    data.author.bot && h("span", { class: "tag" }, "APP"),
    time(data.ts, "{time}"),
    data.edited && h("span", { class: "muted" }, "(edited)"),
  ];
  return h(
    "article",
    { class: `message ${data.ephemeral ? "ephemeral" : ""} ${data.open ? "open" : ""}`, "aria-label": data.author.name },
    data.ephemeral && h("div", { class: "only-you" }, icon("eye"), "Only visible to you"),
    avatar(data.author),
    h(
      "div",
      { class: "content" },
      h("div", { class: "byline" }, byline),
      body,
      data.files.map(file),
      data.reactions.map(reaction),
      openThread && data.replies && summary(data.replies, open),
    ),
    h("div", { class: "tools" }, tools),
  );
}
