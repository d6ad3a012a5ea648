"""Finds packet loss on the job's path, and classifies it by the counter that recorded it.

RoCE retransmits everything after a lost packet, so any drop in a lossless class is a problem.
"""

from collections.abc import Iterator

from railwright.api.fabric import TrafficClass
from railwright.common.text import counted, listed
from railwright.configdb.config import whole
from railwright.diagnose.evidence import PathView
from railwright.diagnose.findings import Cause, Finding, Note
from railwright.diagnose.rules_of_thumb import ERRORS
from railwright.topology.cabling import PortId


def check_drops(view: PathView) -> Iterator[Finding | Note]:
    traffic, allowed = view.job.traffic, {}
    # Traffic from a lossy link cannot be paused, so any queue of that switch may drop it.
    unpaused = {port.switch for port in view.job.links if view.topology.is_lossy(port)}
    for port in filter(view.is_counted, view.job.path):
        queue = view.own_queue(port)
        yield from _on_the_wire(view, port)
        if traffic and view.is_lossless(port):
            yield from _on_arrival(view, port, traffic)
            if port.switch not in unpaused or queue.is_stormed or queue.storms:
                yield from _on_leaving(view, port, traffic)
                continue
        if queue.dropped_packets:
            allowed[port] = queue.dropped_packets
    if allowed:
        packets = counted(sum(allowed.values()), "packet")
        yield Note(f"Its traffic is lossy on {listed(allowed)}, which dropped {packets}.")


def _on_the_wire(view: PathView, port: PortId) -> Iterator[Finding]:
    activity = view.counters(port)
    # A cut-through switch forwards a damaged frame, and counts it as a transmit error.
    far = view.job.links.get(port)
    errors = activity.receive_errors - (view.counters(far).send_errors if far else 0)
    if errors >= ERRORS:
        evidence = f"{counted(errors, 'frame')} from {view.job.peer(port)} arrived damaged"
        remedy = "clean or replace the cable and its optics, and check that both ends use one FEC"
        yield Finding(Cause.LINK_ERRORS, port, evidence, remedy, {"errors": errors})


def _on_arrival(view: PathView, port: PortId, traffic: TrafficClass) -> Iterator[Finding]:
    activity, qos, peer = view.counters(port), view.qos(port), view.job.peer(port)
    index = qos.group(traffic.dscp)
    group = activity.groups.get(whole(index) or 0)
    if not (group and group.dropped_packets):
        return
    pauses = activity.pauses_sent.get(traffic.pfc_priority, 0)
    headroom = whole(qos.buffer(index).get("xoff"))
    evidence = (
        f"priority group {index} dropped {counted(group.dropped_packets, 'packet')} from {peer}, "
        f"and sent it {counted(pauses, 'pause')}"
    ) + (f"; its headroom is {headroom:,} bytes" if headroom else "")
    remedy = (
        f"check that {peer} obeys PFC on priority {traffic.pfc_priority}, and that the cable is "
        f"no longer than its cableMeters, {view.topology.cable_meters(port):g}"
    )
    figures = {"droppedPackets": group.dropped_packets, "pausesSent": pauses}
    yield Finding(Cause.HEADROOM_DROPS, port, evidence, remedy, figures)


def _on_leaving(view: PathView, port: PortId, traffic: TrafficClass) -> Iterator[Finding]:
    queue, index = view.own_queue(port), view.qos(port).queue(traffic.dscp)
    packets = counted(queue.dropped_packets, "packet")
    figures = {"droppedPackets": queue.dropped_packets}
    if queue.is_stormed or queue.storms:
        held = "holds" if queue.is_stormed else "held"
        evidence = f"the PFC watchdog {held} queue {index}, which dropped {packets}"
        remedy = f"find out why {view.job.peer(port)} paused it; see `show pfcwd stats`"
        yield Finding(Cause.WATCHDOG_DROPS, port, evidence, remedy, figures)
    elif queue.dropped_packets:
        evidence = f"queue {index} dropped {packets}, and not by the watchdog"
        remedy = (
            "check that the senders set ECN's bits, since WRED drops what it cannot mark, "
            "and that the queue's buffer profile is lossless"
        )
        yield Finding(Cause.QUEUE_DROPS, port, evidence, remedy, figures)
