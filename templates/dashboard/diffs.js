// A switch's pending changes, as a diff for each stage.

import { el } from "./dom.js";
import { counted } from "./format.js";
import { note } from "./parts.js";

const SIGNS = { Add: "+", Change: "~", Remove: "-" };
const STANDINGS = { InFlight: "being sent", Next: "next", Waiting: "waiting", Refused: "refused" };
const FEW_ENTRIES = 6;

export function pendingDiffs({ name, live, diffs }) {
  if (!diffs) return note(live ? "Not known, since the switch is not being read." : "Only the leader knows.");
  if (!diffs.length) return note("Nothing is pending.");
  return diffs.map((diff) => {
    const summary = el(
      "summary",
      el("strong", diff.stage),
      el("span.quiet", ` ${counted(diff.count, "entry")}`),
      el(diff.standing === "Refused" ? "span.tag.Stalled" : "span.tag", STANDINGS[diff.standing]),
      diff.drifted && el("span.tag.Reconciling", "drifted"),
      diff.interrupts.length > 0 && el("span.tag.Stalled", "interrupts"),
    );
    const rest = diff.count - diff.entries.length;
    return el(
      "details",
      { "data-key": `${name} ${diff.stage}`, open: diff.count <= FEW_ENTRIES && "" },
      summary,
      diff.note && note(diff.note),
      diff.interrupts.length > 0 && note(`It interrupts ${diff.interrupts.join(", ")}.`),
      diff.count > 0 && el("div.diff", diff.entries.map(lines)),
      rest > 0 && note(`And ${counted(rest, "entry")} more: see railwright plan --from-cluster.`),
    );
  });
}

function lines({ key, action, fields }) {
  const line = (kind, name, value) =>
    value !== undefined && el("div", { class: kind }, `${SIGNS[kind]}   ${name}: ${value}`);
  return [
    el("div", { class: `key ${action}` }, `${SIGNS[action]} ${key}`),
    ...fields.flatMap(({ name, before, after }) => [line("Remove", name, before), line("Add", name, after)]),
  ];
}
