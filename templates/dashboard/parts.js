// Small pieces that several views share.

import { LEVELS, tenantColour } from "./colours.js";
import { el } from "./dom.js";
import { whole } from "./format.js";
import { NOTHING, href } from "./route.js";

export const swatch = (paint) => el("span.swatch", { paint });
export const state = ({ state, reason }) => el("span", { class: `state ${state}` }, reason);
export const tenant = (name) => (name ? [swatch(tenantColour(name)), name] : "–");
export const level = (name) => el("span.level", swatch(LEVELS.get(name)), name);
export const note = (text) => el("p.quiet", text);

export const switchLink = (name) => el("a", { href: href({ ...NOTHING, switch: name }) }, name);
export const jobLink = (key, text = key) =>
  el("a", { href: href({ ...NOTHING, job: key }), "data-key": key }, text);

export const section = (title, ...children) => el("section", el("h3", title), ...children);

export function heading(title, subtitle) {
  const close = el("a.close", { href: href(NOTHING), "aria-label": "Close" }, "×");
  return el("div.bar", el("div", el("h2", title), subtitle && note(subtitle)), close);
}

/** Lists terms and their values, leaving out any term with no value. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value !== undefined && value !== null);
  return el("dl.facts", given.map(([term, value]) => [el("dt", term), el("dd", value)]));
}

/** The first few of a list, and how many more there are. */
export function names(items, show, most = 12, total = items.length) {
  const more = total - Math.min(most, items.length);
  const shown = items.slice(0, most).map((item) => el("li", show(item)));
  return el("ul.names", shown, more > 0 && el("li.quiet", `${whole(more)} more`));
}

export function conditions(all) {
  const line = (condition) => [state(condition), condition.message && note(condition.message)];
  return facts(Object.entries(all).map(([type, condition]) => [type, line(condition)]));
}

/** A heading that starts with `#` marks a numeric column. */
export function table(headings, rows) {
  const cell = (tag, content, column) =>
    el(headings[column].startsWith("#") ? `${tag}.number` : tag, content);
  const head = el("tr", headings.map((text, column) => cell("th", text.replace(/^#/, ""), column)));
  const body = rows.map((row) => el("tr", row.map((content, column) => cell("td", content, column))));
  return el("table", el("thead", head), el("tbody", body));
}
