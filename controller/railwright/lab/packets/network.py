"""Builds a wiring's namespaces and cables, and waits for their routes to converge."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from railwright.common.text import listed
from railwright.lab.packets import host, switch
from railwright.lab.packets.derive.devices import MTU
from railwright.lab.packets.derive.frr import DEFAULT_VRF, Peer
from railwright.lab.packets.errors import LabError
from railwright.lab.packets.host import Nic, cable_ends
from railwright.lab.packets.kernel import TIMEOUT_SECONDS, Kernel
from railwright.lab.packets.switch import Switch
from railwright.lab.packets.wiring import Wiring
from railwright.topology.cabling import PortId

_EVERYWHERE = {
    "ipv4/conf/all/rp_filter": 0,
    "ipv4/conf/default/rp_filter": 0,
    "ipv6/conf/all/accept_dad": 0,
    "ipv6/conf/default/accept_dad": 0,
    # No rate limit: whether an error is sent must not depend on earlier packets.
    "ipv4/icmp_ratemask": 0,
    "ipv6/icmp/ratemask": "",
    # The answer to one probe must not be resent during another. This covers IPv6 too.
    "ipv4/tcp_synack_retries": 0,
}
_POLL_SECONDS, _QUIET_POLLS = 0.15, 3
_TIMER_POLLS = 10
"""Enough to outlast the one-second timers of route maps and of Linux's carrier events."""


class Network:
    def __init__(
        self, kernel: Kernel, wiring: Wiring, switches: Iterable[str], frr_confs: Mapping[str, str]
    ) -> None:
        self._kernel, self._wiring = kernel, wiring
        kernel.ip("", ["link set dev lo up"])
        numbers = count(1)
        places = {name: _place(name, next(numbers)) for name in switches}
        if unknown := sorted(frr_confs.keys() - places.keys()):
            raise LabError(f"There is an frr.conf for {listed(unknown)}, but no such switch")
        ends = {end: _place(end.name, next(numbers)) for end in wiring.hosts}
        kernel.ip("", (f"netns add {name}" for name, _ in (*places.values(), *ends.values())))
        for group, settings in ((places.values(), switch.SETTINGS), (ends.values(), host.SETTINGS)):
            for namespace, _ in group:
                kernel.sysctl(namespace, {**_EVERYWHERE, **settings})

        def plug(name: str, place: tuple[str, str]) -> str:
            return f"name {name} netns {place[0]} address {place[1]} mtu {MTU}"

        def socket(port: PortId) -> str:
            return plug(port.name, places[port.switch])

        cables = [(socket(one), socket(other)) for one, other in wiring.links]
        for end, place in ends.items():
            cables += [(plug(name, place), socket(port)) for name, port in cable_ends(end).items()]
        kernel.ip("", (f"link add {one} type veth peer {other}" for one, other in cables))
        self.switches: dict[str, Switch] = {}
        macs = {port: mac for end, (_, mac) in ends.items() for port in end.ports}
        for name, (namespace, mac) in places.items():
            kernel.ip(namespace, ["link set dev lo up"])
            cabled = {port: macs.get(PortId(name, port)) for port in wiring.ports_of(name)}
            self.switches[name] = Switch(kernel, namespace, mac, cabled, frr_confs.get(name, ""))
        self.nics = {end.name: Nic(kernel, end, *place) for end, place in ends.items()}

    def converge(self, *, after_timers: bool) -> None:
        """Returns once each port channel and BGP session that can is up, and routes are stable."""
        deadline, expected = time.monotonic() + TIMEOUT_SECONDS, {*self._expected_sessions()}
        routers = {name: switch.router for name, switch in self.switches.items()}
        last: object = None
        quiet = polls = 0
        while quiet < _QUIET_POLLS or (after_timers and polls < _TIMER_POLLS):
            time.sleep(_POLL_SECONDS)
            sessions = {name: router.sessions() for name, router in routers.items()}
            down = [f"LACP on {port.switch}/{port.name}" for port in self._unbundled()]
            down += sorted(
                f"BGP from {name} to {peer.name} in VRF {peer.vrf}"
                for name, peer in expected
                if peer not in sessions[name]
            )
            state = sessions, [] if down else [router.routes() for router in routers.values()]
            quiet, last, polls = quiet + 1 if state == last and not down else 0, state, polls + 1
            if time.monotonic() > deadline:
                problem = f"it lacks {listed(down)}" if down else "routes keep changing"
                raise LabError(f"The packet lab did not converge: {problem}")

    def forget_neighbours(self, *states: str) -> None:
        flush = " ".join(["neighbour flush to all", *(f"nud {state}" for state in states)])
        for switch_ in self.switches.values():
            self._kernel.ip(switch_.namespace, [flush])

    def _unbundled(self) -> Iterator[PortId]:
        """Yields the working members of port channels that LACP has yet to agree on."""

        def is_member(port: PortId) -> bool:
            own = self.switches[port.switch]
            return port.name in own.live and port.name in own.devices.channels

        cables = [*self._wiring.links, *((p,) for end in self._wiring.hosts for p in end.bonded)]
        bundled = {name: own.bundled() for name, own in self.switches.items()}
        for ends in cables:
            if all(map(is_member, ends)):
                yield from (end for end in ends if end.name not in bundled[end.switch])

    def _expected_sessions(self) -> Iterator[tuple[str, Peer]]:
        for link in self._wiring.links:
            for near, far in (link, link[::-1]):
                answered = {kind for kind, _ in self._peers_on(far, near)}
                ours = self._peers_on(near, far)
                yield from ((near.switch, peer) for kind, peer in ours if kind in answered)

    def _peers_on(self, near: PortId, far: PortId) -> Iterator[tuple[object, Peer]]:
        """Yields the near end's neighbours at the far end, each after what the ends must share."""
        ours, theirs = self.switches[near.switch], self.switches[far.switch]
        there = theirs.devices.interfaces_on(far.name) if far.name in theirs.live else {}
        for tag, interface in ours.devices.interfaces_on(near.name).items():
            if interface not in ours.asic.vrfs or there.get(tag) not in theirs.asic.vrfs:
                continue
            asn = theirs.routing.asns.get(theirs.asic.vrfs[there[tag]] or DEFAULT_VRF)
            addresses = (a.partition("/")[0] for a in theirs.addresses.get(there[tag], ()))
            for name in (interface, *addresses):
                peer = Peer(ours.asic.vrfs[interface] or DEFAULT_VRF, name)
                if ours.routing.peers.get(peer, "") in (asn, "external", "internal"):
                    yield (tag, name == interface, ":" in name), peer


def _place(name: str, number: int) -> tuple[str, str]:
    """Returns a namespace name and a MAC address, which all ports share, as in SONiC."""
    safe_name = re.sub("[^A-Za-z0-9.-]", "-", name)[:40]
    return f"{number}-{safe_name}", f"02:52:57:{number.to_bytes(3).hex(':')}"
