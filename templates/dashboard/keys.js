// Arrow-key navigation in a grid of controls, which is a single Tab stop.

export function followArrows(parent, selector) {
  parent.addEventListener("focusin", ({ target }) => {
    if (!target.matches(selector)) return;
    for (const other of parent.querySelectorAll(`${selector}[tabindex="0"]`)) other.tabIndex = -1;
    target.tabIndex = 0;
  });
  parent.addEventListener("keydown", (event) => {
    const move = MOVES[event.key];
    if (!move || event.altKey || event.metaKey || !event.target.matches(selector)) return;
    event.preventDefault();
    const all = [...parent.querySelectorAll(`details[open] ${selector}`)];
    move(all, event.target)?.focus();
  });
}

const MOVES = {
  ArrowLeft: (all, from) => all[all.indexOf(from) - 1],
  ArrowRight: (all, from) => all[all.indexOf(from) + 1],
  ArrowUp: (all, from) => nearest(all, from, -1),
  ArrowDown: (all, from) => nearest(all, from, 1),
  Home: (all) => all[0],
  End: (all) => all.at(-1),
};

function nearest(all, from, sign) {
  const here = from.getBoundingClientRect();
  const beyond = all.flatMap((control) => {
    const there = control.getBoundingClientRect();
    const [along, aside] = [(there.top - here.top) * sign, Math.abs(there.left - here.left)];
    return along > 1 ? { control, distance: along * 4 + aside } : [];
  });
  return beyond.sort((a, b) => a.distance - b.distance)[0]?.control;
}
