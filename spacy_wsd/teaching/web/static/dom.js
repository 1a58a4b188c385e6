// Building elements. Strings only ever become text nodes, so nothing in a note is markup.

export const $ = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child);

/** An element, such as h("p.quiet", {title: "…"}, "text"). Falsy children are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...present(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** A button. `key` is the shortcut that it shows, and `kind` a class. */
export function button(label, onclick, { key, kind, ...properties } = {}) {
  const shortcut = key && h("kbd", { ariaHidden: "true" }, key);
  const settings = { type: "button", onclick, ariaKeyShortcuts: key ?? null, ...properties };
  return h(kind ? `button.${kind}` : "button", settings, shortcut, h("span", label));
}

/** A form whose Enter calls a function. */
export function form(submit, ...children) {
  function onsubmit(event) {
    event.preventDefault();
    submit();
  }
  return h("form", { onsubmit }, children);
}

/** A text field. Browsers may send what they spell-check to their makers, and keep what they fill in. */
export function input(properties) {
  return h("input", { autocomplete: "off", spellcheck: false, maxLength: 300, ...properties });
}

/** A drop-down list of [value, label] pairs. */
export function select(options, properties = {}) {
  const list = h(
    "select",
    options.map(([value, label]) => h("option", { value }, label)),
  );
  return Object.assign(list, properties);
}

export const field = (label, control) => h("label", h("span", label), control);

export function table(headings, rows) {
  const row = (tag, cells) =>
    h(
      "tr",
      cells.map((cell) => h(tag, cell)),
    );
  return h(
    "table",
    h("thead", row("th", headings)),
    h(
      "tbody",
      rows.map((cells) => row("td", cells)),
    ),
  );
}
