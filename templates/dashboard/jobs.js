// The table of jobs.

import { byId, el, redraw } from "./dom.js";
import { duration, naturally, whole } from "./format.js";
import { jobLink, state, tenant } from "./parts.js";
import { go, jobKey, route } from "./route.js";
import { jobMatcher } from "./search.js";

const PAGE = 50;
const URGENCY = ["Stalled", "Reconciling", "Ready"];
const age = (job) => Math.max((Date.now() - Date.parse(job.created)) / 1000, 0);
const share = (job) => job.share && parseFloat(job.share);

export const gate = (job) => (job.gateSeconds === undefined ? null : duration(job.gateSeconds));

function expected(job) {
  if (!job.share) return null;
  const paint = `linear-gradient(to right, var(--accent) ${share(job)}%, var(--blank) 0)`;
  return [el("span.gauge", { paint }), job.share, el("span.quiet", ` ${job.busBandwidth ?? ""}`)];
}

const COLUMNS = [
  {
    id: "job",
    title: "Job",
    by: jobKey,
    show: (job) => [el("span.quiet", `${job.namespace}/`), jobLink(jobKey(job), job.title)],
  },
  { id: "tenant", title: "Tenant", by: (job) => job.tenant, show: (job) => tenant(job.tenant) },
  { id: "state", title: "State", by: (job) => URGENCY.indexOf(job.state), show: state },
  { id: "nodes", title: "Nodes", by: (job) => job.nodes, show: (job) => whole(job.nodes), number: true },
  {
    id: "gate",
    title: "Gate time",
    meaning: "The longest that one of its pods was held, from binding to the end of its gate",
    by: (job) => job.gateSeconds,
    show: gate,
    number: true,
  },
  {
    id: "expected",
    title: "Expected bandwidth",
    meaning: "A model's estimate of its bus bandwidth, and that as a share of the ideal",
    by: share,
    show: expected,
  },
  {
    id: "age",
    title: "Age",
    by: age,
    show: (job) => (age(job) < 120 ? "< 2 min" : duration(age(job))),
    number: true,
  },
];

export function drawJobs(data, view) {
  const shown = Number(view.rows) || PAGE;
  const sort = view.sort ?? "state";
  const column = COLUMNS.find(({ id }) => id === sort.replace(/^-/, "")) ?? COLUMNS[0];
  const sign = sort.startsWith("-") ? -1 : 1;
  const jobs = data.jobs.filter(jobMatcher(view.q)).sort((a, b) => compare(column.by(a), column.by(b), sign));
  const head = el("tr", COLUMNS.map((each) => headOf(each, each === column && sign)));
  const rows = jobs.slice(0, shown).map((job) => {
    const cells = COLUMNS.map(({ show, number }) => el(number ? "td.number" : "td", show(job) ?? "–"));
    return el(jobKey(job) === view.job ? "tr.selected" : "tr", cells);
  });
  const onclick = () => go({ rows: shown + 4 * PAGE });
  redraw(
    byId("jobs"),
    el("div.bar", el("h2", "Jobs"), el("span.quiet", `${whole(rows.length)} of ${whole(data.jobs.length)}`)),
    rows.length
      ? el("div.scrolls", el("table", el("thead", head), el("tbody", rows)))
      : el("p.empty", data.jobs.length ? "No job matches the search." : "No job claims any port."),
    jobs.length > shown && el("button", { type: "button", onclick }, "Show more"),
  );
}

/** Rows with no value come last in either order. */
function compare(a, b, sign) {
  if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
  return sign * (typeof a === "number" ? a - b : naturally(a, b));
}

function headOf({ id, title, meaning, number }, sign) {
  const onclick = () => go({ sort: (route().sort ?? "state") === id ? `-${id}` : id });
  const order = sign && (sign > 0 ? "ascending" : "descending");
  const button = el("button", { type: "button", title: meaning, onclick }, title);
  return el(number ? "th.number" : "th", { "aria-sort": order }, button);
}
