"""Summarises what the job requested and what each hop provides, grouping identical ports."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from railwright.api.fabric import TrafficClass
from railwright.api.profile import Ecn, LoadBalancing
from railwright.configdb.config import Config, whole
from railwright.diagnose.evidence import DiagnosedJob, PathView
from railwright.diagnose.vrfs import misplaced
from railwright.topology.cabling import PortId
from railwright.topology.qos import PortQos

HOST_PORTS = "Host ports"
_ASSIGN_MODES: dict[str, LoadBalancing] = {
    "per_flowlet_quality": "Flowlet",
    "per_packet_quality": "Packet",
}


@dataclass(frozen=True)
class JobRequest:
    profile: str | None
    traffic: TrafficClass | None
    ecn: Ecn | None
    """Applies to the job's leaves. Upper tiers keep the class's thresholds."""
    alpha_log2: int | None
    balancing: list[LoadBalancing]
    queue_pairs: int | None
    owner: str
    mode: str


class Marking(NamedTuple):
    min_bytes: int | None
    max_bytes: int | None
    mark_percent: int

    @classmethod
    def of(cls, ecn: Ecn, gbps: int) -> "Marking":
        return cls(*ecn.bytes_at(gbps), ecn.mark_percent)


class ClassSettings(NamedTuple):
    """What a port does with one class."""

    queue: str
    priority_group: str
    is_lossless: bool
    ecn: Marking | None
    alpha_log2: int | None
    weight: int | None
    is_strict: bool


class InForce(NamedTuple):
    gbps: int
    settings: ClassSettings | None
    """None if the Fabric has no class for the job."""
    has_watchdog: bool
    balancing: LoadBalancing | None
    """Set only for uplinks, where there is a choice of path."""
    isolation: str | None
    """Only on host ports: `Enforced`, `NoPermit`, `WrongVrf` or `Open`."""


class HopTraffic(NamedTuple):
    """The summed counters of a hop's ports."""

    mean_load: float
    most_load: float
    marked_share: float | None
    pauses_received: int
    pauses_sent: int
    dropped_packets: int


@dataclass(frozen=True)
class Hop:
    name: str
    ports: list[PortId]
    in_force: InForce
    traffic: HopTraffic | None


def request_of(job: DiagnosedJob) -> JobRequest:
    profile, traffic = job.claim.profile, job.traffic
    spec = profile.spec if profile else None
    lossless = traffic if traffic and traffic.lossless else None
    pfc = lossless and ((spec and spec.pfc) or lossless.pfc)
    return JobRequest(
        profile=profile.name if profile else None,
        traffic=traffic,
        ecn=((spec and spec.ecn) or lossless.ecn) if lossless else None,
        alpha_log2=pfc.alpha_log2 if pfc else None,
        balancing=spec.load_balancing if spec else ["Hash"],
        queue_pairs=spec.nic.queue_pairs if spec and spec.nic else None,
        owner=job.claim.owner,
        mode=job.topology.fabric.spec.mode,
    )


def settings_of(qos: PortQos, traffic: TrafficClass) -> ClassSettings:
    queue, group = qos.queue(traffic.dscp), qos.group(traffic.dscp)
    wred, scheduler = qos.wred(queue), qos.scheduler(queue)
    marking = Marking(
        whole(wred.get("green_min_threshold")),
        whole(wred.get("green_max_threshold")),
        whole(wred.get("green_drop_probability")) or 100,
    )
    alpha = str(qos.buffer(group).get("dynamic_th"))
    return ClassSettings(
        queue=queue,
        priority_group=group,
        is_lossless=not qos.why_lossy(traffic),
        ecn=marking if qos.marks(queue) else None,
        alpha_log2=int(alpha) if whole(alpha.removeprefix("-")) is not None else None,
        weight=whole(scheduler.get("weight")),
        is_strict=scheduler.get("type") == "STRICT",
    )


def balancing_of(config: Config, port: str) -> LoadBalancing:
    name = config.get("ARS_INTERFACE", {}).get(port, {}).get("ars_obj_name")
    mode = config.get("ARS_OBJECT", {}).get(str(name), {}).get("assign_mode")
    return _ASSIGN_MODES.get(str(mode), "Hash")


def hops_of(view: PathView) -> list[Hop]:
    """Returns the hops in path order: up from the hosts, and down again."""
    job, traffic = view.job, view.job.traffic
    settings = cache(lambda qos: settings_of(qos, traffic) if traffic else None)
    isolation = dict(_isolation(view))
    alike = defaultdict(list)
    for port in (port for port in job.path if port.switch in view.configs):
        config, (order, name, is_up) = view.configs[port.switch], _place(job, port)
        in_force = InForce(
            view.gbps(port),
            settings(view.qos(port)),
            port.name in config.get("PFC_WD", {}),
            balancing_of(config, port.name) if is_up else None,
            isolation.get(port),
        )
        alike[order, name, in_force].append(port)
    return [
        Hop(name, ports, in_force, _traffic(view, ports))
        for (_, name, in_force), ports in sorted(alike.items(), key=lambda h: (h[0][0], -len(h[1])))
    ]


def _place(job: DiagnosedJob, port: PortId) -> tuple[tuple[int, ...], str, bool]:
    """Returns a port's sort key, the name of its hop, and whether it is an uplink."""
    if not (far := job.links.get(port)):
        return (0,), HOST_PORTS, False
    here, there = job.tier(port.switch), job.tier(far.switch)
    name = " to ".join(job.topology.switches[end.switch].spec.role for end in (port, far))
    if here <= there:
        return (1, here, there), name, here < there
    return (2, -here, -there), name, False


def _isolation(view: PathView) -> Iterator[tuple[PortId, str]]:
    in_wrong_vrf = misplaced(view)
    for port in (port for port in view.job.hosts if port.switch in view.readings):
        ours = (table for table in view.tables(port.switch) if table.name.startswith("RW_"))
        rules = [r for table in ours if port.name in table.ports for r in table.rules if r.certain]
        if port in in_wrong_vrf:  # Whatever its rules are, since its permit may rely on the VRF.
            yield port, "WrongVrf"
        elif not any(rule.drops for rule in rules):
            yield port, "Open"
        else:
            has_permit = any(port.name in (rule.ports or ()) for rule in rules)
            yield port, "Enforced" if has_permit else "NoPermit"


def _traffic(view: PathView, ports: list[PortId]) -> HopTraffic | None:
    if not (ports := [*filter(view.is_counted, ports)]):
        return None
    priority = view.job.traffic.pfc_priority if view.job.traffic else 0
    loads, queues = [*map(view.load, ports)], [*map(view.own_queue, ports)]
    marking = [queue for queue in queues if queue.marked_packets is not None]
    sent = sum(queue.sent_packets for queue in marking)
    on_arrival = (view.counters(port).groups.get(priority) for port in ports)
    return HopTraffic(
        mean_load=sum(loads) / len(loads),
        most_load=max(loads),
        marked_share=sum(queue.marked_packets or 0 for queue in marking) / sent if sent else None,
        pauses_received=sum(view.counters(port).pauses_received.get(priority, 0) for port in ports),
        pauses_sent=sum(view.counters(port).pauses_sent.get(priority, 0) for port in ports),
        dropped_packets=sum(each.dropped_packets for each in (*queues, *on_arrival) if each),
    )
