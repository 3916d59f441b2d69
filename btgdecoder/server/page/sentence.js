// One sentence: its phrases, its editor, and saving it as a correction.

import { offerChoices } from "./choices.js";
import { button, element, toast, writtenIn } from "./dom.js";
import { call, languages, setup } from "./server.js";
import { showWhy } from "./why.js";

const ORIGINS = { memory: "From memory", "close match": "Close match" };
const MARKS = { doubtful: "Doubtful: check this", unknown: "Unknown: copied from the source" };
const joined = (pieces) => pieces.map(([text]) => text).join("");

export class Sentence {
  constructor(systemNumber, onSaved) {
    Object.assign(this, { systemNumber, system: setup.systems[systemNumber], onSaved });
    this.node = element("article.sentence");
    this.picks = new Map(); // The user's choice for a phrase, by its number.
    this.field = null; // The editor, while it is open.
  }

  get source() { return joined(this.data.source); }

  get pieces() { return this.data.target.map(([text, number]) => [this.picks.get(number) ?? text, number]); }

  get text() { return this.field?.value ?? joined(this.pieces); }

  get isEdited() { return this.text !== joined(this.data.target); }

  isOf(data, systemNumber) { return systemNumber === this.systemNumber && joined(data.source) === this.source; }

  update(data) {
    if (this.data && (this.field || this.isEdited || JSON.stringify(data) === JSON.stringify(this.data))) return;
    this.data = data;
    this.picks.clear();
    this.draw();
  }

  draw(focus = this.node.contains(document.activeElement) && ".edit") {
    const { source, origin, confidence } = this.data;
    const isOpen = this.field || this.isEdited;
    const status = isOpen ? "Not saved" : ORIGINS[origin];
    this.node.replaceChildren(
      element("p.source", writtenIn(this.system.source), source.map(([text, number]) =>
        (number === null ? text : this.linked(element("span", {}, text), number)))),
      this.field ?? element("p.target", writtenIn(this.system.target), this.phrases()),
      element("div.bar", {},
        element("span.note", {},
          status && element(isOpen ? "span.badge" : "span.badge.known", {}, status),
          !isOpen && origin !== "memory" && `Confidence ${Math.round(100 * confidence)}%`),
        isOpen && button("quiet", "Cancel", () => this.cancel()),
        !this.field && button("quiet.edit", "Edit", () => this.edit()),
        button("quiet", "Why?", () => showWhy(this.systemNumber, this.source, this.isEdited ? this.text : "")),
        isOpen && button("primary", "Save", () => this.save())));
    if (focus) this.node.querySelector(focus).focus();
  }

  // Tab reaches a sentence's first phrase, and the arrow keys the others.
  phrases() {
    const nodes = [];
    const onkeydown = (event) => {
      const ahead = getComputedStyle(event.target).direction === "rtl" ? -1 : 1;
      const step = { ArrowRight: ahead, ArrowLeft: -ahead }[event.key];
      if (step) nodes[nodes.indexOf(event.target) + step]?.focus();
      else if (["Enter", " ", "ArrowDown"].includes(event.key)) event.target.click();
      else return;
      event.preventDefault();
    };
    return this.pieces.map(([text, number]) => {
      if (number === null) return text;
      const mark = this.picks.has(number) ? "picked" : this.data.phrases[number].mark;
      const node = element(`span.phrase.${mark}`, {
        role: "button", "aria-haspopup": "menu", tabindex: nodes.length ? -1 : 0, title: MARKS[mark] ?? "",
        onkeydown, onclick: () => this.choose(node, number),
      }, text);
      nodes.push(node);
      return this.linked(node, number);
    });
  }

  linked(node, number) {
    node.dataset.phrase = number;
    for (const event of ["mouseenter", "focus"]) node.addEventListener(event, () => this.light(number));
    for (const event of ["mouseleave", "blur"]) node.addEventListener(event, () => this.light(null));
    return node;
  }

  light(number) {
    const lit = String(number ?? this.node.querySelector("[aria-expanded=true]")?.dataset.phrase);
    for (const node of this.node.querySelectorAll("[data-phrase]")) node.classList.toggle("lit", node.dataset.phrase === lit);
  }

  async choose(node, number) {
    const { part, start, end } = this.data.phrases[number];
    const [original] = this.data.target.find(([, own]) => own === number);
    const found = await call("page/choices", { q: this.source, system: this.systemNumber, part, start, end });
    if (!node.isConnected || node.ariaExpanded === "true") return;
    const others = found.filter((text) => text.toLowerCase() !== original.toLowerCase());
    const choice = await offerChoices(node, [original, ...others], this.system.target, () => this.edit());
    this.light(document.activeElement === node ? number : null);
    if (choice === null) return;
    if (choice === original) this.picks.delete(number);
    else this.picks.set(number, choice);
    this.draw(`.target [data-phrase="${number}"]`);
  }

  edit() {
    const onkeydown = (event) => {
      if (event.isComposing) return;
      if (event.key === "Escape") this.cancel();
      if (event.key === "Enter" && !event.shiftKey) {
        event.preventDefault();
        this.save();
      }
    };
    const attributes = { ...writtenIn(this.system.target), "aria-label": "Your translation", enterkeyhint: "done", onkeydown };
    this.field = element("textarea.target", attributes, this.text);
    this.draw("textarea");
    this.field.selectionStart = this.field.value.length;
  }

  cancel() {
    this.field = null;
    this.picks.clear();
    this.draw(".edit");
  }

  async save() {
    const text = this.text.trim();
    if (!text) throw new Error("Write a translation first.");
    await call("suggest", { q: this.source, s: text, ...languages(this.system) });
    this.data = { source: [[this.source, null]], target: [[text, null]], phrases: [], origin: "memory" };
    this.cancel();
    toast("Saved. Other sentences will learn from it.");
    this.onSaved();
  }
}
