"""A fluid model of the steady state under a demand: job speeds, queue depths, pauses and losses.

A job's pace is the fraction of its full rate that it achieves. The queue that limits it has a
persistent backlog, most of which ECN controls by slowing the senders. The rest is paused at the
priority groups that feed the queue, which backs up the queue across each cable, or is dropped if
the group is lossy. The constants are plausible but not measured.
"""

import math
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass

from railwright.lab.twin.load.demand import Demand, Stream
from railwright.lab.twin.load.paths import PortBuffer
from railwright.lab.twin.load.scenario import IgnoresPauses, LinkErrors, PauseStorm
from railwright.lab.twin.load.sharing import share_out

PACKET_BYTES = 4096
# A PFC frame stops a link for 65,535 quanta of 64 bytes, and is repeated halfway through.
_PAUSE_BYTES = 65535 * 64 / 2
# The share of the time that a healthy NIC under full load pauses, on average.
_HEALTHY_PAUSES = 5e-4
# The share of the time that bursts from several ports meet in a fully loaded queue.
_COLLISIONS = 0.02
# The share of a backlog that ECN leaves to PFC, because senders start each message at line rate.
_PAST_ECN = 0.02
# The marking probability that slows one queue pair. It grows with the root of their number.
_MARKS = 0.01
# The share of its excess traffic that a lossy group drops before senders back off.
_TAIL_DROPS = 0.01
# The packets' worth of time that one loss costs a go-back-N sender.
_PACKETS_PER_LOSS = 1000
# The pace of a job that gets nothing through but keeps retrying.
_RETRIES = 1e-3
_ROUND_TRIP_PER_METER, _PAUSE_RESPONSE_SECONDS = 10e-9, 1e-6


@dataclass
class Congestion:
    held: float = 0.0
    """The share of the time that the queue is full."""
    marked: float = 0.0
    """The share of its packets that are ECN-marked."""
    depth: float = 0.0
    """The depth in bytes at which ECN holds the queue."""


