// Names of streets, classes and vehicles are users' words. They reach the page only here, as text.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat().filter((child) => child || child === 0);

/** `kind` is a tag with any classes, like "p.muted". Children that are false or null are left out. */
export function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...present(children));
  return made;
}

export function fill(id, ...children) {
  byId(id).replaceChildren(...present(children));
}

export const button = (kind, onclick, ...children) => Object.assign(element(kind, ...children), { onclick });

export function styled(made, style) {
  Object.assign(made.style, style);
  return made;
}

export const dot = (colour) => styled(element("span.dot"), { background: colour });

export const empty = (title, ...advice) =>
  element("div.empty", element("h2", title), element("p", ...advice));

export const command = (text) => element("code", text);

export function facts(...pairs) {
  const known = pairs.filter(([, value]) => value);
  return element("dl", ...known.map(([name, value]) => [element("dt", name), element("dd", value)]));
}
