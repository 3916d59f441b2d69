// One derivation: source phrases linked to target phrases, beside its tree or its steps.
"use strict";

const ROW = 30; // The height of a phrase, in pixels.
const NEGLIGIBLE = 0.005;

// Strings among the children become text, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

function element(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4))
    : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  return fill(node, attributes, children);
}

function number(value, plus = "") {
  if (Math.abs(value) < NEGLIGIBLE) return "0.00";
  return (value < 0 ? "−" : plus) + Math.abs(value).toFixed(2);
}

const signed = (value) => number(value, "+");
const slice = (words, span) => words.slice(...span).join(" ");
const isInside = (inner, outer) => outer.source[0] <= inner.source[0] && inner.source[1] <= outer.source[1];

function row(cells, name = "tr", cell = "td") {
  return element(name, {}, cells.map((content) => element(cell, {}, content)));
}

function table(name, headings, rows) {
  return element("div.scroll", {}, element(name, {}, row(headings, "tr", "th"), rows));
}

class Figure {
  // `summary` stands beside the tree until the reader points at a phrase or a merge.
  constructor(system, sentence, derivation, summary) {
    Object.assign(this, { system, sentence, derivation, parts: [], selected: null });
    const phrases = derivation.rules.filter((rule) => !rule.children);
    this.sources = [...phrases].sort((a, b) => a.source[0] - b.source[0]);
    this.targets = [...phrases].sort((a, b) => a.target[0] - b.target[0] || a.target[1] - b.target[1]);
    this.steps = new Map(derivation.steps.map((step, index) => [phrases[index], step]));
    this.inspector = element("div.inspector", { "aria-live": "polite" });
    const strips = element("div.strips", {}, this.strip("source"), this.strip("target"));
    const heads = (...names) => names.map((name) => element("div.head", {}, name));
    const pairs = [this.column("source"), this.links(), this.column("target")];
    const diagram = this.steps.size
      ? element("div.diagram.stepwise", {}, heads("Source", "", "Target", "Step"), pairs, this.stepColumn())
      : element("div.diagram", {}, heads("Merges", "Source", "", "Target"), this.tree(), pairs);
    const aside = element("aside", {}, this.inspector, summary && element("div.summary", {}, summary));
    this.node = element("figure", {}, strips,
      element("div.beside", {}, element("div.scroll", {}, diagram), aside));
    this.node.addEventListener("keydown", (event) => event.key === "Escape" && event.target.blur());
    this.node.addEventListener("focusout", (event) => {
      if (!this.inspector.contains(event.relatedTarget)) this.select(null);
    });
    this.inspector.tabIndex = -1;
  }

  text(rule, side) {
    return slice(side === "source" ? this.sentence.words : this.derivation.words, rule[side]) || "∅";
  }

  // Ties a drawn thing to its rule.
  link(node, rule, tabIndex) {
    this.parts.push([node, rule]);
    node.classList.add("part", rule.kind);
    node.addEventListener("mouseenter", () => this.show(rule));
    node.addEventListener("mouseleave", () => this.show(this.selected));
    if (tabIndex !== undefined) {
      node.setAttribute("tabindex", tabIndex);
      node.addEventListener("focusin", () => this.select(rule));
    }
    return node;
  }

  strip(side) {
    const phrases = side === "source" ? this.sources : this.targets;
    const chip = (rule) => this.link(element("span.chip", {}, this.text(rule, side)), rule, -1);
    return element(`p.${side}`, {}, phrases.map((rule) => [chip(rule), " "]));
  }

  column(side) {
    const phrases = side === "source" ? this.sources : this.targets;
    return element(`div.column.${side}`, {}, phrases.map((rule) =>
      this.link(element("div.chip", {}, this.text(rule, side)), rule, side === "source" ? 0 : -1)));
  }

