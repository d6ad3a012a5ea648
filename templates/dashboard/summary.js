// The figures at the top. An unknown figure is shown as a dash, never as zero.

import { severity } from "./colours.js";
import { byId, el, redraw } from "./dom.js";
import { counted, whole } from "./format.js";
import { note, state } from "./parts.js";

const tile = (caption, figure, detail) =>
  el("div.card", el("span.caption", caption), el("strong", figure), note(detail));
const count = (items, test) => items.filter(test).length;
const ready = (items) => `${whole(count(items, (i) => i.state === "Ready"))} of ${whole(items.length)}`;

export function drawSummary({ overview, jobs, namespace }) {
  const tenants = new Set(jobs.map((job) => job.tenant).filter(Boolean));
  const whose = namespace ? `in the namespace ${namespace}` : `of ${counted(tenants.size, "tenant")}`;
  const ofJobs = tile("Jobs ready", ready(jobs), whose);
  if (!overview) return redraw(byId("summary"), ofJobs);
  const { switches, mode, suspended } = overview;
  redraw(
    byId("summary"),
    tile("Fabric", state(overview.condition), `mode ${mode}${suspended ? ", suspended" : ""}`),
    tile("Switches ready", ready(switches), `cabled to ${counted(overview.nodes, "node")}`),
    ofJobs,
    congestion(overview),
    changes(overview),
  );
}

function congestion({ live, switches, sampleSeconds }) {
  const caption = "Pausing or dropping";
  const sampled = switches.filter((row) => row.congestion);
  if (!sampled.length) {
    const why = !live ? "only the leader knows" : sampleSeconds ? "no counters yet" : "telemetry is off";
    return tile(caption, "–", why);
  }
  const congested = count(sampled, (row) => severity(row.congestion) >= severity("Pausing"));
  const basis = `${whole(sampled.length)} counted, every ${whole(sampleSeconds)} s`;
  return tile(caption, counted(congested, "switch"), basis);
}

function changes({ live, switches }) {
  if (!live) return tile("Pending changes", "–", "only the leader knows");
  const drifted = `${whole(count(switches, (row) => row.drifted))} drifted`;
  return tile("Pending changes", counted(count(switches, (row) => row.pending), "switch"), drifted);
}
