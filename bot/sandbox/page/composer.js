// The box where a person types, with completion of @names and /commands, and attachments.

import { h, iconButton } from "./dom.js";
import { notify } from "./server.js";

function encode(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve([file.name, reader.result.split(",").at(-1)]);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export class Composer {
  #drafts = new Map();
  #place = null;
  #completions = [];
  #matches = [];
  #files = [];

  constructor(label, send) {
    this.send = send;
    this.field = h("textarea", {
      "aria-label": label,
      rows: 1,
      oninput: () => this.#suggest(),
      onkeydown: (event) => this.#key(event),
      onblur: () => this.#offer([]),
    });
    this.menu = h("div", { class: "completions", role: "listbox", "aria-label": "Completions", hidden: true });
    this.attached = h("div", { class: "attached" });
    const picker = h("input", { type: "file", multiple: true, hidden: true });
    picker.onchange = () => {
      this.#attach([...this.#files, ...picker.files]);
      picker.value = "";
    };
    const bar = [
      iconButton("attach", "Attach a file", () => picker.click()),
      iconButton("mention", "Mention someone", () => this.#insert("@")),
      this.attached,
      iconButton("send", "Send", () => this.#submit()),
    ];
    this.element = h("div", { class: "composer" }, this.menu, this.field, picker, h("div", { class: "bar" }, bar));
  }

  // Each person keeps a draft for each place.
  show(place, placeholder, completions) {
    if (this.#place !== null && place !== this.#place) {
      this.#drafts.set(this.#place, this.field.value);
      this.field.value = this.#drafts.get(place) ?? "";
      this.#attach([]);
    }
    this.#place = place;
    this.#completions = completions;
    this.field.placeholder = placeholder;
  }

  async #submit() {
    const [text, files] = [this.field.value.trim(), this.#files];
    if (!text && !files.length) return;
    this.field.value = "";
    this.#attach([]);
    this.#offer([]);
    const sent = await Promise.all(files.map(encode)).then(
      (encoded) => this.send(text, encoded),
      () => notify("That file could not be read."),
    );
    if (!sent) this.field.value ||= text;
  }

  #attach(files) {
    this.#files = files;
    const remove = (file) => () => this.#attach(files.filter((other) => other !== file));
    const chip = (file) => h("span", {}, file.name, iconButton("close", `Remove ${file.name}`, remove(file)));
    this.attached.replaceChildren(...files.map(chip));
  }

  #key(event) {
    if (event.isComposing) return;
    const enter = event.key === "Enter" && !event.shiftKey;
    const [first, ...rest] = this.#matches;
    if (first && (enter || event.key === "Tab")) this.#complete(first);
    else if (first && event.key === "ArrowDown") this.#offer([...rest, first]);
    else if (first && event.key === "Escape") this.#offer([]);
    else if (enter) this.#submit();
    else return;
    event.preventDefault();
  }

  get #word() {
    return this.field.value.slice(0, this.field.selectionStart).match(/^\/\w*$|(?<!\S)@\S*$/)?.[0];
  }

  #suggest() {
    const word = this.#word?.toLowerCase();
    const extendsWord = ({ value }) => value.toLowerCase().startsWith(word) && value.length > word.length;
    this.#offer(word ? this.#completions.filter(extendsWord).slice(0, 8) : []);
  }

  #offer(matches) {
    this.#matches = matches;
    const option = (match, index) => {
      const onmousedown = (event) => {
        event.preventDefault();
        this.#complete(match);
      };
      const attributes = { role: "option", "aria-selected": String(index === 0), onmousedown };
      return h("div", attributes, h("b", {}, match.value), h("span", {}, match.detail));
    };
    this.menu.replaceChildren(...matches.map(option));
    this.menu.hidden = !matches.length;
  }

  #complete({ value }) {
    this.#insert(`${value} `, this.#word?.length ?? 0);
  }

  #insert(text, replacing = 0) {
    const caret = this.field.selectionStart;
    this.field.setRangeText(text, caret - replacing, caret, "end");
    this.field.focus();
    this.#suggest();
  }
}
