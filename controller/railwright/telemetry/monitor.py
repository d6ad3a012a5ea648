"""One fabric's telemetry: a follower for each switch, and the totals of its jobs and tenants."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from time import monotonic
from typing import NoReturn

from railwright.common.text import counted, listed
from railwright.counters.attribution import Attribution
from railwright.counters.totals import JobTotals, TenantTotals
from railwright.executor.priority import NEVER_DEFER, Priority
from railwright.sonic.credentials import Credentials
from railwright.sonic.stream import CounterStream
from railwright.telemetry.follower import Follower, Shared, SwitchTelemetry, address_of
from railwright.telemetry.pacer import Pacer
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology

log = logging.getLogger(__name__)

_TIDY_SECONDS = 60.0


class Monitor:
    def __init__(
        self,
        topology: Callable[[], Topology],
        credentials: Callable[[], Awaitable[Credentials]],
        *,
        connect: Callable[..., CounterStream] = CounterStream,
        tick: float = 1.0,
        priority: Priority = NEVER_DEFER,
        share: Callable[[Topology], Collection[str]] | None = None,
    ) -> None:
        """`tick` is how often the topology is checked, and the first backoff after a failure.

        `share` returns the switches to follow, if other replicas follow the rest.
        """
        self.topology, self._share = topology, share
        self.pacer = Pacer(priority)
        self.outcomes: Counter[str] = Counter(ok=0, failed=0)
        """The number of samples requested, by outcome."""
        self._attribution = Attribution()
        self._shared = Shared(
            topology, credentials, connect, self.pacer, self._attribution, self.outcomes, tick
        )
        self._tick = tick
        self._followed: dict[str, tuple[Follower, asyncio.Task[None]]] = {}
        self._unsupported: dict[str, SwitchTelemetry] = {}
        self._is_stretched = False
        self.switches: Mapping[str, SwitchTelemetry] = _Switches(self._followed, self._unsupported)
        """The telemetry of each switch that forwards. Empty while telemetry is off."""

    @property
    def interval(self) -> float:
        return self.pacer.interval

    def hold(
        self, key: str, *, tenant: str, owner: str, ports: frozenset[PortId], age: float = 0.0
    ) -> None:
        """Records a released job's ports. `age` is how long it ran before this process saw it."""
        self._attribution.hold(key, tenant, owner, ports, monotonic(), age)

    def end(self, key: str) -> JobTotals | None:
        return self._attribution.end(key, monotonic())

    def totals(self, key: str) -> JobTotals | None:
        return self._attribution.totals(key, monotonic())

    def jobs(self) -> dict[str, JobTotals]:
        return {key: totals for key in self._attribution.keys if (totals := self.totals(key))}

    def tenants(self) -> dict[str, TenantTotals]:
        return dict(self._attribution.tenants)

    async def run(self) -> NoReturn:
        seen, tidied = None, monotonic()
        async with asyncio.TaskGroup() as group:
            while True:
                try:
                    topology = self.topology()
                    share = self._share(topology) if self._share else None
                    if (topology, share) != seen:
                        seen = topology, share
                        self._follow(topology, share, group)
                    if monotonic() - tidied > _TIDY_SECONDS:
                        tidied = monotonic()
                        self._attribution.tidy(topology.switches, tidied)
                    self._log_slow_sampling(topology)
                except Exception:
                    log.exception("Failed to follow the fabric's counters")
                await asyncio.sleep(self._tick)

    def _follow(
        self, topology: Topology, share: Collection[str] | None, group: asyncio.TaskGroup
    ) -> None:
        settings = topology.fabric.spec.telemetry
        names = topology.forwarding_switches if share is None else share
        names = list(names) if settings.enabled else []
        reasons = {name: why for name in names if (why := _why_unsupported(topology, name))}
        self._mark_unsupported(reasons)
        wanted = {n: address_of(topology, n) for n in names if n not in self._unsupported}
        for name, (follower, task) in list(self._followed.items()):
            if wanted.get(name) != follower.address:
                task.cancel()
                del self._followed[name]
        for name, address in wanted.items():
            if name not in self._followed:
                follower = Follower(name, address, self._shared)
                self._followed[name] = follower, group.create_task(_run_logging_failure(follower))
        self.pacer.settings, self.pacer.switches = settings, len(wanted)

    def _mark_unsupported(self, reasons: dict[str, str]) -> None:
        if new := sorted(reasons.keys() - self._unsupported.keys()):
            log.info("No telemetry from %s: %s", listed(new), reasons[new[0]])
        self._unsupported.clear()
        self._unsupported |= {n: SwitchTelemetry("Unsupported", why) for n, why in reasons.items()}

    def _log_slow_sampling(self, topology: Topology) -> None:
        settings = self.pacer.settings
        stretch = self.interval / settings.interval_seconds
        if stretch > 1.25 and not self._is_stretched:
            log.info(
                "Fabric %s: sampling %s every %.0f s, not %d s, to keep within "
                "telemetry.cpuPercent",
                topology.fabric.name,
                counted(self.pacer.switches, "switch"),
                self.interval,
                settings.interval_seconds,
            )
        self._is_stretched = stretch > (1 if self._is_stretched else 1.25)


@dataclass(eq=False)
class _Switches(Mapping[str, SwitchTelemetry]):
    """A live view of the followers, so that a lookup costs the same at any fabric size."""

    followed: Mapping[str, tuple[Follower, object]]
    unsupported: Mapping[str, SwitchTelemetry]

    def __getitem__(self, name: str) -> SwitchTelemetry:
        return self.unsupported.get(name) or self.followed[name][0].telemetry

    def __iter__(self) -> Iterator[str]:
        return iter([*self.followed, *self.unsupported])

    def __len__(self) -> int:
        return len(self.followed) + len(self.unsupported)


async def _run_logging_failure(follower: Follower) -> None:
    """Runs a follower and logs its failure, which must not stop the controller."""
    try:
        await follower.run()
    except Exception:
        log.exception("Stopped following %s", follower.address.management.address)


def _why_unsupported(topology: Topology, switch: str) -> str:
    protocol = topology.switches[switch].spec.management.protocol
    if protocol != "Gnmi":
        return f"management.protocol is {protocol}, and only gNMI streams; `explain` still reads it"
    if switch in topology.unaddressable:
        return "its management address is also another Switch's; correct it"
    return ""
