// The app's modal. It is rebuilt only when the app changes it, so errors keep what was typed.

import { blocks, words } from "./blocks.js";
import { byId, h, iconButton, sync } from "./dom.js";
import { act } from "./server.js";

const dialog = byId("modal");

function close(event) {
  event.preventDefault();
  act("close");
}
dialog.oncancel = close;

function submit(event) {
  event.preventDefault();
  const fields = [...event.target.querySelectorAll("[name]")];
  act("submit", { answers: Object.fromEntries(fields.map((field) => [field.name, field.value])) });
}

function form(view, people) {
  return h(
    "form",
    { onsubmit: submit },
    h("header", {}, h("h2", { id: "modal-title" }, words(view.title)), iconButton("close", "Close dialog", close)),
    blocks(view.blocks, { where: { view: view.id }, initial: view.initial, people }),
    h(
      "footer",
      {},
      h("button", { type: "button", class: "button", onclick: close }, words(view.close) ?? "Cancel"),
      view.submit && h("button", { class: "button primary" }, words(view.submit)),
    ),
  );
}

export function drawModal({ modal, people }) {
  sync(dialog, modal ? [modal.hash] : [], () => form(modal, people));
  if (!modal) return dialog.close();
  for (const error of dialog.querySelectorAll(".error")) error.textContent = modal.errors[error.dataset.block] ?? "";
  if (dialog.open) return;
  dialog.showModal();
  dialog.querySelector("[name]")?.focus();
}
