// What the map's colours and marks mean. Pressing a colour shows only the switches that have it.

import { colouring, colouringName, totals } from "./colours.js";
import { byId, el, redraw } from "./dom.js";
import { counted, whole } from "./format.js";
import { swatch } from "./parts.js";
import { go, route } from "./route.js";

const MOST_ENTRIES = 16;

/** A cell shows the first mark that applies. */
export const MARKS = [
  { sign: "≠", meaning: "drifted", applies: (row) => row.drifted },
  { sign: "!", meaning: "stalled", applies: (row) => row.state === "Stalled" },
  { sign: "+", meaning: "pending", applies: (row) => row.pending },
];

export function drawLegend({ switches }, view) {
  const scheme = colouring(view);
  const all = totals(scheme, switches);
  const isShown = ([category], index) =>
    index < MOST_ENTRIES || category.startsWith("(") || category === view.only;
  const entries = all.filter(isShown).map(([category, count]) => {
    const attributes = {
      type: "button",
      title: count ? counted(count, scheme.unit) : null,
      "data-key": category,
      "aria-pressed": String(view.only === category),
      onclick: () => go({ only: route().only === category ? null : category }),
    };
    const figure = count > 0 && el("span.quiet", ` ${whole(count)}`);
    return el("button", attributes, swatch(scheme.colour(category)), category.replace(/[()]/g, ""), figure);
  });
  const rest = all.length - entries.length;
  const marks = MARKS.map(({ sign, meaning }) => el("span.mark", { "data-mark": sign }, meaning));
  redraw(
    byId("legend"),
    entries,
    rest > 0 && el("span.quiet", `and ${whole(rest)} more; search for one`),
    el("span.marks", marks),
  );
  for (const button of byId("colourings").children) {
    button.setAttribute("aria-pressed", button.value === colouringName(view));
  }
}

for (const button of byId("colourings").children) {
  button.addEventListener("click", () => go({ colour: button.value, only: null }));
}
