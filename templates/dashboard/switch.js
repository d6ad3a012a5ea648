// The panel for one switch.

import { pendingDiffs } from "./diffs.js";
import { el } from "./dom.js";
import { counted, percent, whole } from "./format.js";
import {
  conditions, facts, heading, jobLink, level, names, note, section, switchLink, table, tenant,
} from "./parts.js";

export function switchPanel(detail, jobs) {
  const { group } = detail;
  const place = [group.role, group.site && `site ${group.site}`, `plane ${group.plane}`, detail.hwsku];
  const titles = new Map(jobs.map((job) => [`${job.namespace}/${job.name}`, `${job.namespace}/${job.title}`]));
  return [
    heading(detail.name, place.filter(Boolean).join(" · ")),
    detail.breaches.map((breach) => el("p.breach", el("strong", "Isolation is broken: "), breach)),
    conditions(detail.conditions),
    section("Pending diff and drift", pendingDiffs(detail)),
    section("Congestion", congestion(detail)),
    detail.jobs.length > 0 && section("Jobs", names(detail.jobs, (key) => jobLink(key, titles.get(key)), 24)),
    section(
      "Switch",
      facts([
        ["Address", detail.address],
        ["Phase", detail.phase],
        ["Version", detail.version],
        ["Rules of budget", detail.rules],
        ["Lossless", detail.lossless],
      ]),
    ),
    el("details", { "data-key": "ports" }, el("summary", counted(detail.ports.length, "port")), ports(detail)),
  ];
}

function congestion({ live, counters, ports }) {
  if (!counters) return note(live ? "Its counters are not being followed." : "Only the leader has its counters.");
  if (!counters.level) return note(`No counters: ${counters.problem ?? "two samples have yet to come"}.`);
  if (!counters.worst.length) return el("p", level(counters.level));
  const peers = new Map(ports.map((port) => [port.name, port.peer]));
  return table(
    ["Worst ports", "", "#Busy", "#Pause/s", "#ECN", "#Drops"],
    counters.worst.map((port) => [
      [port.port, note(peers.get(port.port))],
      level(port.level),
      percent(port.utilization),
      whole(port.pausesPerSecond),
      port.markedShare === undefined ? "–" : percent(port.markedShare),
      whole(port.drops),
    ]),
  );
}

function ports(detail) {
  return table(
    ["Port", "Leads to", "Tenant", "#Gb/s"],
    detail.ports.map((port) => [
      port.name,
      [port.leadsTo === "Switch" ? switchLink(port.peer) : port.peer, el("span.quiet", ` ${port.peerPort ?? ""}`)],
      [tenant(port.tenant), port.wantedBy && note(`wanted by ${port.wantedBy.join(", ")}`)],
      port.gbps ?? "–",
    ]),
  );
}
