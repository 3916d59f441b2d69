// "Why?": the page of `btg explain`, in a dialog.

import { byId, capitalized, element } from "./dom.js";
import { call, setup } from "./server.js";

const [dialog, rival, status] = ["why", "rival", "why-status"].map(byId);
let question;

export function showWhy(system, q, edited) {
  const reads = (number) => setup.systems[number].source.code + setup.systems[number].target.code;
  const rivals = [...setup.systems.keys()].filter((other) => other !== system && reads(other) === reads(system));
  rival.replaceChildren(element("option", { value: "" }, "One system"),
    ...rivals.map((value) => element("option", { value }, `Beside ${setup.systems[value].name}`)));
  rival.hidden = !rivals.length;
  dialog.showModal();
  explain({ system, q, edited });
}

async function explain(asked) {
  question = asked;
  const old = dialog.querySelector("iframe");
  [status.textContent, status.hidden, old.hidden] = ["Working it out…", false, true];
  const answer = await call("page/why", asked).catch((error) => error);
  if (asked !== question) return;
  if (answer instanceof Error) {
    status.textContent = capitalized(answer.message);
    return;
  }
  // A new frame, since loading the old one again would add to the browser's history.
  const frame = element("iframe", { title: old.title, srcdoc: answer.html, onload: () => {
    const page = frame.contentDocument;
    page.querySelector("h1").hidden = true;
    page.querySelector("dt").textContent = "Source";
    page.addEventListener("keydown", (event) => event.key === "Escape" && event.target === page.body && dialog.close());
  } });
  status.hidden = true;
  old.replaceWith(frame);
}

rival.addEventListener("change", () => explain({ ...question, rival: rival.value || undefined }));
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
