"""Converts a steady state into the rate at which each switch's counters rise."""

from collections import defaultdict

from railwright.lab.twin.load.fluid import PACKET_BYTES, Congestion, FluidModel
from railwright.lab.twin.load.paths import Pair, PortBuffer, Route
from railwright.lab.twin.meters import Rates

_CNP_DSCP, _CNP_BYTES = 48, 78
# A NIC sends at most one congestion notification packet (CNP) per queue pair in 50 µs.
_MOST_CNPS = 20_000
# A buffer that is full for a smaller share of the time leaves no watermark.
_LEAST_FULL = 5e-3
_PEAK = "SHARED_WATERMARK_BYTES"


class CounterRates:
    def __init__(self, fluid: FluidModel) -> None:
        self.rates: dict[str, Rates] = defaultdict(Rates)
        self.watchdog_drops: dict[PortBuffer, float] = defaultdict(float)
        self._fluid = fluid
        cnps: dict[Pair, float] = defaultdict(float)
        for job, pair, route, rate in fluid.demand.streams:
            cnps[pair] += self._carry(route, rate * fluid.paces[job] / PACKET_BYTES, PACKET_BYTES)
        for pair, marked in cnps.items():
            back = Pair(pair.destination, pair.source, _CNP_DSCP, pair.queue_pairs)
            packets = min(marked, _MOST_CNPS * pair.queue_pairs)
            for route in fluid.demand.router.routes(back) if packets else ():
                self._carry(route, packets * route.share, _CNP_BYTES)
        for way, pauses in (("RX", fluid.received), ("TX", fluid.sent)):
            for buffer, share in pauses.items():
                frames = fluid.pause_frames(buffer, share)
                self._port(buffer, f"PFC_{buffer.number}_{way}_PKTS", frames)
        for queue, state in fluid.congested.items():
            self._fill(queue, state)

    def _carry(self, route: Route, packets: float, size: int) -> float:
        """Counts packets along a route, and returns how many arrive ECN-marked."""
        fluid, unmarked = self._fluid, 1.0
        for group, rules, queue in route.hops if packets else ():
            self._port(group, "IF_IN_OCTETS", packets * size)
            self._port(group, "IF_IN_ERRORS", corrupt := packets * fluid.errors(group))
            self._port(group, "IF_IN_UCAST_PKTS", packets := packets - corrupt)
            for rule in rules:
                self.rates[group.switch].rule_hits[rule] += packets
            if not queue or fluid.stormed.get(group) == "drop":
                self._port(group, "IF_IN_DISCARDS", packets)
                return 0.0
            overrun = packets * fluid.overrun(group)[1]
            self._port(group, "IF_IN_DISCARDS", overrun)
            self._add("PG_DROP", group, "DROPPED_PACKETS", overrun)
            packets -= overrun
            is_stormed = fluid.stormed.get(queue) == "drop"
            dropped = packets * (1.0 if is_stormed else fluid.tail_drops(group, queue))
            self._port(queue, "IF_OUT_DISCARDS", dropped)
            self._add_packets("QUEUE", queue, "DROPPED_", dropped, size)
            if is_stormed:
                self.watchdog_drops[queue] += dropped
                return 0.0
            packets -= dropped
            marked = fluid.congested.get(queue, Congestion()).marked
            unmarked *= 1 - marked
            self._port(queue, "IF_OUT_OCTETS", packets * size)
            self._port(queue, "IF_OUT_UCAST_PKTS", packets)
            self._add_packets("QUEUE", queue, "", packets, size)
            self._add_packets("WRED_ECN_QUEUE", queue, "ECN_MARKED_", packets * marked, size)
            self._peak("PG_WATERMARK", group, _PEAK, 2 * size)
            self._peak("QUEUE_WATERMARK", queue, _PEAK, 2 * size)
        return packets * (1 - unmarked)

    def _fill(self, queue: PortBuffer, state: Congestion) -> None:
        fluid, total = self._fluid, 0.0
        feeders = fluid.demand.feeders[queue]
        for group in feeders:
            held = fluid.room(group) if state.held > _LEAST_FULL else state.depth / len(feeders)
            total += held
            self._peak("PG_WATERMARK", group, _PEAK, held)
            self._peak("PG_WATERMARK", group, "XOFF_ROOM_WATERMARK_BYTES", fluid.overrun(group)[0])
        self._peak("QUEUE_WATERMARK", queue, _PEAK, total)

    def _port(self, buffer: PortBuffer, stat: str, rate: float) -> None:
        if rate:
            self.rates[buffer.switch].groups["PORT"][buffer.port, stat] += rate

    def _add(self, poll: str, buffer: PortBuffer, stat: str, rate: float) -> None:
        if rate:
            self.rates[buffer.switch].groups[poll][str(buffer), stat] += rate

    def _add_packets(
        self, poll: str, buffer: PortBuffer, kind: str, packets: float, size: int
    ) -> None:
        self._add(poll, buffer, f"{kind}PACKETS", packets)
        self._add(poll, buffer, f"{kind}BYTES", packets * size)

    def _peak(self, poll: str, buffer: PortBuffer, stat: str, depth: float) -> None:
        readings = self.rates[buffer.switch].groups[poll]
        readings[str(buffer), stat] = max(readings[str(buffer), stat], depth)
