// Draws the whole page from what has been loaded and what the URL asks for.

import { attention } from "./attention.js";
import { colourTenants, colouring, totals } from "./colours.js";
import { byId, el, redraw } from "./dom.js";
import { counted } from "./format.js";
import { jobPanel } from "./job.js";
import { drawJobs } from "./jobs.js";
import { drawLegend } from "./legend.js";
import { selectionOf } from "./load.js";
import { drawMap } from "./map.js";
import { heading, note } from "./parts.js";
import { results } from "./search.js";
import { drawSummary } from "./summary.js";
import { switchPanel } from "./switch.js";

const main = document.querySelector("main");
let selected;

export function drawPage({ data, loadedAt, problem, selection }, view) {
  const time = loadedAt?.toLocaleTimeString();
  redraw(byId("notices"), notices(data, problem, time).filter(Boolean).map((text) => el("p.notice", text)));
  byId("freshness").textContent = time ? `Updated ${time}` : "";
  byId("user").textContent = data?.user.replace("system:serviceaccount:", "") ?? "";
  main.hidden = byId("search").hidden = byId("fabric").hidden = !data?.fabric;
  main.classList.toggle("outdated", Boolean(problem));
  document.title = [view.switch ?? view.job, data?.fabric, "Railwright"].filter(Boolean).join(" · ");
  if (!data?.fabric) return;

  redraw(byId("fabric"), data.fabrics.map((name) => el("option", name)));
  byId("fabric").value = data.fabric;
  if (document.activeElement !== byId("search")) byId("search").value = view.q ?? "";
  const { overview, jobs } = data;
  const bySize = totals(colouring({}), overview?.switches ?? []).map(([tenant]) => tenant);
  const tenants = new Set([...bySize, ...jobs.map((job) => job.tenant)]);
  colourTenants([...tenants].filter((tenant) => tenant && !tenant.startsWith("(")));
  const current = selection?.key === selectionOf(view) ? selection : null;
  drawSummary(data);
  drawJobs(data, view);
  drawPanel(data, view, current, problem);
  byId("topology").hidden = !overview;
  if (overview) {
    drawLegend(overview, view);
    drawMap(overview, view, current);
  }
}

/** Clears everything that the last token could read. */
export function clearPage() {
  for (const id of ["summary", "jobs", "panel", "legend", "fabric"]) byId(id).replaceChildren();
  drawMap({ groups: [], bundles: [], switches: [] }, {});
  drawPage({}, {});
}

function notices(data, problem, time) {
  const { live, stale, namespace, elsewhere = [] } = data ?? {};
  const stalled = elsewhere.reduce((sum, { state, count }) => sum + (state === "Stalled" ? count : 0), 0);
  const none = namespace ? `The namespace ${namespace} has no job on any fabric.` : "There is no Fabric; apply one.";
  return [
    problem && `${problem.message}. ${data ? `This is how things were at ${time}.` : "Trying again."}`,
    data && !data.fabric && none,
    data?.fabric && data.missing && `There is no Fabric ${data.missing} to show, so this is ${data.fabric}.`,
    stale && "The operator has lost touch with the cluster, so this may be out of date.",
    stalled > 0 && `Besides what is drawn here, ${counted(stalled, "problem")} must be fixed; see Needs attention.`,
    live === false &&
      "The fabric's leader did not answer. This is the status that was last written, without diffs or counters.",
  ];
}

function drawPanel(data, view, selection, problem) {
  const panel = byId("panel");
  const key = selectionOf(view);
  panel.classList.toggle("selection", Boolean(key));
  redraw(panel, panelOf(data, view, selection, problem).flat());
  if (key !== selected) panel.scrollTop = 0;
  selected = key;
}

function panelOf(data, view, selection, problem) {
  if (selection?.switch) return switchPanel(selection.switch, data.jobs);
  if (selection?.job) return jobPanel(selection.job, { hasMap: Boolean(data.overview) });
  if (selectionOf(view)) return [heading(view.switch ?? view.job), note(selection?.problem.message ?? "Loading…")];
  return view.q ? results(data, view.q) : attention(data, problem);
}
