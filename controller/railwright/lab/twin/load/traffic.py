"""Runs a scenario through cabled switches, in simulated time."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping
from typing import NoReturn

from railwright.lab.twin.load.asic import Asic
from railwright.lab.twin.load.counter_rates import CounterRates
from railwright.lab.twin.load.demand import Demand
from railwright.lab.twin.load.fluid import FluidModel
from railwright.lab.twin.load.network import Cabling, Network, sessions_over
from railwright.lab.twin.load.paths import PortBuffer
from railwright.lab.twin.load.scenario import HOST_FAULTS, Cable, LinkDown, Scenario, SessionDown
from railwright.lab.twin.meters import Rates, is_polled
from railwright.lab.twin.switch import TwinSwitch
from railwright.lab.twin.watchdog import Watch

_TICK_SECONDS = 0.25


class TrafficSimulator:
    """Drives the switches' counters when advanced, and recomputes whenever a switch changes."""

    def __init__(
        self,
        switches: Iterable[TwinSwitch],
        cables: Iterable[Cable],
        chassis: Mapping[str, str] | None = None,
    ) -> None:
        """`chassis` maps each switch that is an ASIC of a chassis to that chassis's name."""
        self.switches = {switch.name: switch for switch in switches}
        self.cabling = Cabling(cables, chassis or {})
        self.seconds = 0.0
        self._scenario = Scenario()
        self._broken: list[tuple[set[str], str]] = []
        self._seen: object = None
        self._state: tuple[FluidModel, CounterRates] | None = None

    @property
    def scenario(self) -> Scenario:
        """The current scenario. Assigning another takes links and sessions down or up at once."""
        return self._scenario

    @scenario.setter
    def scenario(self, scenario: Scenario) -> None:
        self._check(scenario)
        self._scenario = scenario
        while self._broken:
            dead, name = self._broken.pop()
            dead.discard(name)
        for fault in scenario.faults:
            if isinstance(fault, LinkDown | SessionDown):
                self._break(fault)

    @property
    def paces(self) -> dict[str, float]:
        """The share of its full rate that each job achieves now, which no counter shows."""
        return self._settle()[0].paces

    def advance(self, seconds: float) -> None:
        for clock in (switch.clock for switch in self.switches.values()):
            if clock.epoch_ns is None:
                clock.epoch_ns = time.time_ns()
        end = round(self.seconds + seconds, 9)
        while self.seconds < end:
            self._step(end)
        for switch in self.switches.values():
            switch.clock.wake()

    async def run(self, speed: float = 1.0, each_tick: Callable[[], object] = tuple) -> NoReturn:
        """Advances at `speed` times real time, until cancelled."""
        last = time.monotonic()
        while True:
            each_tick()
            await asyncio.sleep(_TICK_SECONDS)
            before, last = last, time.monotonic()
            self.advance((last - before) * speed)

    def _step(self, end: float) -> None:
        """Advances to `end`, or to the next PFC watchdog event if that is sooner."""
        fluid, counter_rates = self._settle()
        timing = {}
        for queue, watch in self._watches().items():
            if (queue in fluid.stuck) == watch.is_stormed:
                watch.waited = 0.0
            elif is_polled(self.switches[queue.switch].config, "PFCWD"):
                timing[queue] = watch
        due = {q: round(self.seconds + watch.seconds_left(), 9) for q, watch in timing.items()}
        until = min([end, *due.values()])
        seconds, self.seconds = until - self.seconds, until
        for watch in timing.values():
            watch.waited += seconds
        for queue, packets in counter_rates.watchdog_drops.items():
            watchdog = self.switches[queue.switch].meters.watchdog
            watchdog.queues[queue.port, queue.number].dropped_packets += packets * seconds
        # A storm reaches the queues nearest its NIC first, and their drops may free the rest.
        hops = {queue: fluid.stuck.get(queue, 0) for queue, at in due.items() if at <= until}
        for queue in (queue for queue in hops if hops[queue] == min(hops.values())):
            timing[queue].flip()
        for name, switch in self.switches.items():
            switch.carry(counter_rates.rates.get(name) or Rates(), until)

    def _settle(self) -> tuple[FluidModel, CounterRates]:
        seen = self._scenario, [switch.forwarding_state() for switch in self.switches.values()]
        stormed = {queue: w.action for queue, w in self._watches().items() if w.is_stormed}
        if self._state is None or seen != self._seen:
            demand = Demand(Network(self.switches, self.cabling, self._scenario))
        elif stormed != self._state[0].stormed:
            demand = self._state[0].demand
        else:
            return self._state
        fluid = FluidModel(demand, stormed)
        self._seen, self._state = seen, (fluid, CounterRates(fluid))
        return self._state

    def _watches(self) -> dict[PortBuffer, Watch]:
        return {
            PortBuffer(name, *queue): watch
            for name, switch in self.switches.items()
            for queue, watch in switch.meters.watchdog.queues.items()
        }

    def _break(self, fault: LinkDown | SessionDown) -> None:
        for end in self.cabling.ends(fault.port):
            switch = self.switches[end[0]]
            dead, names = switch.dead_links, [end[1]]
            if isinstance(fault, SessionDown):
                far, far_port = self.cabling.far[end]
                dead = switch.dead_sessions
                peers = sessions_over(Asic(switch), end[1], Asic(self.switches[far]), far_port)
                names = [peer for own in peers.values() for peer in own]
            self._broken += [(dead, name) for name in names if name not in dead]
            dead.update(names)

    def _check(self, scenario: Scenario) -> None:
        if len({job.name for job in scenario.jobs}) < len(scenario.jobs):
            raise ValueError("two jobs have one name")
        hosts = [end for job in scenario.jobs for pair in job.pairs for end in pair]
        hosts += [fault.port for fault in scenario.faults if isinstance(fault, HOST_FAULTS)]
        for switch, port in (end for end in hosts if end not in self.cabling.hosts):
            raise ValueError(f"no host is cabled to {switch} {port}")
        for fault in scenario.faults:
            ends = self.cabling.far if isinstance(fault, SessionDown) else self.cabling.meters
            if fault.port not in ends:
                raise ValueError(f"{' '.join(fault.port)} has no link for {type(fault).__name__}")
