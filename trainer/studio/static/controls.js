// The dialog, messages and other parts that the studio's pages share.
import { byId, checkbox, element, fill } from "../common/dom.js";
import { roleOf, titleOf, vehicleOf } from "./folder.js";

const NEWS_MS = 6000;

export const nextStep = (href, text) => element("a.button.primary", { href }, text);

export const driveBox = (drive, checked, change) =>
  checkbox(
    checked,
    change,
    titleOf(drive),
    element("span.muted", [vehicleOf(drive), roleOf(drive)].filter(Boolean).join(" · ")),
  );

export const closeDialog = () => byId("dialog").close();

export function showDialog(title, ...children) {
  const heading = element("div.row", element("h2", title), element("button.push", { onclick: closeDialog }, "Close"));
  fill("dialog", element("div.stack", heading, children));
  byId("dialog").showModal();
}

/** It stays until it is removed or dismissed, or the page is left. */
export function announce(text, kind = "div") {
  const dismiss = element("button.link", { onclick: () => message.remove() }, "Dismiss");
  const message = element(kind, element("p", text), dismiss);
  [...byId("messages").children].find((old) => old.textContent === message.textContent)?.remove();
  byId("messages").append(message);
  return message;
}

export const warn = (text) => announce(text, "div.bad");

export function say(text) {
  const message = announce(text);
  setTimeout(() => message.remove(), NEWS_MS);
}
