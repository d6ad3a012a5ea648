"""The current state of the cabled switches: which links are routed, and each next hop."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import TypeVar

from railwright.lab.twin.links import ESTABLISHED
from railwright.lab.twin.load.asic import Asic
from railwright.lab.twin.load.scenario import Cable, End, Fault, LongCable, Scenario
from railwright.lab.twin.switch import TwinSwitch

_F = TypeVar("_F", bound=Fault)


class Cabling:
    def __init__(self, cables: Iterable[Cable], chassis: Mapping[str, str]) -> None:
        self._chassis = chassis
        self.far: dict[End, End] = {}
        self.meters: dict[End, float] = {}
        for cable in cables:
            self.meters[cable.one] = cable.meters
            if cable.other:
                self.far[cable.one], self.far[cable.other] = cable.other, cable.one
                self.meters[cable.other] = cable.meters
        self.hosts = self.meters.keys() - self.far.keys()

    def router(self, switch: str) -> str:
        """Returns the switch's router. A chassis's ASICs are one router that never congests."""
        return f"chassis {self._chassis[switch]}" if switch in self._chassis else switch

    def ends(self, port: End) -> list[End]:
        return [port, self.far[port]] if port in self.far else [port]


def sessions_over(near: Asic, port: str, far: Asic, far_port: str) -> dict[str, list[str]]:
    """Returns each VRF that both ends of a link have, with the near end's BGP peers in it.

    A peer is an address or, if unnumbered, an interface.
    """
    ours, theirs = near.interfaces_by_vrf(port), far.interfaces_by_vrf(far_port)
    theirs[near.vrf(port)] = far.interface(far_port)  # The underlay's VRF may have two names.
    peers = {}
    for vrf in ours.keys() & theirs.keys():
        addresses = (address.partition("/")[0].lower() for address in far.addresses(theirs[vrf]))
        peers[vrf] = [peer for peer in (*addresses, ours[vrf]) if (vrf, peer) in near.sessions]
    return peers


class Network:
    def __init__(
        self, switches: Mapping[str, TwinSwitch], cabling: Cabling, scenario: Scenario
    ) -> None:
        self.asics = {name: Asic(switch) for name, switch in switches.items()}
        self.cabling, self.scenario = cabling, scenario
        self._faults = {(type(fault), fault.port): fault for fault in scenario.faults}
        self._leaves = {cabling.router(switch) for switch, _ in cabling.hosts}
        self._routed: dict[tuple[str, str], list[End]] = defaultdict(list)
        """By router, and then by a VRF of VRF-lite or "" for the underlay."""
        carried = {end: self._carried(end, far) for end, far in cabling.far.items()}
        for end, far in cabling.far.items():
            for vrf in carried[end] & carried[far]:
                self._routed[cabling.router(end[0]), vrf].append(end)
        on_links = (self.asics[switch].interfaces_by_vrf(port) for switch, port in cabling.far)
        self._by_sub_interfaces = {vrf for own in on_links if len(own) > 1 for vrf in own}
        """The VRFs of VRF-lite. Any other is taken to be tunnelled, as by EVPN."""
        self._by_sub_interfaces -= {*map(self.vrf, cabling.far)}
        self._next_hops: dict[tuple[str, str], dict[str, list[End]]] = {}

    def fault(self, kind: type[_F], port: End) -> _F | None:
        found = self._faults.get((kind, port))
        return found if isinstance(found, kind) else None

    def speed(self, port: End) -> float:
        return self.asics[port[0]].speed(port[1])

    def is_live(self, port: End) -> bool:
        return all(name in self.asics[switch].live for switch, name in self.cabling.ends(port))

    def meters(self, port: End) -> float:
        found = (self.fault(LongCable, end) for end in self.cabling.ends(port))
        return max((cable.meters for cable in found if cable), default=self.cabling.meters[port])

    def chance(self, *facts: object) -> float:
        """Returns a pseudo-random number in [0, 1), determined by the arguments and the seed."""
        words = " ".join(map(str, (self.scenario.seed, *facts)))
        return int.from_bytes(blake2b(words.encode(), digest_size=6).digest()) / 2**48

    def vrf(self, port: End) -> str:
        return self.asics[port[0]].vrf(port[1])

    def live_members(self, port: End) -> list[End]:
        """Returns the working ports of its port channel, or the port alone if it works."""
        members = ((port[0], name) for name in self.asics[port[0]].members(port[1]))
        return [end for end in members if end in self.cabling.meters and self.is_live(end)]

    def bundled(self, ports: Iterable[End]) -> list[list[End]]:
        """Groups the members of each port channel. Any other port is a group of its own."""
        groups = defaultdict(list)
        for switch, port in ports:
            groups[switch, self.asics[switch].link(port)].append((switch, port))
        return [*groups.values()]

    def next_hops(self, switch: str, leaf: str, vrf: str) -> list[End]:
        goal = self.cabling.router(leaf), vrf if vrf in self._by_sub_interfaces else ""
        if goal not in self._next_hops:
            self._next_hops[goal] = self._advertise(*goal)
        return self._next_hops[goal].get(self.cabling.router(switch), [])

    def _advertise(self, leaf: str, vrf: str) -> dict[str, list[End]]:
        """Finds shortest paths to a leaf. A router without hosts rejects those through its AS."""
        next_hops: dict[str, list[End]] = {leaf: []}
        frontier = {leaf: frozenset[str]()}
        while frontier:
            reached: dict[str, frozenset[str]] = {}
            for router, path in frontier.items():
                for end in self._routed[router, vrf]:
                    far = self.cabling.far[end]
                    peer, asn = self.cabling.router(far[0]), self.asics[end[0]].asn
                    is_loop = self.asics[far[0]].asn in path - {"", asn}
                    is_open = peer in reached or peer not in next_hops
                    if is_open and (peer in self._leaves or not is_loop):
                        reached.setdefault(peer, path | {asn})
                        next_hops.setdefault(peer, []).append(far)
            frontier = reached
        return next_hops

    def _carried(self, end: End, far: End) -> set[str]:
        """Returns the VRFs that a link routes. One with no BGP session is routed otherwise."""
        near = self.asics[end[0]]
        peers = (
            sessions_over(near, end[1], self.asics[far[0]], far[1]) if end[1] in near.live else {}
        )
        return {
            "" if vrf == self.vrf(end) else vrf
            for vrf, own in peers.items()
            if not own or ESTABLISHED in (near.sessions[vrf, peer] for peer in own)
        }
