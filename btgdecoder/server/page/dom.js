// Making elements. Strings among the children become text, never markup.

export const byId = (id) => document.getElementById(id);

export function element(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else node.setAttribute(key, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const button = (name, label, onclick) => element(`button.${name}`, { type: "button", onclick }, label);
export const writtenIn = (language) => ({ lang: language.code, dir: language.dir });
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const capitalized = (text) => text[0].toUpperCase() + text.slice(1);

let hiding;

export function toast(message, isError = false) {
  const node = byId("toast");
  node.textContent = capitalized(message);
  node.className = isError ? "error" : "";
  clearTimeout(hiding);
  hiding = setTimeout(() => node.replaceChildren(), isError ? 8000 : 3000);
}
