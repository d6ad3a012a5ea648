"""Traffic in the wrong class: because a switch maps it otherwise, or a host marks it otherwise.

A switch counts by class only what it sends. So a host's marks show in other ports' queues, and
the host is found by a balance: its leaf sends more in that queue than other switches gave it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from statistics import median

from railwright.api.fabric import TrafficClass
from railwright.common.text import counted
from railwright.configdb.config import whole
from railwright.diagnose.findings import Cause, Finding
from railwright.diagnose.rules_of_thumb import IDLE, STRAY
from railwright.diagnose.scene import Scene
from railwright.hosts.classes import tos
from railwright.topology.cabling import PortId
from railwright.topology.qos import PortQos


def check_classes(scene: Scene) -> Iterator[Finding]:
    if traffic := scene.job.traffic:
        misclassified = [*_by_switches(scene, traffic)]
        yield from misclassified
        excused = {port.switch for finding in misclassified for port in finding.ports}
        yield from _by_hosts(scene, traffic, excused)


def _by_switches(scene: Scene, traffic: TrafficClass) -> Iterator[Finding]:
    is_managed = scene.topology.fabric.spec.qos == "Managed"

    @cache
    def fault(qos: PortQos, is_lossless: bool) -> str:
        if is_lossless:
            return qos.why_lossy(traffic)
        queue = qos.queue(traffic.dscp)
        is_right = queue == str(traffic.pfc_priority) or not is_managed
        return "" if is_right else f"DSCP {traffic.dscp} goes to queue {queue}"

    alike = defaultdict(list)
    for port in scene.job.path:
        if port.switch in scene.configs and (
            why := fault(scene.qos(port), scene.is_lossless(port))
        ):
            alike[port.switch, why].append(port)
    remedy = "apply the base" if is_managed else "correct its maps, or the Fabric's classes"
    for (_, why), (first, *rest) in alike.items():
        evidence = f"class {traffic.name} is not as declared on {counted(len(rest) + 1, 'port')}"
        yield Finding(
            Cause.SWITCH_MISCLASSIFIES, first, f"{evidence}: {why}", remedy, also=tuple(rest)
        )


def _by_hosts(scene: Scene, traffic: TrafficClass, excused: set[str]) -> Iterator[Finding]:
    job = scene.job
    senders = {
        p: gbps for p in job.hosts if (gbps := scene.received_gbps(p)) > IDLE * scene.gbps(p)
    }
    if not senders:
        return
    arrived: Counter[int] = Counter()
    for port in filter(scene.is_counted, job.hosts):
        own = whole(scene.qos(port).queue(traffic.dscp))
        arrived.update({q: gbps for q, gbps in _by_queue(scene, port).items() if q != own})
    least = STRAY * median(senders.values())
    boxes = defaultdict(list)  # Only a whole chassis has a balance: its fabric is not counted.
    for port in senders:
        boxes[frozenset(scene.topology.redundancy.mates(port.switch))].append(port)
    for queue in sorted(queue for queue, gbps in arrived.items() if gbps >= least):
        for asics, busy in boxes.items():
            stray = 0 if asics & excused else _put_in_by_job(scene, asics, queue)
            if stray >= STRAY * min(senders[port] for port in busy):
                yield _mismarking(scene, traffic, busy, queue, stray)


def _by_queue(scene: Scene, port: PortId) -> dict[int, float]:
    """In Gb/s. Queues are polled less often than ports, so only their shares are of this time."""
    queues = scene.did(port).queues
    total = sum(queue.sent_bytes for queue in queues.values())
    scale = scene.sent_gbps(port) / total if total else 0
    return {index: queue.sent_bytes * scale for index, queue in queues.items()}


def _put_in_by_job(scene: Scene, asics: frozenset[str], queue: int) -> float:
    """At the least: whatever may have come from anyone else is taken to have."""
    job, balance = scene.job, 0.0
    for port in (port for asic in sorted(asics) for port in job.ports_of(asic)):
        balance += _by_queue(scene, port).get(queue, 0)
        far = scene.topology.far_end(port)
        if far and (queues := _by_queue(scene, far)):
            balance -= queues.get(queue, 0)
        elif port not in job.claim.ports and _may_use(scene, port, queue):
            balance -= scene.received_gbps(port)
    return balance


def _may_use(scene: Scene, port: PortId, queue: int) -> bool:
    """Another job is taken at its word, since only what reached this job's NICs is looked for."""
    classes = [scene.job.class_of(scene.job.others[k]) for k in scene.job.neighbours.get(port, ())]
    if not (classes and scene.is_counted(port)):
        return True
    return any(
        not c or scene.qos(port).queue(c.dscp) == str(queue) or _enters_elsewhere(scene, port, c)
        for c in classes
    )


def _enters_elsewhere(scene: Scene, port: PortId, traffic: TrafficClass) -> bool:
    """Whether the port's buffer filled more in some other priority group than in the class's."""
    depths = {str(i): group.watermark_bytes or 0 for i, group in scene.did(port).groups.items()}
    return max(depths.values(), default=0) > depths.get(scene.qos(port).group(traffic.dscp), 0)


def _mismarking(
    scene: Scene, traffic: TrafficClass, busy: list[PortId], queue: int, stray: float
) -> Finding:
    rates = [scene.received_gbps(port) for port in busy]
    is_all = stray > sum(rates) - STRAY * min(rates)
    known = busy if is_all else [p for p in busy if _enters_elsewhere(scene, p, traffic)]
    first, *rest = known or [PortId(busy[0].switch, ""), *busy]
    own = scene.qos(busy[0]).queue(traffic.dscp)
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
