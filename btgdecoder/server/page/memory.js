// The memory view: searching the user's corrections, and removing one.

import { button, byId, counted, element, toast } from "./dom.js";
import { call, coalesced, setup } from "./server.js";

function row({ number, added, source, target, source_language: from, target_language: into }) {
  // Forgetting cannot be undone, so it takes two clicks.
  const remove = button("quiet", "Remove", async () => {
    if (!remove.classList.contains("failed")) {
      remove.classList.add("failed");
      remove.textContent = "Remove for good?";
      return;
    }
    await call("page/forget", { number }).finally(search);
    byId("search").focus();
    toast("Removed, with all that it taught.");
  });
  remove.addEventListener("blur", () => {
    remove.classList.remove("failed");
    remove.textContent = "Remove";
  });
  return element("li", {},
    element("div", {},
      element("p.source", { lang: from, dir: "auto" }, source),
      element("p", { lang: into, dir: "auto" }, target)),
    added && element("time.note", { datetime: added }, new Date(added).toLocaleDateString([], { dateStyle: "medium" })),
    remove);
}

export const search = coalesced(async () => {
  const q = byId("search").value;
  const { count, entries } = await call("page/memory", { q });
  byId("entries").replaceChildren(...entries.map(row));
  byId("count").textContent = count || q
    ? `${counted(count, "correction")}${count > entries.length ? `; these are the newest ${entries.length}` : ""}.`
    : "No corrections yet. Edit a translation and save it.";
});

byId("search").addEventListener("input", search);
byId("unsaved").hidden = setup.isSaved;
