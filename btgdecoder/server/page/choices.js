// The menu of a phrase's translations.

import { element, writtenIn } from "./dom.js";

const MARGIN = 8;

// Resolves to the text that was chosen, or to null.
export function offerChoices(phrase, texts, language, onEdit) {
  return new Promise((resolve) => {
    function close(choice, refocus = true) {
      if (phrase.ariaExpanded !== "true") return;
      phrase.ariaExpanded = "false";
      if (refocus) phrase.focus();
      menu.remove();
      resolve(choice);
    }

    function onkeydown(event) {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) items.at((items.indexOf(event.target) + step) % items.length).focus();
      else if (["Escape", "Tab"].includes(event.key)) close(null);
      else if (["Enter", " "].includes(event.key)) event.target.click();
      else return;
      event.preventDefault();
    }

    const items = [
      ...texts.map((text) => element("div", {
        ...writtenIn(language), role: "menuitemradio", "aria-checked": text === phrase.textContent, tabindex: -1,
        onclick: () => close(text),
      }, text)),
      element("div", { role: "menuitem", tabindex: -1, onclick: () => { close(null); onEdit(); } }, "Write your own…"),
    ];
    const onfocusout = (event) => menu.contains(event.relatedTarget) || close(null, false);
    const menu = element("div.choices", { role: "menu", "aria-label": "Translations", tabindex: -1, onkeydown, onfocusout },
      items.slice(0, -1), texts.length < 2 && element("p.note", {}, "The system knows no other."), items.at(-1));
    document.body.append(menu);
    const box = [...phrase.getClientRects()].at(-1);
    const left = language.dir === "rtl" ? box.right - menu.offsetWidth : box.left;
    const most = document.documentElement.clientWidth - menu.offsetWidth - MARGIN;
    menu.style.left = `${scrollX + Math.max(MARGIN, Math.min(left, most))}px`;
    menu.style.top = `${scrollY + box.bottom + 6}px`;
    phrase.ariaExpanded = "true";
    items[Math.max(0, texts.indexOf(phrase.textContent))].focus();
  });
}
