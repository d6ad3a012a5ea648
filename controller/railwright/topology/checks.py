"""Checks a fabric's switches against their platforms and against each other."""

from collections.abc import Iterable, Iterator

from railwright.api.base import FieldPath, Ref
from railwright.api.errors import FieldError
from railwright.api.kinds import Resources
from railwright.api.platform import Platform
from railwright.api.profile import Ecn
from railwright.api.reasons import Reason
from railwright.api.scalars import is_time
from railwright.api.switch import PLACEHOLDER, Switch
from railwright.common.text import listed, suggest
from railwright.topology.addresses import AddressSet, Span, host_part, subnet
from railwright.topology.breakout import why_not_split
from railwright.topology.cabling import Cabling, PortId
from railwright.topology.sites import alternatives, assessments, if_long

LARGEST_THRESHOLD = 2**31 - 1  # SONiC parses one as a signed 32-bit integer.

_Use = tuple[Span, int, PortId, FieldPath]
"""A subnet, its place in the input, and the port and field that give it."""

_Words = tuple[str, str, Reason]
"""The problem, the hint and the reason of a validation error."""


class CablingCheck:
    """Reports a conflict between two switches on the later one, so only a new one stalls."""

    def __init__(self, cabling: Cabling, resources: Resources) -> None:
        self.errors: list[FieldError] = []
        self.unsound: set[PortId] = set()
        """Host ports whose address or NIC may be wrong, to which no permit rule may refer."""
        self.stalled: dict[str, str] = {}
        """Switches whose static configuration depends on an invalid value, each with the reason."""
        self._cabling = cabling
        self._fabric = cabling.fabric.spec
        self._enforces = "Enforce" in map(cabling.mode_of, cabling.switches)
        self._needs_headroom = self._fabric.qos == "Managed" and self._fabric.lossless_classes
        self._resources = resources
        services = self._fabric.isolation.services
        self._served = [(each.name, prefix) for each in services for prefix in each.prefixes]
        self._services = AddressSet.of(subnet(prefix) for _, prefix in self._served)
        self._nics: dict[tuple[str, str | None], PortId] = {}
        self._unplaced: set[str] = set()
        self._paths: dict[PortId, FieldPath] = {}
        for switch in cabling.switches.values():
            self._check_switch(switch)
        self._check_overlaps()
        if self._fabric.qos == "Managed":
            self._check_long_links()
        if self._fabric.underlay == "Managed":
            self._check_leaf_asns()

    def _error(self, switch: str, path: FieldPath, problem: str, hint: str, reason: Reason) -> None:
        ref = Ref("Switch", switch)
        self.errors.append(FieldError(ref, ("spec", *path), problem, hint, reason))
        self.stalled[switch] = "it has a validation error"

    def _stall_far_end(self, port: PortId) -> None:
        if far := self._cabling.far_end(port):
            why = f"its neighbour {port.switch} has a validation error"
            self.stalled.setdefault(far.switch, why)

    def _port_error(self, port: PortId, path: FieldPath, *words: *_Words) -> None:
        self._error(port.switch, (*self._paths[port], *path), *words)
        self._stall_far_end(port)

    def _host_error(self, port: PortId, path: FieldPath, *words: *_Words) -> None:
        self._port_error(port, path, *words)
        self.unsound.add(port)

    def _check_switch(self, switch: Switch) -> None:
        spec = switch.spec
        platform = self._cabling.platforms.get(spec.hwsku)
        if not platform and not self._resources.any_broken(Platform):
            hint = suggest(spec.hwsku, self._cabling.platforms, "write a Platform for it")
            problem = f"no Platform describes {spec.hwsku}"
            self._error(switch.name, ("hwsku",), problem, hint, Reason.UNKNOWN_PLATFORM)
        if platform and (why := why_not_split(platform, spec.breakout)):
            problem = f"{spec.hwsku} cannot be split {spec.breakout} ways: {why}"
            self._error(switch.name, ("breakout",), problem, "correct it", Reason.NO_BREAKOUT)
            platform = None  # Otherwise each of its ports would be reported too.
        if self._fabric.underlay == "Managed":
            hint = "add it, or set the Fabric's underlay to External"
            if spec.asn is None:
                self._error(switch.name, ("asn",), "is missing", hint, Reason.UNDERLAY_INCOMPLETE)
                for declared in spec.ports:
                    self._stall_far_end(PortId(switch.name, declared.name))
            if not any(subnet(address).version == 4 for address in spec.loopbacks):
                problem = "has no IPv4 address for the router ID"
                self._error(switch.name, ("loopbacks",), problem, hint, Reason.UNDERLAY_INCOMPLETE)
        for index, words in self._in_services(spec.loopbacks):
            self._error(switch.name, ("loopbacks", index), *words)
        for index, declared in enumerate(spec.ports):
            port, path = PortId(switch.name, declared.name), ("ports", index)
            if port in self._paths:
                problem, hint = f"port {port.name} is listed twice", "remove or change one"
                self._error(switch.name, (*path, "name"), problem, hint, Reason.DUPLICATE_PORT)
                continue
            self._paths[port] = path
            if platform:
                self._check_hardware(port)
            if declared.lossy and not declared.peer.switch:
                problem = "applies only to a link between switches"
                self._port_error(port, ("lossy",), problem, "remove it", Reason.NOT_A_LINK)
            if declared.bgp and not declared.peer.node:
                problem = "applies only to a host's port, since no other is isolated"
                self._port_error(port, ("bgp",), problem, "remove it", Reason.NOT_A_HOST)
            if declared.peer.node:
                self._check_host(port, declared.peer.node)
            elif declared.peer.switch:
                self._check_link(port, PortId(declared.peer.switch, declared.peer.port or ""))
            else:
                self._check_external(port)

    def _check_hardware(self, port: PortId) -> None:
        platform, speed = self._cabling.platform(port.switch), self._cabling.speed(port)
        assert platform
        if self._cabling.platform_port(port) is None:
            problem = f"{platform.hwsku} has no port {port.name}"
            hint = f"use one of {listed(p.name for p in platform.ports)}"
            self._host_error(port, ("name",), problem, hint, Reason.UNKNOWN_PORT)
            return
        if speed is None:
            hint = f"add it: the Platform of {platform.hwsku} has no default"
            self._port_error(port, ("speedGbps",), "is missing", hint, Reason.NO_SPEED)
            return
        meters = self._cabling.cable_meters(port)
        if self._lacks_headroom(port) and not self._is_far_ends_error(port, meters):
            rows = [r.cable_meters for r in platform.buffers.headroom if r.speed_gbps == speed]
            field = "cableMeters" if rows else "speedGbps"
            known = f"its longest row is {max(rows)} m" if rows else "it has no row for that speed"
            if rows and max(rows) >= meters:
                known = "its rows hold less than the bytes in flight"
            problem = f"{platform.hwsku} gives no headroom for {meters:g} m at {speed}G: {known}"
            hint = "correct the port, or write a Platform with such a row"
            if rows and (advice := if_long(self._cabling, port)):
                problem, hint = f"{problem}. {advice[0]}", f"correct the length, or {advice[1]}"
            self._port_error(port, (field,), problem, hint, Reason.NO_HEADROOM)

    def _lacks_headroom(self, port: PortId) -> bool:
        """Whether it needs a row and has none. A lossy or inter-site link needs none."""
        cabling = self._cabling
        is_met = not self._needs_headroom or cabling.headroom(port)
        return not (is_met or cabling.is_lossy(port) or cabling.is_long(port))

    def _check_long_links(self) -> None:
        cabling = self._cabling
        for switch in dict.fromkeys(port.switch for port in cabling.long_links):
            for ports, assessment in assessments(cabling, switch):
                if assessment.outcome != "Lossless":
                    words = assessment.reason, alternatives(assessment), Reason.NEEDS_DEEP_BUFFER
                    self._port_error(ports[0], ("cableMeters",), *words)
                    for port in ports:
                        self._stall_far_end(port)

    def _is_far_ends_error(self, port: PortId, meters: float) -> bool:
        """Whether the far end declared this length and has no row for it, and so reports it."""
        cabling, far = self._cabling, self._cabling.far_end(port)
        if far is None or cabling.ports[port].cable_meters == meters:
            return False
        return cabling.platform_port(far) is not None and cabling.headroom(far) is None

    def _check_host(self, port: PortId, node: str) -> None:
        spec = self._cabling.ports[port]
        if self._cabling.switches[port.switch].spec.role != "Leaf":
            problem, hint = "only a leaf has hosts", "set the role to Leaf, or correct the peer"
            self._host_error(port, ("peer", "node"), problem, hint, Reason.HOST_OFF_LEAF)
        if self._enforces and node.endswith(PLACEHOLDER):
            problem = f"{node} is a placeholder, so enforcing would cut off its host's jobs"
            hint = "give the node's name, or stay in Audit"
            self._host_error(port, ("peer", "node"), problem, hint, Reason.PLACEHOLDER)
        other = self._nics.setdefault((node, spec.peer.nic), port)
        if other != port:
            problem = f"{node} {spec.peer.nic} is also cabled to {other}"
            self._host_error(port, ("peer", "nic"), problem, "correct one", Reason.DUPLICATE_NIC)
        if self._fabric.isolation.rails == "Same" and spec.peer.rail is None:
            hint = "add it, or set the Fabric's isolation.rails to Any"
            self._host_error(port, ("peer", "rail"), "is missing", hint, Reason.NO_RAIL)
        if not spec.addresses:
            hint = "add the switch's address: host ports are routed, and isolated by subnet"
            self._host_error(port, ("addresses",), "is missing", hint, Reason.NO_ADDRESS)
        for index, address in enumerate(spec.addresses):
            span, path = subnet(address), ("addresses", index)
            if span.first == span.last:
                problem, hint = f"{address} leaves no address for {node}", "use a /31 or /127"
                self._host_error(port, path, problem, hint, Reason.NO_ADDRESS)
            elif span.version == 4 and span.size > 2 and _is_edge(address, span):
                problem = f"{address} is its subnet's network or broadcast address"
                self._host_error(port, path, problem, "give the switch's own", Reason.NO_ADDRESS)
            elif span not in self._cabling.protected:
                prefixes = listed(self._fabric.isolation.protected_prefixes)
                problem = f"{node} at {address} is outside the protected prefixes ({prefixes})"
                hint = "renumber it, or add its range to the Fabric's isolation.protectedPrefixes"
                self._host_error(port, path, problem, hint, Reason.UNPROTECTED)

    def _check_external(self, port: PortId) -> None:
        for index, address in enumerate(self._cabling.ports[port].addresses):
            if any(self._cabling.protected.within(subnet(address))):
                problem = f"{address} is inside the protected prefixes, which are for hosts alone"
                hint = (
                    "renumber it, or narrow the Fabric's isolation.protectedPrefixes; "
                    "hosts reach it once it is in isolation.services"
                )
                self._port_error(port, ("addresses", index), problem, hint, Reason.UNREACHABLE)

    def _in_services(self, addresses: list[str]) -> Iterator[tuple[int, _Words]]:
        """Yields the index and error of each switch address that a service exposes to hosts."""
        for index, address in enumerate(addresses if self._services else ()):
            if (own := subnet(host_part(address))) in self._services:
                name, prefix = next((n, p) for n, p in self._served if subnet(p).overlaps(own))
                problem = f"{address} is in {prefix} of service {name}, so hosts could reach it"
                hint = "narrow that prefix in the Fabric's isolation.services, or renumber this"
                yield index, (problem, hint, Reason.SWITCH_IN_SERVICE)

    def _check_link(self, port: PortId, far: PortId) -> None:
        cabling = self._cabling
        for index, words in self._in_services(cabling.ports[port].addresses):
            self._port_error(port, ("addresses", index), *words)
        if Ref("Switch", far.switch) in self._resources.broken:
            return
        if far.switch not in cabling.switches:
            problem = f"Fabric {cabling.fabric.name} has no Switch {far.switch}"
            hint = suggest(far.switch, cabling.switches, "add it, or make the peer external")
            self._port_error(port, ("peer", "switch"), problem, hint, Reason.ONE_SIDED_LINK)
        elif cabling.far_end(port) is None:
            problem = f"one-sided link: {far} does not name {port} as its peer"
            hint = f"add or correct that port on Switch {far.switch}, or correct this peer"
            self._port_error(port, ("peer",), problem, hint, Reason.ONE_SIDED_LINK)
        elif far in self._paths:
            self._check_ends_agree(port, far)

    def _check_ends_agree(self, port: PortId, far: PortId) -> None:
        cabling = self._cabling
        speed, far_speed = cabling.speed(port), cabling.speed(far)
        if speed and far_speed and speed != far_speed:
            problem = f"runs at {speed}G, but {far} at {far_speed}G"
            self._port_error(port, ("speedGbps",), problem, "make them equal", Reason.LINK_MISMATCH)
        plane, far_plane = (cabling.switches[end.switch].spec.plane for end in (port, far))
        if plane != far_plane:
            problem = f"joins plane {plane} to plane {far_plane}, which {far.switch} is in"
            hint = "correct a peer or a plane"
            self._port_error(port, ("peer",), problem, hint, Reason.LINK_MISMATCH)
        self._check_sites(port, far)
        ours, theirs = cabling.ports[port].addresses, cabling.ports[far].addresses
        if {*map(subnet, ours)} != {*map(subnet, theirs)} or {*ours} & {*theirs}:
            problem = f"{listed(ours) or 'none'} does not pair with {listed(theirs) or 'none'}"
            hint = f"give this port and {far} different addresses in the same subnets"
            self._port_error(port, ("addresses",), problem, hint, Reason.LINK_MISMATCH)
        if self._fabric.underlay != "Managed":
            return
        if not ours and not theirs:
            hint = "address both ends: a Managed underlay peers by address"
            self._port_error(port, ("addresses",), "is missing", hint, Reason.UNDERLAY_INCOMPLETE)
        asn, far_asn = (cabling.switches[end.switch].spec.asn for end in (port, far))
        if asn is not None and asn == far_asn:
            problem = f"{far.switch} has AS {asn} too, and the underlay is eBGP"
            self._port_error(port, ("peer",), problem, "change one asn", Reason.LINK_MISMATCH)

    def _check_sites(self, *ends: PortId) -> None:
        """Requires a site on both ends or neither, since a guess could take MACsec off a link."""
        unplaced = [end for end in ends if not self._cabling.switches[end.switch].spec.site]
        if len(unplaced) != 1:
            return
        self._stall_far_end(unplaced[0])
        if (name := unplaced[0].switch) not in self._unplaced:
            self._unplaced.add(name)
            problem = "is missing, so it is not known whether its links leave the site"
            self._error(name, ("site",), problem, "add it, as its neighbours have", Reason.NO_SITE)

    def _check_leaf_asns(self) -> None:
        """Requires distinct ASNs, since a leaf discards routes that have crossed its own AS."""
        first: dict[tuple[str, int], str] = {}
        for name, switch in self._cabling.switches.items():
            if switch.spec.role == "Leaf" and (asn := switch.spec.asn):
                spines = {port.peer.switch for port in switch.spec.ports if port.peer.switch}
                chassis = switch.spec.chassis
                own = f"chassis {chassis.name}" if chassis else name
                if others := {first.setdefault((spine, asn), own) for spine in spines} - {own}:
                    other = min(others)
                    problem = f"{other} has AS {asn} too, so neither would learn the other's hosts"
                    self._error(name, ("asn",), problem, "give each leaf its own", Reason.SAME_ASN)

    def _blame(self, use: _Use) -> tuple[bool, str, int, int]:
        """A sort key that puts the likelier mistake last: the newer switch, or the wider subnet."""
        span, order, port, _ = use
        switch = self._cabling.switches[port.switch]
        return not switch.spec.forwards, switch.metadata.creation_timestamp, span.size, order

    def _check_overlaps(self) -> None:
        uses: list[_Use] = []
        for name, switch in self._cabling.switches.items():
            for index, address in enumerate(switch.spec.loopbacks):
                loopback = PortId(name, "Loopback0")
                uses.append((subnet(address), len(uses), loopback, ("loopbacks", index)))
            for position, spec in enumerate(switch.spec.ports):
                port = PortId(name, spec.name)
                for index, address in enumerate(spec.addresses):
                    path: FieldPath = ("ports", position, "addresses", index)
                    uses.append((subnet(address), len(uses), port, path))
        # Subnets nest or are disjoint, so those still open form a chain from wide to narrow.
        around: list[_Use] = []
        blamed = set()
        for use in sorted(uses, key=lambda use: (use[0].first, -use[0].last, use[1])):
            around = [other for other in around if other[0].overlaps(use[0])]
            for other in around:
                if self._cabling.far_end(use[2]) == other[2]:
                    continue  # The usual case.
                pair = sorted((other, use), key=self._blame)
                (span, _, first, _), (later_span, order, later, path) = pair
                if order not in blamed and not self._may_share(first, later):
                    blamed.add(order)
                    problem = f"subnet {later_span} overlaps {span} on {first}"
                    hint = "give each link a subnet of its own"
                    self._error(later.switch, path, problem, hint, Reason.OVERLAPPING_SUBNETS)
                    self.unsound.add(later)
            around.append(use)

    def _may_share(self, one: PortId, other: PortId) -> bool:
        """Whether two ports are ends of one link. `_check_link` checks that they really pair."""
        ports = self._cabling.ports
        return any(
            a in ports and b in ports and (ports[a].peer.switch, ports[a].peer.port) == b != a
            for a, b in ((one, other), (other, one))
        )


def _is_edge(address: str, span: Span) -> bool:
    return subnet(host_part(address)).first in (span.first, span.last)


def ecn_errors(ref: Ref, path: FieldPath, ecn: Ecn, speeds: Iterable[int]) -> Iterator[FieldError]:
    """Checks ECN thresholds at each port speed, since a time becomes bytes only at a speed."""
    alike = is_time(ecn.min) == is_time(ecn.max)
    for speed in sorted(speeds) or [1] * alike:
        low, high = ecn.bytes_at(speed)
        if low > high:
            where = "" if alike else f" on a {speed}G port"
            problem = f"min ({ecn.min}) is above max ({ecn.max}){where}"
            hint = "lower min or raise max"
            yield FieldError(ref, (*path, "min"), problem, hint, Reason.INVALID_ECN)
            return
        if high > LARGEST_THRESHOLD:
            problem = f"{ecn.max} is {high:,} bytes on a {speed}G port"
            hint = f"keep it to {LARGEST_THRESHOLD:,}, the most that SONiC reads"
            yield FieldError(ref, (*path, "max"), problem, hint, Reason.INVALID_ECN)
            return
