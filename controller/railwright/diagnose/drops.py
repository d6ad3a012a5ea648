"""Packets lost on the job's path, told apart by the counter that has them.

RoCE resends everything after a lost packet, so in a lossless class any drop is a fault.
"""

from collections.abc import Iterator

from railwright.api.fabric import TrafficClass
from railwright.common.text import counted, listed
from railwright.configdb.config import whole
from railwright.diagnose.findings import Cause, Finding, Note
from railwright.diagnose.rules_of_thumb import ERRORS
from railwright.diagnose.scene import Scene
from railwright.topology.cabling import PortId


def check_drops(scene: Scene) -> Iterator[Finding | Note]:
    traffic, allowed = scene.job.traffic, {}
    # What came over a lossy link cannot be paused, so any queue of that switch may drop it.
    unpaused = {port.switch for port in scene.job.links if scene.topology.is_lossy(port)}
    for port in filter(scene.is_counted, scene.job.path):
        queue = scene.own_queue(port)
        yield from _on_the_wire(scene, port)
        if traffic and scene.is_lossless(port):
            yield from _on_arrival(scene, port, traffic)
            if port.switch not in unpaused or queue.is_stormed or queue.storms:
                yield from _on_leaving(scene, port, traffic)
                continue
        if queue.dropped_packets:
            allowed[port] = queue.dropped_packets
    if allowed:
        packets = counted(sum(allowed.values()), "packet")
        yield Note(f"Its traffic is lossy on {listed(allowed)}, which dropped {packets}.")


def _on_the_wire(scene: Scene, port: PortId) -> Iterator[Finding]:
    did = scene.did(port)
    # Cut-through switches pass a damaged frame on, and count it as an error in sending.
    far = scene.job.links.get(port)
    errors = did.receive_errors - (scene.did(far).send_errors if far else 0)
    if errors >= ERRORS:
        evidence = f"{counted(errors, 'frame')} from {scene.job.peer(port)} arrived damaged"
        remedy = "clean or replace the cable and its optics, and check that both ends use one FEC"
        yield Finding(Cause.LINK_ERRORS, port, evidence, remedy, {"errors": errors})


def _on_arrival(scene: Scene, port: PortId, traffic: TrafficClass) -> Iterator[Finding]:
    did, qos, peer = scene.did(port), scene.qos(port), scene.job.peer(port)
    index = qos.group(traffic.dscp)
    group = did.groups.get(whole(index) or 0)
    if not (group and group.dropped_packets):
        return
    pauses = did.pauses_sent.get(traffic.pfc_priority, 0)
    headroom = whole(qos.buffer(index).get("xoff"))
    evidence = (
        f"priority group {index} dropped {counted(group.dropped_packets, 'packet')} from {peer}, "
        f"and sent it {counted(pauses, 'pause')}"
    ) + (f"; its headroom is {headroom:,} bytes" if headroom else "")
    remedy = (
        f"check that {peer} obeys PFC on priority {traffic.pfc_priority}, and that the cable is "
        f"no longer than its cableMeters, {scene.topology.cable_meters(port):g}"
    )
    figures = {"droppedPackets": group.dropped_packets, "pausesSent": pauses}
    yield Finding(Cause.HEADROOM_DROPS, port, evidence, remedy, figures)


def _on_leaving(scene: Scene, port: PortId, traffic: TrafficClass) -> Iterator[Finding]:
    queue, index = scene.own_queue(port), scene.qos(port).queue(traffic.dscp)
    packets = counted(queue.dropped_packets, "packet")
    figures = {"droppedPackets": queue.dropped_packets}
    if queue.is_stormed or queue.storms:
        held = "holds" if queue.is_stormed else "held"
        evidence = f"the PFC watchdog {held} queue {index}, which dropped {packets}"
        remedy = f"find out why {scene.job.peer(port)} paused it; see `show pfcwd stats`"
        yield Finding(Cause.WATCHDOG_DROPS, port, evidence, remedy, figures)
    elif queue.dropped_packets:
        evidence = f"queue {index} dropped {packets}, and not by the watchdog"
        remedy = (
            "check that the senders set ECN's bits, since WRED drops what it cannot mark, "
            "and that the queue's buffer profile is lossless"
        )
        yield Finding(Cause.QUEUE_DROPS, port, evidence, remedy, figures)
