// Block Kit. `context` says where a click belongs, and gives inputs their people and first values.

import { spell } from "./dates.js";
import { h } from "./dom.js";
import { act } from "./server.js";

function node(tree) {
  if (typeof tree === "string") return tree;
  const [tag, attributes, ...children] = tree;
  const element = h(tag, attributes, children.map(node));
  if (tag === "a") Object.assign(element, { target: "_blank", rel: "noreferrer" });
  return tag === "time" ? spell(element) : element;
}

export const words = (object) => object?.nodes.join("");
const text = (object) => h("div", { class: `text ${object.type}` }, object.nodes.map(node));

function button(element, block, context) {
  async function onclick({ currentTarget }) {
    if (element.confirm && !confirm(element.confirm.text.text)) return;
    if (/^(https?:\/\/|mailto:)/i.test(element.url ?? "")) open(element.url, "_blank", "noreferrer");
    currentTarget.disabled = true;
    await act("click", { ...context.where, block_id: block.block_id, action_id: element.action_id });
    currentTarget.disabled = false;
  }
  return h("button", { type: "button", class: `button ${element.style ?? ""}`, onclick }, words(element.text));
}

function control(element, attributes, context) {
  const placeholder = words(element.placeholder);
  if (element.type === "plain_text_input") {
    return h(element.multiline ? "textarea" : "input", { ...attributes, placeholder, autocomplete: "off" });
  }
  const choices = element.options?.map((option) => [option.value, words(option.text)])
    ?? context.people.map((person) => [person.id, person.name]);
  const options = [["", placeholder ?? "Select an item"], ...choices];
  return h("select", attributes, options.map(([value, label]) => h("option", { value }, label)));
}

function input(block, context) {
  const id = `field-${block.block_id}`;
  const field = control(block.element, { id, name: block.block_id }, context);
  field.value = context.initial[block.block_id] ?? "";
  return [
    h("label", { for: id }, words(block.label), block.optional && h("small", {}, " (optional)")),
    field,
    block.hint && h("small", {}, words(block.hint)),
    h("div", { class: "error", role: "alert", "data-block": block.block_id }),
  ];
}

const BLOCKS = {
  markdown: text,
  header: (block) => h("h3", {}, words(block.text)),
  divider: () => h("hr"),
  context: (block) => block.elements.map(text),
  actions: (block, context) => block.elements.map((element) => button(element, block, context)),
  section: (block, context) => [
    h("div", {}, block.text && text(block.text), block.fields && h("div", { class: "fields" }, block.fields.map(text))),
    block.accessory && button(block.accessory, block, context),
  ],
  input,
};

export function blocks(list, context) {
  const drawn = list.map((block) => h("div", { class: `block-${block.type}` }, BLOCKS[block.type](block, context)));
  return h("div", { class: "blocks" }, drawn);
}
