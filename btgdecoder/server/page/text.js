// The text view: what is typed, and its sentences.

import { button, byId, element, toast } from "./dom.js";
import { Sentence } from "./sentence.js";
import { call, coalesced, setup, system, systemNumber } from "./server.js";

const source = byId("source");
let lines = [];

export const translate = coalesced(async () => {
  const [q, number] = [source.value, systemNumber()];
  const found = q.trim() ? await call("page/translate", { q, system: number }) : [];
  if (q !== source.value || number !== systemNumber()) return;
  // A sentence that is still there keeps its element, and with it the focus and any unsaved edit.
  const old = lines.flat();
  lines = found.map((line) => line.map((data) => {
    const index = old.findIndex((sentence) => sentence.isOf(data, number));
    const [sentence] = index < 0 ? [new Sentence(number, translate)] : old.splice(index, 1);
    sentence.update(data);
    return sentence;
  }));
  for (const sentence of old) sentence.node.remove();
  const list = byId("sentences");
  lines.flat().forEach(({ node }, index) => {
    if (list.children[index] !== node) list.insertBefore(node, list.children[index] ?? null);
  });
  byId("no-text").hidden = list.children.length > 0;
  byId("copy").hidden = byId("legend").hidden = !list.children.length;
});

export function showSystem() {
  const { source: from, target: into } = system();
  byId("source-name").textContent = from.name;
  byId("target-name").textContent = into.name;
  Object.assign(source, { lang: from.code, dir: from.dir });
  translate();
}

async function copy() {
  const gap = /^(zh|ja)\b/.test(system().target.code) ? "" : " ";
  const text = lines.map((line) => line.map((sentence) => sentence.text).join(gap)).join("\n");
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else { // Browsers keep it from pages that come by plain HTTP from another machine.
    const field = document.body.appendChild(element("textarea", { readonly: "" }, text));
    field.select();
    document.execCommand("copy");
    field.remove();
  }
  toast("Copied.");
}

function addExample(text) {
  source.value = [source.value.trimEnd(), text].filter(Boolean).join("\n");
  translate();
}

source.addEventListener("input", translate);
byId("copy").addEventListener("click", copy);
byId("examples").hidden = !setup.examples.length;
byId("examples").append(...setup.examples.map((text) =>
  Object.assign(button("example", text, () => addExample(text)), { lang: setup.systems[0].source.code })));
addEventListener("beforeunload", (event) => lines.flat().some(({ isEdited }) => isEdited) && event.preventDefault());