class FluidModel:
    def __init__(self, demand: Demand, stormed: Mapping[PortBuffer, str]) -> None:
        """`stormed` maps each queue in a PFC storm to the watchdog's action on it."""
        self.demand, self.stormed = demand, stormed
        self._network = demand.network
        self.received: dict[PortBuffer, float] = {}
        """The share of the time that each port is asked to pause each priority."""
        self.sent: dict[PortBuffer, float] = {}
        self.stuck: dict[PortBuffer, int] = {}
        """The queues that are paused continuously, with their distance in hops from the NIC."""
        self.congested: dict[PortBuffer, Congestion] = {}
        self.paces = {job.name: 0.0 for job in self._network.scenario.jobs}
        self._paused: dict[PortBuffer, float] = {}
        self._obeyed: set[PortBuffer] = set()
        self._overruns: dict[PortBuffer, tuple[float, float]] = {}
        self._excess: dict[PortBuffer, float] = {}
        self._loads: dict[PortBuffer, float] = defaultdict(float)
        # Storms need no traffic. Other pauses depend on the paces, and in turn reduce them.
        self._spread_pauses()
        self._share_links()
        self._spread_pauses()
        self.paces = {job: min(most, self.paces[job]) for job, most in self._limits().items()}

    def pause_frames(self, buffer: PortBuffer, share: float) -> float:
        return share * self._network.speed(buffer.end) / _PAUSE_BYTES

    def is_lossless(self, group: PortBuffer) -> bool:
        return self._headroom(group) is not None

    def room(self, group: PortBuffer) -> float:
        return self._network.asics[group.switch].room(group.port, group.number)

    def overrun(self, group: PortBuffer) -> tuple[float, float]:
        """Returns the headroom that a pausing group fills, and the share of arrivals it drops."""
        return self._overruns.get(group, (0.0, 0.0))

    def tail_drops(self, group: PortBuffer, queue: PortBuffer) -> float:
        congestion = self.congested.get(queue)
        return congestion.held * _TAIL_DROPS if congestion and not self.is_lossless(group) else 0.0

    def errors(self, group: PortBuffer) -> float:
        fault = self._network.fault(LinkErrors, group.end)
        return fault.share if fault else 0.0

    def _share_links(self) -> None:
        nics, links = self.demand.nics, self.demand.links
        self.paces, excess = share_out([*nics.values(), *links.values()], self._limits())
        for queue in self.demand.feeders:
            self._loads[queue] = links[queue.end].load(queue.number, self.paces)
            self._excess[queue] = excess.get((links[queue.end], queue.number), 0.0)

    def _limits(self) -> dict[str, float]:
        limits = dict.fromkeys(self.paces, 1.0)
        for stream in self.demand.streams:
            limits[stream.job] = min(limits[stream.job], self._limit(stream))
        return limits

    def _limit(self, stream: Stream) -> float:
        """Returns the pace that pauses and losses leave a stream, whichever job caused them."""
        most, lost = 1.0 if stream.route.arrives else _RETRIES, 0.0
        for group, _, queue in stream.route.hops:
            if group in self._obeyed:
                most = min(most, 1 - self.sent[group])
            # Overruns at most halve a sender's rate, since a slower sender would not cause them.
            lost += self.errors(group) + min(self.overrun(group)[1], 1 / _PACKETS_PER_LOSS)
            action = self.stormed.get(queue) if queue else None
            if self.stormed.get(group) == "drop" or action in ("drop", "forward"):
                return min(most, _RETRIES)
            if queue and self._paused.get(queue) == 1:
                return 0.0
        return min(most, 1 / (1 + lost * _PACKETS_PER_LOSS))

    def _spread_pauses(self) -> None:
        self.received, self.sent, self.stuck, self._paused = {}, {}, {}, {}
        self.congested = {}
        for buffer, share in self._nic_pauses().items():
            self._receive(buffer, share, 0)
        waiting = deque(self.demand.feeders)
        while waiting:
            queue = waiting.popleft()
            self.congested[queue] = congestion = self._congestion(queue)
            for group in self.demand.feeders[queue]:
                if congestion.held <= self.sent.get(group, 0.0) or not self.is_lossless(group):
                    continue
                self.sent[group] = congestion.held
                if far := self._network.cabling.far.get(group.end):
                    hops = self.stuck.get(queue, 0) + 1
                    upstream = self._receive(PortBuffer(*far, group.number), congestion.held, hops)
                    if upstream and upstream in self.demand.feeders:
                        waiting.append(upstream)
        self._obeyed = set(filter(self._is_obeyed, self.sent))
        self._overruns = {group: self._overrun(group) for group in self.sent}

    def _nic_pauses(self) -> dict[PortBuffer, float]:
        """Returns each NIC's pauses. A NIC pauses while it receives faster than it can drain."""
        network, pauses = self._network, {}
        for host in sorted(network.cabling.hosts):
            asic, storms = network.asics[host[0]], network.fault(PauseStorm, host)
            if not (storms or host in self.demand.links) or not network.is_live(host):
                continue
            speed = self.demand.nic_speed(host)
            healthy = _HEALTHY_PAUSES * (0.2 + 1.6 * network.chance(*host))
            stalls = max(1 - speed / network.speed(host), healthy)
            for priority in asic.pfc_priorities(host[1]):
                load = self._loads[PortBuffer(*host, asic.paused_queue(host[1], priority) or 0)]
                if share := 1.0 if storms else stalls * min(load / speed, 1):
                    pauses[PortBuffer(*host, priority)] = share
        return pauses

    def _receive(self, buffer: PortBuffer, share: float, hops: int) -> PortBuffer | None:
        """Records a received pause, and returns the queue that it stops, if any."""
        self.received[buffer] = share
        if (queue := self._queue_paused_by(buffer)) is None:
            return None
        if share == 1:
            self.stuck[queue] = hops
        if self.stormed.get(queue, "alert") == "alert":
            self._paused[queue] = share
        return queue

    def _congestion(self, queue: PortBuffer) -> Congestion:
        if (paused := self._paused.get(queue, 0.0)) == 1:
            return Congestion(held=1.0)  # No packet leaves, so no mark reaches a sender.
        network, feeders = self._network, self.demand.feeders[queue]
        speed, load = network.speed(queue.end), self._loads[queue]
        if not load or self.stormed.get(queue) == "drop":
            return Congestion()
        can_collide = sum(network.speed(group.end) for group in feeders) > speed
        excess = self._excess.get(queue)
        busy = 1.0 if excess else max(paused, _COLLISIONS * (load / speed) ** 4 * can_collide)
        marking = network.asics[queue.switch].marking(queue.port, queue.number)
        if not busy or not marking or marking.least_bytes > sum(map(self.room, feeders)):
            return Congestion(held=excess or busy)
        uses = self.demand.links[queue.end].uses[queue.number].values()
        probability = min(_MARKS * math.sqrt(sum(use.queue_pairs for use in uses)), 1.0)
        slope = probability / max(marking.top_probability, probability)
        depth = marking.least_bytes + slope * (marking.most_bytes - marking.least_bytes)
        return Congestion((excess or busy) * _PAST_ECN, busy * probability, depth)

    def _overrun(self, group: PortBuffer) -> tuple[float, float]:
        share, headroom = self.sent[group], self._headroom(group) or 0
        if group not in self._obeyed:
            return headroom, share
        seconds = _PAUSE_RESPONSE_SECONDS + _ROUND_TRIP_PER_METER * self._network.meters(group.end)
        in_flight = self._network.speed(group.end) * seconds + 2 * PACKET_BYTES
        return min(in_flight, headroom), min(share * max(in_flight - headroom, 0) / _PAUSE_BYTES, 1)

    def _headroom(self, group: PortBuffer) -> int | None:
        return self._network.asics[group.switch].headroom(group.port, group.number)

    def _queue_paused_by(self, buffer: PortBuffer) -> PortBuffer | None:
        """Returns the queue that a pause stops, on the port that receives it."""
        number = self._network.asics[buffer.switch].paused_queue(buffer.port, buffer.number)
        far = self._network.cabling.far.get(buffer.end)
        if number is None or (far and self._network.fault(IgnoresPauses, far)):
            return None
        return PortBuffer(*buffer.end, number)

    def _is_obeyed(self, group: PortBuffer) -> bool:
        if not (far := self._network.cabling.far.get(group.end)):
            return not self._network.fault(IgnoresPauses, group.end)
        return self._queue_paused_by(PortBuffer(*far, group.number)) in self._paused
