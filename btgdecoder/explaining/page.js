// The page around the figures: lines, systems, alternatives and verdicts.

// The words, with those in `spans` marked. An empty span marks a gap.
function marked(words, spans) {
  const pieces = [];
  let position = 0;
  for (const [start, end] of spans) {
    const mark = start < end ? element("mark", {}, slice(words, [start, end])) : element("mark.gap");
    pieces.push(slice(words, [position, start]), " ", mark, " ");
    position = end;
  }
  return [...pieces, words.slice(position).join(" ")];
}

function gains(system, derivation, output) {
  return system.weights.map((weight, index) => weight * (derivation.features[index] - output.features[index]));
}

function bar(value, largest) {
  const width = (50 * Math.abs(value)) / (largest || 1);
  return element("div.bar", {}, element(value < 0 ? "i.loss" : "i.gain", { style: `width: ${width}%` }));
}

function scoreTable(system, derivation) {
  const rows = system.features.map((name, index) => {
    const [value, weight] = [derivation.features[index], system.weights[index]];
    return row([name, number(value), String(+weight.toPrecision(3)).replace("-", "−"), number(value * weight)]);
  });
  const total = row(["total", "", "", number(derivation.total)], "tr.total");
  return table("table.scores", ["Feature", "Value", "Weight", "Score"], [rows, total]);
}

function differenceTable(system, derivation, output) {
  const differences = gains(system, derivation, output);
  const largest = Math.max(...differences.map(Math.abs));
  const rows = differences.map((gain, index) => Math.abs(gain) >= NEGLIGIBLE && row([
    system.features[index], number(derivation.features[index] * system.weights[index]), signed(gain), bar(gain, largest),
  ]));
  const total = row(["total", number(derivation.total), signed(derivation.total - output.total), ""], "tr.total");
  return table("table.differences", ["Feature", "Score", "Against the output", ""], [rows, total]);
}

// A fold whose content is drawn when it is first opened.
function fold(name, summary, content) {
  const details = element(name, {}, element("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(content()), { once: true });
  return details;
}

function alternative(system, sentence, derivation) {
  const [output] = sentence.derivations;
  const shares = gains(system, derivation, output).map((gain, index) => [gain, system.features[index]]);
  shares.sort((a, b) => a[0] - b[0]);
  const losses = shares.slice(0, 3).filter(([gain]) => gain <= -NEGLIGIBLE);
  const best = shares.slice(-1).filter(([gain]) => gain >= NEGLIGIBLE);
  const reasons = [...losses, ...best].map(([gain, name]) =>
    element("span", {}, `${name} `, element(gain < 0 ? "b.loss" : "b.gain", {}, signed(gain))));
  const summary = [
    element("span.margin", {}, signed(derivation.total - output.total)),
    element("span.words", {}, marked(derivation.words, derivation.changes), element("span.reasons", {}, reasons)),
  ];
  return fold("details.alternative", summary, () =>
    new Figure(system, sentence, derivation, differenceTable(system, derivation, output)).node);
}

function verdict(system, sentence, { whose, outcome, words, reasons, derivation, partName, bareSource, bareTarget }) {
  const each = (positions) => positions.map((position) => [position, position + 1]);
  const [output] = sentence.derivations;
  const evidence = outcome === "unreachable"
    ? [
      element("p.words", {}, marked(sentence.words, each(bareSource))),
      element("p.words", {}, marked(words, each(bareTarget))),
    ]
    : element("p.words", {}, marked(words, derivation?.changes ?? []));
  const figure = derivation && (outcome === "unreachable"
    ? fold("details", partName, () => new Figure(system, sentence, derivation).node)
    : new Figure(system, sentence, derivation, differenceTable(system, derivation, output)).node);
  return element("section.verdict", { "data-outcome": outcome },
    element("h3", {}, `${whose} `, element("span.outcome", {}, outcome)),
    evidence, element("ul", {}, reasons.map((reason) => element("li", {}, reason))), figure);
}

function sentenceParts(system, sentence, index) {
  const [output, ...others] = sentence.derivations;
  const title = system.sentences.length > 1 ? `Sentence ${index + 1} of ${system.sentences.length}` : "Derivation";
  return [
    element("section.derivation", {}, element("h3", {}, title),
      new Figure(system, sentence, output, scoreTable(system, output)).node),
    element("section.alternatives", {}, others.length > 0 && element("h3", {}, "Alternatives, and why they lost"),
      others.map((other) => alternative(system, sentence, other))),
    element("div", {}, sentence.verdicts.map((one) => verdict(system, sentence, one))),
  ];
}

// With two systems, each part is level with its counterpart.
function systemColumns(line) {
  const columns = line.systems.map((system) => [
    line.systems.length > 1 ? [element("h2", {}, system.name)] : [],
    system.sentences.map((sentence, index) => sentenceParts(system, sentence, index)),
  ].flat(2));
  const rows = Math.max(1, ...columns.map((parts) => parts.length));
  return element(columns.length > 1 ? "div.two" : "div.one", { style: `--rows: ${rows}` },
    columns.map((parts) => element("div.system", {}, parts)));
}

function outcomes(line) {
  return line.systems.map((system) => system.sentences.map((sentence, index) => {
    const { outcome } = sentence.verdicts.find(({ whose }) => whose === "Reference");
    const where = [line.systems.length > 1 && system.name, system.sentences.length > 1 && `sentence ${index + 1}`];
    const label = [where.filter(Boolean).join(", "), outcome].filter(Boolean).join(": ");
    return element("span.outcome", { "data-outcome": outcome }, label);
  }));
}

function overview(line) {
  const entry = (label, text, name = "dd") => [element("dt", {}, label), element(name, { dir: "auto" }, text)];
  return element("dl", {},
    entry(`Line ${line.number}`, line.text),
    line.systems.flatMap(({ name, translation, changes, origin }) => [
      entry(line.systems.length > 1 ? name : "Translation", marked(translation, changes), "dd.translation"),
      origin ? entry("Origin", origin) : []]),
    line.reference !== null && entry("Reference", [line.reference, element("span.outcomes", {}, outcomes(line))]));
}

const lines = JSON.parse(document.getElementById("data").textContent);
const uses = (search) => lines.some(({ systems }) => systems.some(({ algorithm }) => algorithm === search));
fill(document.querySelector("main"), {}, [
  element("h1", {}, "Why this translation"),
  uses("btg") && element("p.legend", {},
    element("span.straight", {}, "● straight merge"), element("span.inverted", {}, "◆ inverted merge"),
    element("span", {}, "Each shows the probability of its order. Point at a phrase or a merge for more; click to hold it.")),
  uses("stack") && element("p.legend", {},
    "A step shows the jump to a phrase, in source words, and its orientation. Point at a phrase or a step for more; click to hold it."),
  lines.map((line) => (lines.length > 1
    ? fold("details.line", overview(line), () => systemColumns(line))
    : element("div.line", {}, overview(line), systemColumns(line)))),
]);