  links() {
    const height = ROW * this.sources.length;
    const box = { height, viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", "aria-hidden": true };
    return element("svg:svg.links", box, this.sources.map((rule, index) => {
      const [from, to] = [index, this.targets.indexOf(rule)].map((place) => (place + 0.5) * ROW);
      return this.link(element("svg:path", { d: `M0 ${from}C50 ${from} 50 ${to} 100 ${to}` }), rule);
    }));
  }

  // Each step is level with the target phrase that it leads to. Some models score the ending too.
  stepColumn() {
    const [root] = this.derivation.rules;
    const steps = [...this.steps].map(([rule, { jump, orientation }]) => this.link(
      element(jump ? "div.step.jumps" : "div.step", {},
        element("b", {}, jump ? `${jump < 0 ? "−" : "+"}${Math.abs(jump)}` : "0"), " ", orientation), rule, -1));
    const ending = root.features.some(Boolean) && this.link(element("div.step", {}, element("b"), " end"), root, 0);
    return element("div.column", {}, steps, ending);
  }

  // A merge is drawn level with the gap at which it splits the source, where no line can cross
  // its label, and as far from the phrases as its subtree is tall.
  tree() {
    const { rules } = this.derivation;
    const places = new Map(this.sources.map((rule, index) =>
      [rule, { level: 0, y: (index + 0.5) * ROW, bottom: (index + 1) * ROW }]));
    for (const rule of rules.filter((rule) => rule.children).reverse()) {
      const [left, right] = rule.children.map((child) => places.get(rules[child]));
      places.set(rule, { level: Math.max(left.level, right.level) + 1, y: left.bottom, bottom: right.bottom });
    }
    const tallest = places.get(rules[0]).level;
    const step = Math.min(13, Math.min(130, window.innerWidth / 8) / tallest);
    const width = Math.round(48 + step * tallest);
    const x = ({ level }) => (level ? 9 + step * (tallest - level) : width);
    const merges = rules.filter((rule) => rule.children);
    merges.sort((a, b) => places.get(a).y - places.get(b).y);

    const brackets = merges.map((rule) => {
      const [left, right] = rule.children.map((child) => places.get(rules[child]));
      const d = `M${x(left)} ${left.y}H${x(places.get(rule))}V${right.y}H${x(right)}`;
      return this.link(element("svg:path", { d }), rule);
    });
    const nodes = merges.map((rule) => {
      const place = places.get(rule);
      const label = `${rule.kind} merge, probability ${rule.probability.toFixed(2)}`;
      const at = { transform: `translate(${x(place)} ${place.y})`, role: "img", "aria-label": label };
      const node = element("svg:g.merge", at,
        element("svg:rect", { x: -8, y: -10, width: 46, height: 20, rx: 6 }),
        rule.kind === "inverted"
          ? element("svg:polygon", { points: "0,-6.5 6.5,0 0,6.5 -6.5,0" })
          : element("svg:circle", { r: 3.5 }),
        element("svg:text", { x: 9, y: 4 }, rule.probability.toFixed(2)));
      return this.link(node, rule, 0);
    });
    return element("svg:svg.tree", { width, height: ROW * this.sources.length }, brackets, nodes);
  }

  select(rule) {
    this.selected = rule;
    this.node.classList.toggle("selected", rule !== null);
    this.show(rule);
  }

  show(rule) {
    this.node.classList.toggle("active", rule !== null);
    for (const [node, own] of this.parts) node.classList.toggle("lit", rule !== null && isInside(own, rule));
    this.inspector.replaceChildren();
    if (rule) fill(this.inspector, {}, [this.describe(rule), this.scores(rule)]);
  }

  describe(rule) {
    if (rule.kind === "sequence") return element("h4", {}, "Ending after the last phrase");
    return rule.children ? this.merge(rule) : this.phrase(rule);
  }

  step({ jump, orientation }) {
    const words = `${Math.abs(jump)} ${Math.abs(jump) === 1 ? "word" : "words"} ${jump < 0 ? "back" : "ahead"}`;
    return element("p.note", {}, `Step: ${orientation}, with ${jump ? `a jump of ${words}` : "no jump"}.`);
  }

  merge(rule) {
    const blocks = rule.children.map((child) => this.derivation.rules[child]);
    const [title, effect] = rule.kind === "inverted" ? ["Inverted", "change places"] : ["Straight", "keep their order"];
    return [
      element("h4", {}, `${title} merge`),
      element("p.note", {}, `These two blocks ${effect}, with probability ${rule.probability.toFixed(3)}.`),
      blocks.map((block) => element("p.block", {},
        this.text(block, "source"), element("br"), element("b", {}, this.text(block, "target")))),
    ];
  }

  phrase(rule) {
    const { tableLimit, tableScores } = this.system;
    const { size, choices } = this.sentence.tables[rule.source];
    const note = {
      table: `Translation ${rule.rank} of ${size} in the table`
        + (tableLimit && size > tableLimit ? `; the search tries the first ${tableLimit}.` : "."),
      copied: "Copied: the table has no entry for this word alone.",
      proposed: "Proposed: by a memory, a dictionary or another feature, and not in the table.",
      forced: "Forced: by the glossary or markup, or because it is text that passes through whole.",
    }[rule.kind];
    const rows = Object.entries(choices).map(([rank, [text, score, ...scores]]) =>
      row([`${rank}. ${text}`, number(score), ...scores.map(probability)], +rank === rule.rank ? "tr.used" : "tr"));
    return [
      element("h4", {}, `${this.text(rule, "source")} → ${this.text(rule, "target")}`),
      this.steps.has(rule) && this.step(this.steps.get(rule)),
      element("p.note", {}, note),
      rows.length > 0 && table("table.choices", ["Translation", "Score", ...tableScores], rows),
    ];
  }

  scores(rule) {
    const { features, weights } = this.system;
    const rows = rule.features.map((value, index) => value !== 0
      && row([features[index], number(value), number(value * weights[index])]));
    return rows.some(Boolean) && table("table", ["Feature", "Value", "Score"], rows);
  }
}

function probability(value) {
  return value && value < 0.0005 ? value.toExponential(0) : value.toFixed(3);
}
