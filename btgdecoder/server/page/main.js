// The views, and the choice of system.

import "./documents.js";
import { byId, element, toast } from "./dom.js";
import { search } from "./memory.js";
import { call, setup } from "./server.js";
import { showSystem, translate } from "./text.js";

const VIEWS = { text: translate, documents: () => {}, memory: search };

function showView() {
  const wanted = location.hash.slice(1);
  const view = Object.hasOwn(VIEWS, wanted) ? wanted : "text";
  for (const link of document.querySelectorAll("nav a")) {
    const isShown = link.hash === `#${view}`;
    byId(`${link.hash.slice(1)}-view`).hidden = !isShown;
    link.ariaCurrent = isShown ? "page" : null;
  }
  VIEWS[view]();
}

const pairs = setup.systems.map(({ source, target }) =>
  (source.code === target.code ? source.name : `${source.name} → ${target.name}`));
byId("system").append(...pairs.map((pair, index) => element("option", {},
  pairs.indexOf(pair) === pairs.lastIndexOf(pair) ? pair : `${pair} · ${setup.systems[index].name}`)));
byId("system").addEventListener("change", showSystem);
addEventListener("hashchange", showView);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  toast(event.reason.message, true);
});

showSystem();
showView();
if (setup.needsKey) await call("page/translate", {}); // Which asks for the key, and tries it.
if (matchMedia("(pointer: fine)").matches) byId("source").focus();
