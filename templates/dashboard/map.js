// The topology: a cell for each switch, built once for each shape and repainted in place.

import { colouring, stripes, totals } from "./colours.js";
import { byId, el } from "./dom.js";
import { counted, scaled } from "./format.js";
import { followArrows } from "./keys.js";
import { MARKS } from "./legend.js";
import { NOTHING, go } from "./route.js";
import { switchMatcher } from "./search.js";
import { drawWires } from "./wires.js";

const TIERS = { Border: "border", SuperSpine: "super-spine", Spine: "spine", Leaf: "leaf" };
const HINT = "Select a switch or a job. Arrow keys move between switches, and Esc goes back.";

const map = byId("map");
let shape = "";
let cells = new Map();
let planes = [];
let redrawWires = () => {};

export function drawMap(overview, view, selection) {
  const { groups, bundles, switches } = overview;
  const now = JSON.stringify([groups, bundles, switches.map((row) => [row.name, row.group])]);
  if (now !== shape) build(overview);
  shape = now;

  const scheme = colouring(view);
  const ports = selection?.switch?.ports ?? [];
  const neighbours = new Set(ports.filter((p) => p.leadsTo === "Switch").map((p) => p.peer));
  const matches = switchMatcher(view.q);
  const leaves = selection?.job?.leaves;
  const direction = map.dataset.size === "box" ? "right" : "top";
  for (const row of switches) {
    const [cell, parts] = [cells.get(row.name), scheme.parts(row)];
    const isLit =
      matches(row) &&
      (!view.only || parts.some(([category]) => category === view.only)) &&
      (!leaves || Object.hasOwn(leaves, row.name));
    const fill = cell.firstChild;
    const paint = stripes(scheme, parts, direction);
    if (fill.paint !== paint) fill.style.background = fill.paint = paint;
    set(fill, "data-mark", MARKS.find((mark) => mark.applies(row))?.sign);
    set(cell, "aria-label", describe(row));
    set(cell, "aria-current", row.name === view.switch ? "true" : undefined);
    cell.classList.toggle("dimmed", !isLit && row.name !== view.switch);
    cell.classList.toggle("neighbour", !overview.links && neighbours.has(row.name));
  }
  for (const { mix, members } of planes) {
    const rows = switches.filter((row) => members.includes(row.group));
    mix.style.background = stripes(scheme, totals(scheme, rows), "right");
  }
  redrawWires = () => drawWires(map, cells, overview, view.switch, neighbours);
  redrawWires();
}

function set(element, attribute, value) {
  if (value === undefined) element.removeAttribute(attribute);
  else if (element.getAttribute(attribute) !== value) element.setAttribute(attribute, value);
}

function describe(row) {
  const tenants = Object.entries(row.tenants ?? {}).map(([t, n]) => `${t} ${counted(n, "port")}`);
  const pending = row.pending && `${counted(row.pending, "entry")} pending`;
  const words = [row.name, row.reason, row.congestion, row.drifted && "drifted", pending, ...tenants];
  return words.filter(Boolean).join(" · ");
}

function build(overview) {
  const rows = Map.groupBy(overview.switches, (row) => row.group);
  const groups = overview.groups.map((group, id) => ({ ...group, id, rows: rows.get(id) }));
  const widest = Math.max(...groups.map((group) => group.rows.length));
  map.dataset.size = !overview.links || widest > 48 ? "dot" : widest > 8 ? "tile" : "box";
  map.classList.toggle("wired", Boolean(overview.links));
  [cells, planes] = [new Map(), []];
  const hasPlanes = new Set(groups.map((group) => group.plane)).size > 1;
  const sites = [...Map.groupBy(groups, (group) => group.site)].map(([site, ofSite]) => {
    const cards = [...Map.groupBy(ofSite, (group) => group.plane)].map(([plane, tiers]) => {
      const title = [site && `Site ${site}`, hasPlanes && `Plane ${plane}`].filter(Boolean);
      return planeCard(title.join(" · ") || overview.name, tiers, groups, overview.bundles);
    });
    return el("div.planes", cards);
  });
  const empty = el("p.empty", "There is no Switch to show for this Fabric.");
  map.replaceChildren(...(sites.length ? sites : [empty]));
  cells.values().next().value?.setAttribute("tabindex", 0);
}

function planeCard(title, tiers, groups, bundles) {
  const mix = el("span.mix");
  planes.push({ mix, members: tiers.map((tier) => tier.id) });
  const count = tiers.reduce((sum, tier) => sum + tier.rows.length, 0);
  const summary = el("summary", title, el("span.quiet", counted(count, "switch")), mix);
  const rows = tiers.toReversed().map((tier) => {
    const cables = el("span.quiet", cablesOf(tier, groups, bundles));
    const caption = el("p.caption", counted(tier.rows.length, TIERS[tier.role]), cables);
    const skipped = map.dataset.size === "box" ? 0 : sharedPrefix(tier.rows).length;
    return el("div.tier", caption, el("div.cells", tier.rows.map((row) => cellOf(row, skipped))));
  });
  return el("details.plane", { open: "" }, summary, rows);
}

/** Summarises a tier's cables to the tier above and to other sites. */
function cablesOf(tier, groups, bundles) {
  return bundles.flatMap(({ ends: [low, high], cables, gbps }) => {
    const far = groups[low === tier.id ? high : low];
    const isAway = far.site !== tier.site;
    if (low !== tier.id && !(high === tier.id && isAway)) return [];
    const way = isAway ? `to site ${far.site}` : low === high ? "across" : "up";
    return ` · ${counted(cables, "cable")} ${way}, ${scaled(gbps * 1e9, "b/s")}`;
  });
}

/** The prefix that all the names share, up to its last hyphen. */
function sharedPrefix(rows) {
  let prefix = rows[0].name.replace(/[^-]*$/, "");
  while (!rows.every((row) => row.name.startsWith(prefix))) prefix = prefix.replace(/[^-]*-$/, "");
  return prefix;
}

function cellOf({ name }, skipped) {
  const attributes = { type: "button", value: name, tabindex: -1 };
  const cell = el("button.cell", attributes, el("span.fill"), el("span.label", name.slice(skipped)));
  cells.set(name, cell);
  return cell;
}

function readOut({ target }) {
  byId("readout").textContent = target.closest(".cell")?.getAttribute("aria-label") ?? HINT;
}

map.addEventListener("click", ({ target }) => {
  const cell = target.closest(".cell");
  if (cell) go({ ...NOTHING, switch: cell.value });
});
for (const type of ["pointerover", "pointerleave", "focusin"]) map.addEventListener(type, readOut);
map.addEventListener("toggle", () => redrawWires(), { capture: true });
new ResizeObserver(() => redrawWires()).observe(map);
followArrows(map, ".cell");
readOut({ target: map });
