// The documents view. A file may be dropped anywhere on the page.

import { byId, capitalized, counted, element } from "./dom.js";
import { call, languages, setup, system, systemNumber } from "./server.js";

const size = `${setup.mostBytes >> 20} MB`;

async function translate(file) {
  const note = element("p.note", {}, "Translating…");
  const details = element("div", {}, element("p.name", {}, element("bdi", {}, file.name)), note);
  const row = element("li", {}, details);
  byId("documents").prepend(row);
  try {
    if (file.size > setup.mostBytes) throw new Error(`This file is over ${size}; split it, or use btg translate.`);
    const fields = { file, system: systemNumber(), ...languages(system()) };
    const { translatedFileUrl, name, counts, doubts } = await call("translate_file", fields);
    note.textContent = [
      counted(Object.values(counts).reduce((sum, count) => sum + count, 0), "segment"),
      counts.memory && `${counts.memory} from memory`,
      counts.left && `${counts.left} left untranslated`,
    ].filter(Boolean).join(" · ");
    if (doubts.length) {
      details.append(element("details.note", {}, element("summary", {}, "Review these first"),
        doubts.map(({ line, text }) => element("p", {}, `Line ${line}: `, element("bdi", {}, text)))));
    }
    // The server keeps it for only a few minutes.
    const blob = await (await fetch(`download_file/${translatedFileUrl.split("/").pop()}`)).blob();
    row.append(element("a.primary", { href: URL.createObjectURL(blob), download: name }, "Download"));
  } catch (error) {
    note.textContent = error.message.startsWith(file.name) ? error.message : capitalized(error.message);
    note.classList.add("failed");
  }
}

async function translateAll(files) {
  for (const file of [...files]) await translate(file);
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  byId("drop").classList.add("over");
});
addEventListener("dragleave", () => byId("drop").classList.remove("over"));
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  byId("drop").classList.remove("over");
  location.hash = "documents";
  translateAll(event.dataTransfer.files);
});
byId("files").addEventListener("change", (event) => {
  translateAll(event.target.files);
  event.target.value = "";
});
byId("files").accept = setup.suffixes.join();
byId("formats").textContent = `${setup.suffixes.join(" ")}, up to ${size}`;
