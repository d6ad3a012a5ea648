"""Checks a fabric's switches against their platforms and against each other."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator

from railwright.api.base import FieldPath, Ref
from railwright.api.errors import FieldError
from railwright.api.kinds import Resources
from railwright.api.platform import Platform
from railwright.api.profile import Ecn
from railwright.api.reasons import Reason
from railwright.api.scalars import is_time
from railwright.api.switch import PLACEHOLDER, Port, Switch
from railwright.common.text import listed, suggest
from railwright.topology.addresses import AddressSet, Span, host_part, subnet
from railwright.topology.breakout import why_not_split
from railwright.topology.cabling import Cabling, PortId
from railwright.topology.interfaces import link_problems, port_problems
from railwright.topology.overlaps import Subnets, overlaps
from railwright.topology.sites import alternatives, assessments, if_long

LARGEST_THRESHOLD = 2**31 - 1  # SONiC parses one as a signed 32-bit integer.

_Words = tuple[str, str, Reason]
"""The problem, the hint and the reason of a validation error."""


class CablingCheck:
    """Reports a conflict between two switches on the later one, so only a new one stalls.

    A port's checks read its own Switch, the Switch at its far end and its node's other ports. So a
    port that passed the `last` check is checked again only if one of those has been edited, or had
    an error.
    """

    def __init__(
        self, cabling: Cabling, resources: Resources, last: "CablingCheck | None" = None
    ) -> None:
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
        self._unreadable = {ref.name for ref in resources.broken if ref.kind == "Switch"}
        self._nics: dict[str, dict[str | None, PortId]] = {}
        self._unplaced: set[str] = set()
        self._unsplit: set[str] = set()
        """Switches with a wrong breakout, each of whose ports would otherwise be reported too."""
        self._place = {name: place for place, name in enumerate(cabling.switches)}
        self._fitting: set[tuple[object, ...]] = set()
        """The kinds of port that their hardware supports, of which a fabric has few."""
        self._fitting_switches: dict[Hashable, set[int]] = {}
        """The speeds of each kind of switch all of whose ports are of those kinds."""
        self._unmatched: set[str] = set()
        """Switches with a link that has no error, although its far end may have other subnets."""
        self._terms = (
            self._fabric,
            self._enforces,
            cabling.platforms,
            resources.any_broken(Platform),
        )
        if last and last._terms != self._terms:
            last = None
        self.speeds: dict[str, set[int]] = {}
        """The speeds of each switch's ports."""
        self._subnets: dict[str, Subnets] = {}
        whole, some = self._due_since(last) if last else ({*cabling.switches}, {})
        for name, switch in cabling.switches.items():
            if last and name not in whole:
                self.speeds[name], self._subnets[name] = last.speeds[name], last._subnets[name]
                if name in some:
                    self._check_ports(name, some[name])
            else:
                self._check_switch(switch)
        self._check_overlaps()
        self.unsound = cabling.whole_interfaces(self.unsound)
        if self._fabric.qos == "Managed":
            self._check_long_links()
        if self._fabric.underlay == "Managed":
            self._check_leaf_asns()

    def _due_since(self, last: "CablingCheck") -> tuple[set[str], dict[str, set[str]]]:
        """Returns the switches to check whole, and the ports to check on the others."""
        was, now = last._cabling, self._cabling
        names = was.ports_on.keys() | now.ports_on.keys()
        whole = {name for name in names if was.ports_on.get(name) is not now.ports_on.get(name)}
        whole |= {error.ref.name for error in last.errors if error.ref}
        whole |= last._unmatched | last._unreadable | self._unreadable
        ports = defaultdict(set)
        for name in whole & was.ports_on.keys():
            for _, far in was.links_of(name):
                ports[far.switch].add(far.name)
        # A NIC that is cabled twice is reported on its later port, which may be another Switch's.
        had_duplicates = any(error.reason == Reason.DUPLICATE_NIC for error in last.errors)
        for name in whole & now.ports_on.keys():
            known = None if had_duplicates else was.ports_on.get(name)
            own = now.ports_on[name]
            for host, node in zip(own.hosts, own.nodes, strict=True):
                before = known.by_name.get(host.name) if known else None
                if not before or before.peer != own.by_name[host.name].peer:
                    for port in now.nodes[node]:
                        ports[port.switch].add(port.name)
        return whole, ports

    def _error(self, switch: str, path: FieldPath, problem: str, hint: str, reason: Reason) -> None:
        ref = Ref("Switch", switch)
        self.errors.append(FieldError(ref, ("spec", *path), problem, hint, reason))
        self.stalled[switch] = "it has a validation error"

    def _stall_far_end(self, port: PortId) -> None:
        if far := self._cabling.far_end(port):
            why = f"its neighbour {port.switch} has a validation error"
            self.stalled.setdefault(far.switch, why)

    def _port_error(self, port: PortId, path: FieldPath, *words: *_Words) -> None:
        self._error(port.switch, ("ports", self._index_of(port), *path), *words)
        self._stall_far_end(port)

    def _index_of(self, port: PortId) -> int:
        ports = self._cabling.switches[port.switch].spec.ports
        return next(index for index, declared in enumerate(ports) if declared.name == port.name)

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
            self._unsplit.add(switch.name)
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
        own = self._cabling.ports_on[switch.name]
        kind, ports = self._cabling.headroom_inputs(switch.name), own.ids.values()
        speeds = self._fitting_switches.get(kind)
        self.speeds[switch.name] = speeds or {*filter(None, map(self._cabling.speed, ports))}
        self._subnets[switch.name] = Subnets.of(switch)
        seen = set()
        for index, declared in enumerate(spec.ports):
            if (name := declared.name) in seen:
                problem, hint = f"port {name} is listed twice", "remove or change one"
                path = ("ports", index, "name")
                self._error(switch.name, path, problem, hint, Reason.DUPLICATE_PORT)
            else:
                seen.add(name)
                if not speeds:
                    self._check_hardware(own.ids[name], declared)
                self._check_port(own.ids[name], declared)
        if not speeds and self._fitting.issuperset(map(self._kind_of, ports, own.by_name.values())):
            self._fitting_switches[kind] = self.speeds[switch.name]

    def _check_ports(self, switch: str, names: Collection[str]) -> None:
        own = self._cabling.ports_on[switch]
        for name in filter(names.__contains__, own.ids) if len(names) > 1 else names:
            self._check_hardware(own.ids[name], own.by_name[name])
            self._check_port(own.ids[name], own.by_name[name])

    def _check_port(self, port: PortId, declared: Port) -> None:
        peer = declared.peer
        if declared.lossy and not peer.switch:
            problem = "applies only to a link between switches"
            self._port_error(port, ("lossy",), problem, "remove it", Reason.NOT_A_LINK)
        if declared.bgp and not peer.node:
            problem = "applies only to a host's port, since no other is isolated"
            self._port_error(port, ("bgp",), problem, "remove it", Reason.NOT_A_HOST)
        if declared.port_channel or declared.interface or declared.unnumbered:
            report = self._host_error if peer.node else self._port_error
            for field, problem, hint in port_problems(self._cabling, port):
                report(port, (field,), problem, hint, Reason.INVALID_INTERFACE)
                self._distrust_hosts_beside(port)
        if peer.node:
            self._check_host(port, declared, peer.node)
        elif peer.switch:
            self._check_link(port, declared)
        else:
            self._check_external(port)

    def _distrust_hosts_beside(self, port: PortId) -> None:
        """Marks the hosts in its port channel or on its interface, as any may be the wrong one."""
        own = self._cabling.ports_on[port.switch]
        members = own.port_channels.get(own.by_name[port.name].link, ())
        beside = (*members, *self._cabling.ports_with(port))
        self.unsound.update(other for other in beside if own.by_name[other.name].peer.node)

    def _kind_of(self, port: PortId, declared: Port) -> tuple[object, ...]:
        spec, meters = self._cabling.ports_on[port.switch].spec, self._cabling.cable_meters(port)
        return spec.hwsku, spec.breakout, port.name, declared.speed_gbps, meters

    def _check_hardware(self, port: PortId, declared: Port) -> None:
        if (kind := self._kind_of(port, declared)) in self._fitting:
            return
        meters = self._cabling.cable_meters(port)
        platform, speed = self._cabling.platform(port.switch), self._cabling.speed(port)
        if not platform or port.switch in self._unsplit:
            return
        if self._cabling.platform_port(port) is None:
            problem = f"{platform.hwsku} has no port {port.name}"
            hint = f"use one of {listed(p.name for p in platform.ports)}"
            self._host_error(port, ("name",), problem, hint, Reason.UNKNOWN_PORT)
            return
        if speed is None:
            hint = f"add it: the Platform of {platform.hwsku} has no default"
            self._port_error(port, ("speedGbps",), "is missing", hint, Reason.NO_SPEED)
            return
        if self._needs_headroom and (self._cabling.is_lossy(port) or self._cabling.is_long(port)):
            return  # A lossy or inter-site link needs no row.
        if not self._needs_headroom or self._cabling.headroom(port):
            self._fitting.add(kind)
        elif not self._is_far_ends_error(port, meters):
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

    def _check_host(self, port: PortId, spec: Port, node: str) -> None:
        if self._cabling.switches[port.switch].spec.role != "Leaf":
            problem, hint = "only a leaf has hosts", "set the role to Leaf, or correct the peer"
            self._host_error(port, ("peer", "node"), problem, hint, Reason.HOST_OFF_LEAF)
        if self._enforces and node.endswith(PLACEHOLDER):
            problem = f"{node} is a placeholder, so enforcing would cut off its host's jobs"
            hint = "give the node's name, or stay in Audit"
            self._host_error(port, ("peer", "node"), problem, hint, Reason.PLACEHOLDER)
        if node not in self._nics:
            ports = reversed(self._cabling.nodes[node])
            self._nics[node] = {self._cabling.ports[each].peer.nic: each for each in ports}
        if (other := self._nics[node][spec.peer.nic]) != port:
            problem = f"{node} {spec.peer.nic} is also cabled to {other}"
            self._host_error(port, ("peer", "nic"), problem, "correct one", Reason.DUPLICATE_NIC)
        if self._fabric.isolation.rails == "Same" and spec.peer.rail is None:
            hint = "add it, or set the Fabric's isolation.rails to Any"
            self._host_error(port, ("peer", "rail"), "is missing", hint, Reason.NO_RAIL)
        if not spec.addresses:
            hint = "add the switch's address on its interface: hosts are isolated by subnet"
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

    def _check_link(self, port: PortId, declared: Port) -> None:
        cabling, peer = self._cabling, declared.peer
        for index, words in self._in_services(declared.addresses) if self._served else ():
            self._port_error(port, ("addresses", index), *words)
        if peer.switch in self._unreadable:
            self._unmatched.add(port.switch)
            return
        if far := cabling.far_end(port):
            if self._comes_after(port, far):
                self._check_ends_agree(port, far)
            return
        far = PortId(peer.switch or "", peer.port or "")
        if far.switch not in cabling.switches:
            problem = f"Fabric {cabling.fabric.name} has no Switch {far.switch}"
            hint = suggest(far.switch, cabling.switches, "add it, or make the peer external")
            self._port_error(port, ("peer", "switch"), problem, hint, Reason.ONE_SIDED_LINK)
        else:
            problem = f"one-sided link: {far} does not name {port} as its peer"
            hint = f"add or correct that port on Switch {far.switch}, or correct this peer"
            self._port_error(port, ("peer",), problem, hint, Reason.ONE_SIDED_LINK)

    def _comes_after(self, port: PortId, other: PortId) -> bool:
        if port.switch == other.switch:
            return self._index_of(port) > self._index_of(other)
        return self._place[port.switch] > self._place[other.switch]

    def _check_ends_agree(self, port: PortId, far: PortId) -> None:
        cabling = self._cabling
        here, there = cabling.ports_on[port.switch], cabling.ports_on[far.switch]
        speed, far_speed = cabling.speed(port), cabling.speed(far)
        if speed and far_speed and speed != far_speed:
            problem = f"runs at {speed}G, but {far} at {far_speed}G"
            self._port_error(port, ("speedGbps",), problem, "make them equal", Reason.LINK_MISMATCH)
        plane, far_plane = here.spec.plane, there.spec.plane
        if plane != far_plane:
            problem = f"joins plane {plane} to plane {far_plane}, which {far.switch} is in"
            hint = "correct a peer or a plane"
            self._port_error(port, ("peer",), problem, hint, Reason.LINK_MISMATCH)
        if bool(here.spec.site) != bool(there.spec.site):
            self._report_no_site(far if here.spec.site else port)
        end, far_end = here.by_name[port.name], there.by_name[far.name]
        is_unnumbered = end.unnumbered or far_end.unnumbered
        if is_unnumbered or here.interfaces or there.interfaces:
            for field, problem, hint in link_problems(cabling, port, far):
                self._port_error(port, (field,), problem, hint, Reason.LINK_MISMATCH)
        ours, theirs = end.addresses, far_end.addresses
        if {*map(subnet, ours)} != {*map(subnet, theirs)} or not {*ours}.isdisjoint(theirs):
            problem = f"{listed(ours) or 'none'} does not pair with {listed(theirs) or 'none'}"
            hint = f"give this port and {far} different addresses in the same subnets"
            self._port_error(port, ("addresses",), problem, hint, Reason.LINK_MISMATCH)
        elif len(ours) != len(theirs):
            self._unmatched |= {port.switch, far.switch}
        if self._fabric.underlay != "Managed":
            return
        if not (ours or theirs or is_unnumbered):
            hint = "address both ends, or set unnumbered on both"
            self._port_error(port, ("addresses",), "is missing", hint, Reason.UNDERLAY_INCOMPLETE)
        asn, far_asn = here.spec.asn, there.spec.asn
        if asn is not None and asn == far_asn:
            problem = f"{far.switch} has AS {asn} too, and the underlay is eBGP"
            self._port_error(port, ("peer",), problem, "change one asn", Reason.LINK_MISMATCH)

    def _report_no_site(self, unplaced: PortId) -> None:
        """Requires a site on both ends or neither, since a guess could take MACsec off a link."""
        self._stall_far_end(unplaced)
        if (name := unplaced.switch) not in self._unplaced:
            self._unplaced.add(name)
            problem = "is missing, so it is not known whether its links leave the site"
            self._error(name, ("site",), problem, "add it, as its neighbours have", Reason.NO_SITE)

    def _check_leaf_asns(self) -> None:
        """Requires distinct ASNs, since a leaf discards routes that have crossed its own AS."""
        first: dict[tuple[str, int], str] = {}
        leaves = {n: s for n, s in self._cabling.switches.items() if s.spec.role == "Leaf"}
        users = Counter(leaf.spec.asn for leaf in leaves.values())
        for name, switch in leaves.items():
            if (asn := switch.spec.asn) and users[asn] > 1:
                spines = {port.peer.switch for port in switch.spec.ports if port.peer.switch}
                chassis = switch.spec.chassis
                own = f"chassis {chassis.name}" if chassis else name
                if others := {first.setdefault((spine, asn), own) for spine in spines} - {own}:
                    other = min(others)
                    problem = f"{other} has AS {asn} too, so neither would learn the other's hosts"
                    self._error(name, ("asn",), problem, "give each leaf its own", Reason.SAME_ASN)

    def _check_overlaps(self) -> None:
        # Where a link's two ends may differ, neither can stand for the other.
        unsure = (self.stalled.keys() | self._unmatched | self._unreadable) & self._subnets.keys()
        switches = self._cabling.switches
        subnets = self._subnets | {n: Subnets.of(switches[n], every_end=True) for n in unsure}
        memo = self._cabling.memo
        self.in_use = memo.get("subnets", AddressSet.union, [s.addresses for s in subnets.values()])
        """Every subnet that a Switch has."""
        for later, first in overlaps(self._cabling, subnets):
            problem = f"subnet {later.subnet} overlaps {first.subnet} on {first.port}"
            hint = "give each link a subnet of its own"
            self._error(later.port.switch, later.path, problem, hint, Reason.OVERLAPPING_SUBNETS)
            self.unsound.add(later.port)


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
