// Names of files, streets, classes and vehicles are users' words. They reach a page only here, as text.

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

/** As `fill`, but leaves alone what would look the same: replacing a button under the pointer loses its click. */
export function update(id, ...children) {
  const fresh = element("div", ...children);
  if (fresh.innerHTML !== byId(id).innerHTML) fill(id, ...fresh.childNodes);
}

export const dot = (background) => element("span.dot", { style: { background } });

/** `parts` are pairs of an amount and a colour. */
export function bar(parts) {
  const total = parts.reduce((sum, [amount]) => sum + amount, 0);
  const piece = ([amount, background]) => element("span", { style: { flex: (100 * amount) / total, background } });
  return element("span.bar", parts.map(piece));
}

export const empty = (title, advice, ...more) => element("div.empty", element("h2", title), element("p", advice), more);

/** `pairs` are of a name and its value. Those with none are left out. */
export function facts(...pairs) {
  const known = pairs.filter(([, value]) => value);
  return element("dl", ...known.map(([name, value]) => [element("dt", name), element("dd", value)]));
}

export function placeLink(lat, lon, text) {
  const href = `https://www.openstreetmap.org/?mlat=${lat}&mlon=${lon}#map=19/${lat}/${lon}`;
  return element("a", { href, target: "_blank", rel: "noreferrer" }, text);
}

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

export function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu")) menu.open &&= menu === except;
}

addEventListener("pointerdown", ({ target }) => closeMenus(target.closest(".menu")));
addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus());
