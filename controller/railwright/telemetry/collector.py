"""Exports telemetry to Prometheus. Series are built at each scrape, so none outlives its job."""

import heapq
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client.core import Metric
from prometheus_client.registry import Collector
from prometheus_client.samples import Sample

from railwright.counters.attribution import RULE_KINDS
from railwright.counters.congestion import LEVELS
from railwright.counters.counts import Counts
from railwright.telemetry.follower import STATES, SwitchTelemetry
from railwright.telemetry.monitor import Monitor
from railwright.topology.cabling import PortId

MOST_JOBS = 1000
MOST_PORTS = 20

_COUNTS = {
    "received_bytes": "Bytes received",
    "sent_bytes": "Bytes sent",
    "pauses_received": "PFC frames received",
    "pauses_sent": "PFC frames sent",
    "queued_packets": "Packets sent from queues that count ECN marks",
    "marked_packets": "Packets marked with ECN",
    "lossless_drops": "Packets of a lossless class dropped",
    "lossy_drops": "Other packets dropped by buffers",
    "errors": "Frames with errors",
    "storms": "Pause storms that the watchdog detected",
}
_SCOPES = {
    "switch": "on a switch's declared ports",
    "tenant": "on the leaves' ports that a tenant's jobs held",
    "job": "on the leaves' ports that a job holds",
}
_MEANINGS = {
    **{
        f"{scope}_{field}_total": f"{what}, {where}."
        for scope, where in _SCOPES.items()
        for field, what in _COUNTS.items()
    },
    "switch_rule_packets_total": "Packets that matched a leaf's isolation rules, by kind of rule.",
    "switch_utilization_ratio": "How full a switch's busiest port is.",
    "switch_stormed_queues": "Queues that the PFC watchdog holds now.",
    "switch_peak_queue_bytes": "The deepest lossless queue in the switch's last period.",
    "switch_telemetry_up": "1 while a switch's counters arrive.",
    "tenant_permitted_packets_total": "Packets that matched a tenant's permit rules.",
    "job_permitted_packets_total": "Packets that matched a job's own permit rules, if any.",
    "job_peak_queue_bytes": "The deepest that a lossless queue to one of a job's hosts has been.",
    "job_ports": "The host ports that a job holds.",
    "job_coverage_ratio": "The share of a job's ports' time that was counted.",
    "port_congestion_level": "Of the worst ports: 1 marking, 2 pausing, 3 dropping, 4 storm.",
    "port_pauses_per_second": "PFC frames either way, of the worst ports.",
    "port_utilization_ratio": "How full the worst ports are.",
    "telemetry_switches": "Switches by the state of their stream.",
    "telemetry_jobs": f"Jobs that are counted. Only the {MOST_JOBS} largest have series.",
    "telemetry_samples_total": "Samples asked for, by outcome.",
    "telemetry_cpu_seconds_total": "An estimate of the CPU time spent on samples.",
    "telemetry_interval_seconds": "The time between a switch's samples.",
    "telemetry_wanted_interval_seconds": "The Fabric's telemetry.intervalSeconds.",
}
_Labels = dict[str, str]
_Series = Iterator[tuple[str, _Labels, float | None]]
_COUNT_NAMES = {scope: [f"{scope}_{name}_total" for name in Counts._fields] for scope in _SCOPES}


class TelemetryCollector(Collector):
    def __init__(self) -> None:
        self._monitors: dict[Monitor, _Labels] = {}

    @contextmanager
    def reading(self, labels: _Labels, monitor: Monitor) -> Iterator[None]:
        self._monitors[monitor] = labels
        try:
            yield
        finally:
            del self._monitors[monitor]

    def collect(self) -> Iterator[Metric]:
        families = {name: _family(name, meaning) for name, meaning in _MEANINGS.items()}
        full_names = {name: f"railwright_{name}" for name in families}
        for monitor, shard in self._monitors.items():
            if monitor.pacer.settings.enabled:
                for name, labels, value in _series(monitor, shard):
                    if value is not None:
                        families[name].samples.append(Sample(full_names[name], labels, value))
        yield from families.values()


