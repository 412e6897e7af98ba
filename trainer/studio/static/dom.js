// Names of files, classes and vehicles are users' words. They reach the page only here, as text.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(3).filter((child) => child || child === 0);

/** `kind` is a tag with any classes, like "p.muted". A plain object first sets properties. */
export function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    const { style, ...properties } = children.shift();
    Object.assign(Object.assign(made, properties).style, style);
  }
  made.append(...present(children));
  return made;
}

export const fill = (id, ...children) => byId(id).replaceChildren(...present(children));

export const dot = (background) => element("span.dot", { style: { background } });

export const empty = (title, advice, ...more) => element("div.empty", element("h2", title), element("p", advice), more);

export const nextStep = (href, text) => element("a.button.primary", { href }, text);

/** `choices` are pairs of a value and its text. */
export function offer(select, choices, chosen) {
  select.replaceChildren(...choices.map(([value, text]) => new Option(text, value, false, value === chosen)));
  return select;
}

export const tabs = (choices, chosen, choose) =>
  choices.map(([value, text]) =>
    element("button", { type: "button", ariaPressed: value === chosen, onclick: () => choose(value) }, text),
  );

export const checkbox = (checked, change, ...children) =>
  element(
    "label",
    element("input", { type: "checkbox", checked, onchange: ({ target }) => change(target.checked) }),
    children,
  );

export const closeDialog = () => byId("dialog").close();

export function showDialog(title, ...children) {
  const heading = element("div.row", element("h2", title), element("button.push", { onclick: closeDialog }, "Close"));
  fill("dialog", element("div.stack", heading, children));
  byId("dialog").showModal();
}

/** A mistake stays until it is dismissed, or the page is left. */
export function say(text, isMistake = false) {
  const dismiss = element("button.link", { onclick: () => message.remove() }, "Dismiss");
  const message = element(isMistake ? "div.bad" : "div", element("p", text), dismiss);
  [...byId("messages").children].find((old) => old.textContent === message.textContent)?.remove();
  byId("messages").append(message);
  if (!isMistake) setTimeout(() => message.remove(), 6000);
  return message;
}
