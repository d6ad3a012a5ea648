"""Traces PFC pauses back to the port where they start.

A switch pauses its senders because one of its own ports cannot send. So the trace goes from each
paused port to the switch that pauses it, and ends at a NIC, at a full port, or in a cycle.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from railwright.common.text import counted, listed
from railwright.diagnose.evidence import PathView
from railwright.diagnose.findings import Cause, Finding, Note
from railwright.diagnose.rules_of_thumb import FULL, PAUSED, STALLED
from railwright.topology.cabling import PortId, in_order

_LONGEST_PAUSE_GIGABITS = 0xFFFF * 512e-9
"""IEEE 802.1Qbb: a frame asks for up to 65,535 quanta, each the time of 512 bits."""


class PauseTrace:
    def __init__(self, view: PathView) -> None:
        self._view, job = view, view.job
        self._priority = job.traffic.pfc_priority if job.traffic else 0
        self.paused = {port for port in job.path if self.is_paused(port)}
        self.pausing = {port for port in job.hosts if self._is_pausing(port)}
        """The ports that pause the job's own NICs."""
        self.unread: dict[str, PortId] = {}
        """The unread switches where the trace stops, each with a port that it pauses."""
        self._causes: dict[str, list[PortId]] = {}
        """For each switch that pauses others, its own paused ports."""
        self._entries: dict[str, PortId] = {}
        self._victims: dict[str, list[PortId]] = defaultdict(list)
        for port in in_order(self.pausing):
            self._victims[port.switch].append(port)
            self._enter(port)
        self._follow()

    def frames(self, port: PortId) -> float:
        """Returns the pause frames that the port receives per second."""
        received = self._view.counters(port).pauses_received
        return self._view.rate(port, received.get(self._priority, 0))

    def is_paused(self, port: PortId) -> bool:
        if not (frames := self.frames(port)):
            return False
        queue = self._view.own_queue(port)
        held = self._held(port, frames, self._view.sent_gbps(port))
        return bool(held >= PAUSED or queue.is_stormed or queue.storms)

    def _frames_sent(self, port: PortId) -> float:
        return self._view.rate(port, self._view.counters(port).pauses_sent.get(self._priority, 0))

    def _is_pausing(self, port: PortId) -> bool:
        return self._held(port, self._frames_sent(port), self._view.received_gbps(port)) >= PAUSED

    def _held(self, port: PortId, frames: float, gbps: float) -> float:
        """Returns an upper bound on the share of time that a link was paused, given its rate."""
        line = self._view.gbps(port)
        return min(frames * _LONGEST_PAUSE_GIGABITS, line - gbps) / line

    def _enter(self, by: PortId) -> list[PortId]:
        """Adds a switch to the trace, and returns its paused ports that are new."""
        if by.switch in self._causes:
            return []
        asics = self._view.topology.redundancy.mates(by.switch)
        ports = (port for asic in sorted(asics) for port in self._view.job.ports_of(asic))
        self._causes[by.switch], self._entries[by.switch] = [*filter(self.is_paused, ports)], by
        fresh = [port for port in self._causes[by.switch] if port not in self.paused]
        self.paused.update(fresh)
        return fresh

    def _follow(self) -> None:
        view, frontier = self._view, in_order(self.paused)
        for port in frontier:
            if far := view.topology.far_end(port):
                self._victims[far.switch].append(port)
                if far.switch in view.activities:
                    frontier += self._enter(far)
                else:
                    self.unread.setdefault(far.switch, port)
                for asic in view.topology.redundancy.mates(far.switch) - view.activities.keys():
                    self.unread.setdefault(asic, port)

    def findings(self) -> Iterator[Finding]:
        edges = in_order(filter(self._view.job.is_edge, self.paused))
        origins = [(port.switch, self._from_edge(port)) for port in edges]
        origins += [(name, self._from_unread(name, port)) for name, port in self.unread.items()]
        ends = (name for name, paused in self._causes.items() if not paused)
        origins += [(name, self._at_full_port([name]) or self._from_switch(name)) for name in ends]
        if self.paused and not origins:
            yield self._at_full_port([*self._causes]) or self._deadlock()
        spread = {name: self._spread_from(name) for name in {name for name, _ in origins}}
        for name, origin in origins:
            yield replace(origin, consequences=_as_symptom(spread[name], origin))

    def _spread_from(self, origin: str) -> list[PortId]:
        mates = self._view.topology.redundancy.mates
        switches, ports = [*mates(origin)], []
        seen = set(switches)
        for switch in switches:
            ports += self._victims[switch]
            fresh = {name for port in self._victims[switch] for name in mates(port.switch)} - seen
            seen |= fresh
            switches += fresh
        return in_order(ports)

    def _describe_pauses(self, port: PortId) -> tuple[str, dict[str, float]]:
        frames, gbps = self.frames(port), self._view.sent_gbps(port)
        words = (
            f"{self._view.job.peer(port)} sends {frames:,.0f} pauses a second for priority "
            f"{self._priority}, and takes {gbps:,.0f} of {self._view.gbps(port)} Gb/s"
        )
        return words, {"pausesPerSecond": frames, "sentGbps": gbps}

    def _from_edge(self, port: PortId) -> Finding:
        view, (words, figures) = self._view, self._describe_pauses(port)
        queue, user = view.own_queue(port), view.job.user_of(port)
        if view.load(port) >= STALLED and not (queue.is_stormed or queue.storms or user):
            remedy = "check that NIC's PCIe width and speed, and that it shares its GPU's switch"
            return Finding(Cause.STRAGGLER, port, f"{words}: it cannot keep up", remedy, figures)
        remedy = "reset that NIC or shut this port, and turn on the NIC's own storm prevention"
        if port.name not in view.configs[port.switch].get("PFC_WD", {}):
            remedy += "; the port has no PFC watchdog, which would have contained it"
        return Finding(Cause.PAUSE_STORM, port, words, remedy, figures, culprit=user)

    def _from_unread(self, switch: str, port: PortId) -> Finding:
        words, figures = self._describe_pauses(port)
        evidence = f"{words}; the pauses begin on or beyond {switch}, whose counters were not read"
        remedy = f"run `show pfc counters` on {switch}, and look for the port that receives them"
        return Finding(Cause.PAUSE_STORM, port, evidence, remedy, figures)

    def _from_switch(self, switch: str) -> Finding:
        port = self._entries[switch]
        frames = self._frames_sent(port)
        evidence = (
            f"it sends {frames:,.0f} pauses a second for priority {self._priority}, "
            f"though no port of {switch} is paused or full"
        )
        remedy = "see `show priority-group watermark shared` there; shut the port if it is stuck"
        return Finding(Cause.PAUSE_STORM, port, evidence, remedy, {"pausesPerSecond": frames})

    def _at_full_port(self, switches: list[str]) -> Finding | None:
        view = self._view
        asics = {asic for name in switches for asic in view.topology.redundancy.mates(name)}
        ports = (port for asic in sorted(asics) for port in view.job.ports_of(asic))
        if not (full := [port for port in ports if view.load(port) >= FULL]):
            return None
        port = max(full, key=lambda p: (view.own_queue(p).marked_packets or 0, view.load(p)))
        evidence = (
            f"it is {view.load(port):.0%} full toward {view.job.peer(port)}, and its senders "
            "are paused before ECN has slowed them"
        )
        figures = {"sentGbps": view.sent_gbps(port)}
        if user := view.job.user_of(port):
            remedy = f"give {user} a class of its own, or have ECN mark it sooner"
            return Finding(Cause.NOISY_NEIGHBOUR, port, evidence, remedy, figures, culprit=user)
        remedy = "check that the NICs obey ECN, then lower ecn.min or raise pfc.alphaLog2"
        return Finding(Cause.CONGESTION, port, evidence, remedy, figures)

    def _deadlock(self) -> Finding:
        first, *rest = in_order(self.paused)
        evidence = f"{listed(self._causes)} pause each other in a cycle, and no NIC sends pauses"
        remedy = "shut one of these ports to break it, and run `railwright verify` for the cycle"
        figures = {"pausesPerSecond": self.frames(first)}
        return Finding(Cause.PAUSE_DEADLOCK, first, evidence, remedy, figures, tuple(rest))


def _as_symptom(spread: list[PortId], origin: Finding) -> tuple[Finding, ...]:
    if not (ports := [port for port in spread if port != origin.port]):
        return ()
    switches = counted(len({port.switch for port in ports}), "switch")
    evidence = f"the pauses hold up {counted(len(ports), 'more link')}, on {switches}"
    return (Finding(Cause.PAUSES_SPREAD, ports[0], evidence, also=tuple(ports[1:])),)


def check_pauses(view: PathView) -> Iterator[Finding | Note]:
    trace = PauseTrace(view)
    yield from trace.findings()
    beside = (port for leaf in view.job.leaves for port in view.job.ports_of(leaf))
    if apart := [p for p in beside if p not in trace.paused and trace.is_paused(p)]:
        where = listed(map(view.topology.describe, apart))
        yield Note(f"Pauses hold up {where}, and do not reach this job.")
