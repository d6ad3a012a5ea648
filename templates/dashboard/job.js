// The panel for one job.

import { el } from "./dom.js";
import { counted, duration, naturally, percent, scaled, whole } from "./format.js";
import { gate } from "./jobs.js";
import { conditions, facts, heading, jobLink, names, note, section, switchLink, tenant } from "./parts.js";

export function jobPanel(detail, { hasMap }) {
  const { job } = detail;
  const leaves = Object.keys(detail.leaves).sort(naturally);
  const ports = Object.values(detail.leaves).reduce((sum, count) => sum + count, 0);
  return [
    heading(job.title, `${job.kind} in ${job.namespace}`),
    conditions(detail.conditions),
    (detail.inTheWay || detail.obstacle) &&
      section("Blocked by", detail.inTheWay && names(detail.inTheWay, (key) => jobLink(key)), note(detail.obstacle)),
    facts([
      ["Tenant", tenant(job.tenant)],
      ["Gate time", gate(job) ?? "no pod has been released"],
      ["Profile", detail.profile],
      ["Balancing", detail.loadBalancing],
      ["Intent", job.name],
    ]),
    section("Expected bus bandwidth, by a model", prediction(detail.prediction)),
    section("Counted on its ports", traffic(detail)),
    section(
      `${counted(ports, "port")} on ${counted(leaves.length, "leaf")}`,
      names(leaves, (leaf) => (hasMap ? switchLink(leaf) : leaf), 16),
    ),
    section(counted(job.nodes, "node"), names(detail.nodeNames, (node) => node, 32, job.nodes)),
  ];
}

function prediction(expected) {
  if (!expected) return note("There is no prediction yet.");
  return [
    el("p", el("span.figure", expected.busBandwidth), ` ${expected.share} of the ideal`),
    facts([
      ["Collective", expected.collective || null],
      ["Bottleneck", expected.bottleneck || null],
      ["Would help", expected.advice || null],
    ]),
  ];
}

function traffic({ live, traffic }) {
  if (!traffic) return note(live ? "Nothing has been counted." : "Only the leader has its counters.");
  return [
    facts([
      ["Sent", scaled(traffic.sentBytes, "B")],
      ["PFC pauses", whole(traffic.pauses)],
      ["ECN marks", whole(traffic.markedPackets)],
      ["Lossless drops", whole(traffic.losslessDrops)],
      ["Pause storms", whole(traffic.storms)],
    ]),
    note(`Over ${duration(traffic.seconds)}, of which the counters cover ${percent(traffic.coverage)}.`),
  ];
}
