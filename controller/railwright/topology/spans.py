"""The paths between a fabric's sites, and what they mean for a job that uses them."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from railwright.common.text import listed
from railwright.topology.headroom import round_trip_microseconds
from railwright.topology.longhaul import distance, reach

if TYPE_CHECKING:
    from railwright.topology.cabling import Cabling, PortId


class SitePath(NamedTuple):
    meters: float = 0
    is_lossy: bool = False

    @property
    def milliseconds(self) -> float:
        return round_trip_microseconds(self.meters) / 1000

    def then(self, other: "SitePath") -> "SitePath":
        return SitePath(self.meters + other.meters, self.is_lossy or other.is_lossy)

    def __str__(self) -> str:
        kind = "lossy" if self.is_lossy else "lossless"
        trip = f"{self.milliseconds:.3g} ms round trip"
        return f"{distance(self.meters)} ({reach(self.meters)}, {kind}, {trip})"


def _worst(paths: Iterable[SitePath]) -> SitePath:
    """Returns the longest and lossiest path, since a collective runs at its slowest flow's pace."""
    found = [SitePath(), *paths]
    return SitePath(max(path.meters for path in found), any(path.is_lossy for path in found))


class _Tolerance(NamedTuple):
    milliseconds: float
    ratio: int
    """A job's NIC bandwidth in one site, divided by the bandwidth of that site's links."""


_PIPELINE = _Tolerance(10, 64)
"""Only the activations at one boundary cross, while other micro-batches compute."""
_DATA = _Tolerance(2, 8)
"""Each step's gradients cross, and must do so within the backward pass."""


class Sites:
    def __init__(self, cabling: "Cabling") -> None:
        self._cabling = cabling
        self._links: dict[str, dict[str, SitePath]] = defaultdict(dict)
        self._gbps: dict[str, Counter[str]] = defaultdict(Counter)
        """The bandwidth from each site to each neighbour, over switches that are in service."""
        for ends in cabling.long_links.items():
            port, specs = ends[0], [cabling.switches[end.switch].spec for end in ends]
            here, there = (str(spec.site) for spec in specs)
            is_lossy = cabling.is_lossy(port) or not cabling.fabric.spec.lossless_classes
            link = SitePath(cabling.cable_meters(port), is_lossy)
            self._links[here][there] = _worst((link, self._links[here].get(there, link)))
            if all(spec.state == "Active" for spec in specs):
                self._gbps[here][there] += cabling.speed(port) or 0

    @cached_property
    def _paths(self) -> dict[str, dict[str, SitePath]]:
        return {site: self._paths_from(site) for site in self._links}

    def _paths_from(self, start: str) -> dict[str, SitePath]:
        """Finds paths as BGP does: through the fewest sites, and over all such paths."""
        paths, hops, queue = {start: SitePath()}, {start: 0}, deque([start])
        while queue:
            here = queue.popleft()
            for there, link in self._links[here].items():
                if there not in hops:
                    hops[there] = hops[here] + 1
                    queue.append(there)
                if hops[there] > hops[here]:
                    paths[there] = _worst((paths[here].then(link), paths.get(there, SitePath())))
        return paths

    @cached_property
    def longest(self) -> SitePath | None:
        """The worst path between any two sites, or None in a fabric of one site."""
        paths = (path for from_one in self._paths.values() for path in from_one.values())
        return _worst(paths) if self._links else None

    @cached_property
    def fastest_node(self) -> tuple[int, int]:
        """The speed of the fastest NIC, and the most NICs that a node has."""
        cabling = self._cabling
        hosts = {port: spec.peer.node for port, spec in cabling.ports.items() if spec.peer.node}
        speed = max((cabling.speed(port) or 0 for port in hosts), default=0)
        return speed, max(Counter(hosts.values()).values(), default=1)

    def advice(self, ports: Iterable["PortId"]) -> str:
        """Describes the inter-site path of a job with these ports, or "" if it is in one site."""
        cabling, gbps = self._cabling, Counter[str]()
        for port in ports if self._links else ():
            if port in cabling.ports and (site := cabling.switches[port.switch].spec.site):
                gbps[site] += cabling.speed(port) or 0
        if len(gbps) < 2:
            return ""
        names, pairs = listed(sorted(gbps)), [*combinations(sorted(gbps), 2)]
        if apart := [(a, b) for a, b in pairs if b not in self._paths.get(a, ())]:
            return f"it spans {names}, and no link leads from {apart[0][0]} to {apart[0][1]}"
        path = _worst(self._paths[a][b] for a, b in pairs)
        # No more can leave a site than the job's other sites can take.
        offered = {site: min(own, gbps.total() - own) for site, own in gbps.items()}
        exits = {site: self._gbps_towards(site, gbps.keys() - {site}) for site in sorted(gbps)}
        site = min(exits, key=lambda site: exits[site] / max(offered[site], 1))
        if not exits[site]:
            return f"it spans {names}, and no link out of {site} is in service"
        ratio = offered[site] / exits[site]
        return (
            f"it spans {names}, {path} apart; {offered[site]:,}G of its NICs share "
            f"{exits[site]:,}G out of {site} ({round(ratio, 2):,g}:1), where a gigabyte takes "
            f"{8000 / min(exits[site], max(offered[site], 1)):.3g} ms. {_parallelism(path, ratio)}"
        )

    def _gbps_towards(self, site: str, others: set[str]) -> int:
        """Returns the bandwidth of its direct links, or of all its links if a site lies between."""
        links = self._gbps[site]
        is_direct = others <= self._links[site].keys()
        return sum(links[other] for other in others) if is_direct else links.total()


def _parallelism(path: SitePath, ratio: float) -> str:
    def judged(name: str, limit: _Tolerance, otherwise: str) -> str:
        limits = f"up to {limit.milliseconds:g} ms and {limit.ratio}:1"
        fits = path.milliseconds <= limit.milliseconds and ratio <= limit.ratio
        return f"{name} parallelism {'can cross' if fits else otherwise} ({limits})"

    return (
        "As a rule of thumb: keep tensor parallelism within a scale-up domain, and expert "
        f"parallelism within a site; {judged('pipeline', _PIPELINE, 'would stall')}; "
        f"{judged('data', _DATA, 'would stall, unless sites synchronise less often')}"
    )
