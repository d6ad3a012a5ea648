// Search. A switch or a job matches if it contains every word.

import { el } from "./dom.js";
import { counted } from "./format.js";
import { jobLink, names, note, section, switchLink } from "./parts.js";
import { jobKey } from "./route.js";

const MOST_SHOWN = 40;

function matcher(query, fieldsOf) {
  const words = (query ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return () => true;
  return (item) => {
    const text = fieldsOf(item).filter(Boolean).join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

export const switchMatcher = (query) =>
  matcher(query, (row) => [
    ...[row.name, row.state, row.reason, row.congestion, ...Object.keys(row.tenants ?? {})],
    ...[row.drifted && "drifted", row.pending && "pending"],
  ]);

export const jobMatcher = (query) =>
  matcher(query, (job) => [jobKey(job), job.title, job.kind, job.tenant, job.state, job.reason]);

export function results({ overview, jobs }, query) {
  const switches = (overview?.switches ?? []).filter(switchMatcher(query));
  const found = jobs.filter(jobMatcher(query));
  // Enter opens the first match, which should be leaf-1 and not leaf-10.
  switches.sort((a, b) => b.name.endsWith(query) - a.name.endsWith(query));
  const list = (items, noun, show) =>
    items.length > 0 && section(counted(items.length, noun), names(items, show, MOST_SHOWN));
  return [
    el("h2", "Search"),
    list(switches, "switch", (row) => switchLink(row.name)),
    list(found, "job", (job) => jobLink(jobKey(job), `${job.namespace}/${job.title}`)),
    note(switches.length + found.length ? "Enter opens the first." : "Nothing matches."),
  ];
}