def _family(name: str, meaning: str) -> Metric:
    kind = "counter" if name.endswith("_total") else "gauge"
    return Metric(f"railwright_{name.removesuffix('_total')}", meaning, kind)


def _series(monitor: Monitor, fabric: _Labels) -> _Series:
    switches, jobs = dict(monitor.switches), monitor.jobs()
    for name, switch in switches.items():
        yield from _of_switch(switch, fabric | {"switch": name})
    for name, tenant in monitor.tenants().items():
        labels = fabric | {"tenant": name}
        yield from _of_counts("tenant", tenant.counts, labels)
        yield "tenant_permitted_packets_total", labels, tenant.permitted_packets
    for key in heapq.nlargest(MOST_JOBS, jobs, key=lambda key: jobs[key].ports):
        # Prometheus reserves the labels `job` and `namespace` for the scrape target.
        job = jobs[key]
        labels = fabric | {"tenant": job.tenant, "intent": key}
        yield from _of_counts("job", job.counts, labels)
        yield "job_permitted_packets_total", labels, job.permitted_packets
        yield "job_peak_queue_bytes", labels, job.peak_queue_bytes
        yield "job_ports", labels, job.ports
        yield "job_coverage_ratio", labels, job.coverage
    yield from _of_worst_ports(monitor, switches, fabric)
    states = Counter(switch.state for switch in switches.values())
    for state in STATES:
        yield "telemetry_switches", fabric | {"state": state}, states[state]
    for outcome, count in monitor.outcomes.items():
        yield "telemetry_samples_total", fabric | {"outcome": outcome}, count
    yield "telemetry_jobs", fabric, len(jobs)
    yield "telemetry_cpu_seconds_total", fabric, monitor.pacer.cpu_seconds
    yield "telemetry_interval_seconds", fabric, monitor.interval
    yield "telemetry_wanted_interval_seconds", fabric, monitor.pacer.settings.interval_seconds


def _of_counts(scope: str, counts: Counts, labels: _Labels) -> _Series:
    return zip(_COUNT_NAMES[scope], [labels] * len(counts), counts, strict=True)


def _of_switch(switch: SwitchTelemetry, labels: _Labels) -> _Series:
    if switch.state not in ("Connecting", "Unsupported"):
        yield "switch_telemetry_up", labels, int(switch.state == "Streaming")
    if switch.counts:
        yield from _of_counts("switch", switch.counts, labels)
        for kind in RULE_KINDS:
            hits = switch.rule_hits.get(kind, 0)
            yield "switch_rule_packets_total", labels | {"rule": kind}, hits
    if now := switch.congestion:
        yield "switch_utilization_ratio", labels, now.utilization
        yield "switch_stormed_queues", labels, now.stormed_queues
        yield "switch_peak_queue_bytes", labels, now.peak_queue_bytes


def _of_worst_ports(
    monitor: Monitor, switches: dict[str, SwitchTelemetry], fabric: _Labels
) -> _Series:
    congested = ((name, s.congestion) for name, s in switches.items() if s.congestion)
    ports = ((name, port) for name, congestion in congested for port in congestion.worst)
    cabled = monitor.topology().ports
    for switch, port in heapq.nlargest(MOST_PORTS, ports, key=lambda pair: pair[1].severity):
        declared = cabled.get(PortId(switch, port.port))
        peer = declared and (declared.peer.node or declared.peer.switch or declared.peer.external)
        labels = fabric | {"switch": switch, "port": port.port, "peer": peer or ""}
        yield "port_congestion_level", labels, LEVELS.index(port.level)
        yield "port_pauses_per_second", labels, port.pauses_per_second
        yield "port_utilization_ratio", labels, port.utilization
