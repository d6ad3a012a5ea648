// Builds elements. A string only ever becomes a text node, so no name can be markup.

export const byId = (id) => document.getElementById(id);

const isGiven = (value) => value !== undefined && value !== null && value !== false;

/** `tag.class.class`, then optional attributes, then children. Absent children are skipped. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "paint") element.style.background = value;
    else if (name === "onclick") element.addEventListener("click", value);
    else if (isGiven(value)) element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter(isGiven));
  return element;
}

/** Replaces the children if they differ, and keeps the focus and which sections are open. */
export function redraw(parent, ...children) {
  const fresh = el("div", children);
  const folds = (root) => [...root.querySelectorAll("details[data-key]")];
  const open = new Map(folds(parent).map((fold) => [fold.dataset.key, fold.open]));
  for (const fold of folds(fresh)) fold.open = open.get(fold.dataset.key) ?? fold.open;
  const [before, after] = [[...parent.childNodes], [...fresh.childNodes]];
  if (before.length === after.length && before.every((n, i) => n.isEqualNode(after[i]))) return;

  const controls = () => [...parent.querySelectorAll("a, button, summary")];
  const focused = controls().find((control) => control === document.activeElement);
  parent.replaceChildren(...after);
  const identity = (control) => control.dataset.key ?? control.textContent;
  if (focused) controls().find((c) => identity(c) === identity(focused))?.focus({ preventScroll: true });
}
