// Calling the server, with the user's key and the chosen system.

import { byId, toast } from "./dom.js";

export const setup = await (await fetch("page/setup")).json();
export const systemNumber = () => byId("system").selectedIndex;
export const system = () => setup.systems[systemNumber()];
export const languages = ({ source, target }) => ({ source: source.code, target: target.code });

let asking;

// Resolves once the user has typed a key, or has declined to.
function askForKey(problem) {
  const dialog = byId("sign-in");
  if (problem) byId("key-note").textContent = problem;
  if (!dialog.open) {
    asking = new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
    byId("key").value = "";
    dialog.showModal();
  }
  return asking.then(() => byId("key").value.trim()).then((key) => {
    sessionStorage.setItem("key", key);
    return key;
  });
}

export async function call(path, fields) {
  const key = sessionStorage.getItem("key") ?? "";
  const request = { method: "POST" };
  if (fields.file) {
    request.body = new FormData();
    for (const pair of Object.entries({ ...fields, api_key: key })) request.body.append(...pair);
  } else {
    request.body = JSON.stringify({ ...fields, api_key: key });
    request.headers = { "Content-Type": "application/json" };
  }
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server does not answer; check that it is running.");
  });
  const answer = await response.json().catch(() => ({ error: `The server answered ${response.status}; try again.` }));
  if (response.ok) return answer;
  if (response.status === 403 && setup.needsKey && await askForKey(key && "That key is wrong. Try another.")) {
    return call(path, fields);
  }
  throw new Error(answer.error);
}

// Runs `work` soon. One run at a time, so answers come in order and typing piles up no requests.
export function coalesced(work) {
  let [timer, isRunning, isStale] = [0, false, false];
  async function run() {
    isStale = true;
    if (isRunning) return;
    isRunning = true;
    while (isStale) {
      isStale = false;
      await work().catch((error) => toast(error.message, true));
    }
    isRunning = false;
  }
  return () => {
    clearTimeout(timer);
    timer = setTimeout(run, 100);
  };
}
