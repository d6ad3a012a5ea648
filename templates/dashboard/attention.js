// The panel while nothing is selected: everything that needs attention, worst first.

import { severity } from "./colours.js";
import { el } from "./dom.js";
import { counted } from "./format.js";
import { jobLink, level, names, note, section, state, switchLink } from "./parts.js";
import { jobKey } from "./route.js";

export function attention({ overview, jobs, elsewhere, live, stale }, problem) {
  const switches = overview?.switches ?? [];
  const ofSwitches = (title, rows) =>
    rows.length > 0 &&
    section([title, ` · ${counted(rows.length, "switch")}`], names(rows, (row) => switchLink(row.name)));
  const ofJobs = (title, rows) =>
    section(
      [title, ` · ${counted(rows.length, "job")}`],
      names(rows, (job) => jobLink(jobKey(job), `${job.namespace}/${job.title}`)),
    );
  const byReason = (items, wanted, show) =>
    [...Map.groupBy(items.filter((item) => item.state === wanted), (item) => item.reason).values()]
      .map((rows) => show(state(rows[0]), rows));
  const congested = Map.groupBy(switches.filter((row) => severity(row.congestion) > 1), (row) => row.congestion);
  const explained = (what, condition) => section([state(condition), ` · ${what}`], note(condition.message));
  const others = (wanted) =>
    elsewhere
      .filter((group) => group.state === wanted)
      .map((group) => section(state(group), names(group.names, (name) => name, 12, group.count), note(group.message)));

  const found = [
    overview && overview.condition.state !== "Ready" && explained("the Fabric", overview.condition),
    ...Object.entries(overview?.unloaded ?? {}).slice(0, 12).map(([name, condition]) => explained(name, condition)),
    ...byReason(switches, "Stalled", ofSwitches),
    ...byReason(jobs, "Stalled", ofJobs),
    ...others("Stalled"),
    ...[...congested.keys()]
      .sort((a, b) => severity(b) - severity(a))
      .map((name) => ofSwitches(level(name), congested.get(name))),
    ofSwitches("Drifted", switches.filter((row) => row.drifted)),
    ...byReason(jobs, "Reconciling", ofJobs),
    ...byReason(switches, "Reconciling", ofSwitches),
    ...others("Reconciling"),
  ].filter(Boolean);
  const sound = overview ? "Every resource is Ready." : "Every job is Ready.";
  const calm = live && !stale && !problem ? sound : "The present state is not known.";
  return [el("h2", "Needs attention"), found.length ? found : el("p.empty", calm)];
}
