// Talking to the sandbox, as the person whom this tab shows.

import { byId } from "./dom.js";

export const tab = sessionStorage;
let noticeTimer;

export function notify(text) {
  const notice = byId("notice");
  notice.textContent = text;
  notice.showPopover();
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => notice.hidePopover(), 6000);
}

export async function read(what, query) {
  const response = await fetch(`/ui/${what}?${new URLSearchParams(query)}`);
  if (!response.ok) throw new Error(`${what}: HTTP ${response.status}`);
  return response.json();
}

// Resolves to null, after saying why, when the action is refused.
export async function act(verb, details = {}) {
  try {
    const body = JSON.stringify({ user: tab.user, ...details });
    const result = await (await fetch(`/ui/${verb}`, { method: "POST", body })).json();
    if (!result.error) return result;
    notify(result.error);
  } catch {
    notify("The sandbox is not answering.");
  }
  return null;
}

export function watch(onChange) {
  const socket = new WebSocket(`ws://${location.host}/ui/changes`);
  const ask = () => socket.send("next");
  socket.onopen = ask;
  socket.onmessage = () => onChange().finally(ask);
  socket.onclose = () => {
    notify("The sandbox has stopped. Reconnecting…");
    setTimeout(watch, 2000, onChange);
  };
}
