"""Finds traffic in the wrong class, because a switch maps it wrongly or a host marks it wrongly.

A switch counts by class only on egress, so a host's marking shows in other ports' queues. The host
is found by conservation: its leaf sends more in that queue than it received from other switches.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from statistics import median

from railwright.api.fabric import TrafficClass
from railwright.common.grouping import group_by
from railwright.common.text import counted
from railwright.configdb.config import whole
from railwright.diagnose.evidence import PathView
from railwright.diagnose.findings import Cause, Finding
from railwright.diagnose.rules_of_thumb import IDLE, STRAY
from railwright.hosts.classes import tos
from railwright.topology.cabling import PortId
from railwright.topology.qos import PortQos


def check_classes(view: PathView) -> Iterator[Finding]:
    if traffic := view.job.traffic:
        misclassified = [*_by_switches(view, traffic)]
        yield from misclassified
        excused = {port.switch for finding in misclassified for port in finding.ports}
        yield from _by_hosts(view, traffic, excused)


def _by_switches(view: PathView, traffic: TrafficClass) -> Iterator[Finding]:
    is_managed = view.topology.fabric.spec.qos == "Managed"

    @cache
    def problem(qos: PortQos, is_lossless: bool) -> str:
        if is_lossless:
            return qos.why_lossy(traffic)
        queue = qos.queue(traffic.dscp)
        is_right = queue == str(traffic.pfc_priority) or not is_managed
        return "" if is_right else f"DSCP {traffic.dscp} goes to queue {queue}"

    alike = defaultdict(list)
    for port in view.job.path:
        if port.switch in view.configs and (why := problem(view.qos(port), view.is_lossless(port))):
            alike[port.switch, why].append(port)
    remedy = "correct its maps, or the Fabric's classes"
    if is_managed:
        remedy = "apply the static configuration"
    for (_, why), (first, *rest) in alike.items():
        ports = counted(len(rest) + 1, "port")
        evidence = f"class {traffic.name} is not as declared on {ports}: {why}"
        yield Finding(Cause.SWITCH_MISCLASSIFIES, first, evidence, remedy, also=tuple(rest))


def _by_hosts(view: PathView, traffic: TrafficClass, excused: set[str]) -> Iterator[Finding]:
    job = view.job
    senders = {p: gbps for p in job.hosts if (gbps := view.received_gbps(p)) > IDLE * view.gbps(p)}
    if not senders:
        return
    arrived: Counter[int] = Counter()
    for port in filter(view.is_counted, job.hosts):
        own = whole(view.qos(port).queue(traffic.dscp))
        arrived.update({q: gbps for q, gbps in _by_queue(view, port).items() if q != own})
    least = STRAY * median(senders.values())
    # A chassis is summed whole, as its fabric has no counters.
    boxes = group_by(senders, lambda port: view.topology.redundancy.mates(port.switch))
    for queue in sorted(queue for queue, gbps in arrived.items() if gbps >= least):
        for asics, busy in boxes.items():
            stray = 0 if asics & excused else _sent_by_job(view, asics, queue)
            if stray >= STRAY * min(senders[port] for port in busy):
                yield _mismarking(view, traffic, busy, queue, stray)


def _by_queue(view: PathView, port: PortId) -> dict[int, float]:
    """Returns Gb/s by queue. Queues are polled less often, so the port's rate is apportioned."""
    queues = view.counters(port).queues
    total = sum(queue.sent_bytes for queue in queues.values())
    scale = view.sent_gbps(port) / total if total else 0
    return {index: queue.sent_bytes * scale for index, queue in queues.items()}


def _sent_by_job(view: PathView, asics: frozenset[str], queue: int) -> float:
    """Returns a lower bound on the job's Gb/s in a queue, by crediting others with all they can."""
    job, balance = view.job, 0.0
    for port in (port for asic in sorted(asics) for port in job.ports_of(asic)):
        balance += _by_queue(view, port).get(queue, 0)
        far = view.topology.far_end(port)
        if far and (queues := _by_queue(view, far)):
            balance -= queues.get(queue, 0)
        elif port not in job.claim.ports and _may_use(view, port, queue):
            balance -= view.received_gbps(port)
    return balance


def _may_use(view: PathView, port: PortId, queue: int) -> bool:
    """Whether a port may feed a queue. Other jobs are assumed to use their declared class."""
    classes = [view.job.class_of(view.job.others[k]) for k in view.job.neighbours.get(port, ())]
    if not (classes and view.is_counted(port)):
        return True
    return any(
        not c or view.qos(port).queue(c.dscp) == str(queue) or _enters_elsewhere(view, port, c)
        for c in classes
    )


def _enters_elsewhere(view: PathView, port: PortId, traffic: TrafficClass) -> bool:
    """Whether the port's buffer filled more in some other priority group than in the class's."""
    depths = {str(i): group.watermark_bytes or 0 for i, group in view.counters(port).groups.items()}
    return max(depths.values(), default=0) > depths.get(view.qos(port).group(traffic.dscp), 0)


def _mismarking(
    view: PathView, traffic: TrafficClass, busy: list[PortId], queue: int, stray: float
) -> Finding:
    rates = [view.received_gbps(port) for port in busy]
    is_all = stray > sum(rates) - STRAY * min(rates)
    known = busy if is_all else [p for p in busy if _enters_elsewhere(view, p, traffic)]
    first, *rest = known or [PortId(busy[0].switch, ""), *busy]
    own = view.qos(busy[0]).queue(traffic.dscp)
    evidence = (
        f"{stray:,.0f} Gb/s from the job's NICs on {first.switch} travels in queue {queue}, "
        f"where DSCP {traffic.dscp} would take queue {own}"
    ) + ("" if known else "; no watermark tells from which of them")
    remedy = (
        f"check that the pod has NCCL_IB_TC={tos(traffic)}, and that the NIC trusts DSCP and "
        "forces no traffic class of its own"
    )
    figures = {"strayGbps": stray, "queue": queue}
    return Finding(Cause.HOST_MISMARKS, first, evidence, remedy, figures, tuple(rest))
