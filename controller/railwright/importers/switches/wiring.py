"""Decides what each port faces, and which addresses can be imported without a clash."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import Any, Literal

from railwright.common.grouping import group_by
from railwright.common.text import listed
from railwright.importers.switches import signs
from railwright.importers.switches.attachments import (
    MOST_ADDRESSES,
    attachment_of,
    why_not_isolated,
)
from railwright.importers.switches.links import Links
from railwright.importers.switches.roles import LikelyPeer, Roles
from railwright.importers.switches.survey import Survey
from railwright.topology.addresses import AddressSet, Span
from railwright.topology.cabling import PortId

LOOPBACK = "Loopback0"
_KEEP_EXTERNAL = "keep underlay: External"
_INEXPRESSIBLE = f"which a Switch cannot express: {_KEEP_EXTERNAL}"


@dataclass
class Wire:
    """One port in use, or a switch's loopback."""

    kind: Literal["host", "link", "external", "undecided", "loopback"]
    addresses: dict[Span, str]
    attachment: dict[str, Any] = field(default_factory=dict)
    """Its `portChannel`, `interface` and `unnumbered`, where it has them."""
    is_guess: bool = False
    refusal: str = ""
    """Why the port is left out, if it is."""
    notes: list[str] = field(default_factory=list)


class Wiring:
    def __init__(self, surveys: Mapping[str, Survey], trusted: Set[PortId] = frozenset()) -> None:
        """`trusted` are the ports that the user declared external."""
        self.surveys = surveys
        self.links = Links(surveys)
        self._trusted = trusted
        rules = [survey.in_force for survey in surveys.values()]
        services = (own for each in rules for own in each.services.values())
        self._services = AddressSet.of(span for own in services for span in own)
        self.protected = AddressSet.of(span for each in rules for span in each.protected.spans)
        """The prefixes that Railwright's rules protect on any of the switches."""
        ports = (PortId(name, port) for name, survey in surveys.items() for port in survey.ports)
        self._likely = {port: self._likely_peer(port) for port in ports if self._is_in_use(port)}
        counts = {name: Counter[LikelyPeer]() for name in surveys}
        for port, likely in self._likely.items():
            counts[port.switch][likely] += 1
        self.roles = Roles(surveys, self.links.linked, counts)
        self.wires: dict[PortId, Wire] = {}
        for survey in surveys.values():
            self.wires |= self._wires_of(survey)
        self._reject_mixed_interfaces()
        self._drop_clashing_addresses()
        self._refuse_clashing_hosts()

    def faces_switch(self, port: PortId) -> bool:
        """Whether the port's neighbour seems to be a switch, imported or not."""
        survey = self.surveys[port.switch]
        return port in self.links.doubts or signs.seems_a_router(survey, port.name)

    def vrf(self, port: PortId) -> str:
        interfaces = self.surveys[port.switch].interfaces
        return interfaces.vrf(interfaces.routed_by(port.name))

    def subnets(self, kind: str) -> AddressSet:
        wires = (wire for wire in self.wires.values() if wire.kind == kind and not wire.refusal)
        return AddressSet.of(span for wire in wires for span in wire.addresses)

    def subnets_of_others(self) -> Iterator[tuple[Span, PortId]]:
        """Yields the subnets of every interface but those of the hosts that are imported."""
        hosts = self._by_interface("host")
        for name, survey in self.surveys.items():
            for interface, addresses in survey.addresses.items():
                if (place := PortId(name, interface)) not in hosts:
                    yield from ((span, place) for span in addresses)

    def _interface(self, port: PortId) -> PortId:
        return PortId(port.switch, self.surveys[port.switch].interfaces.routed_by(port.name))

    def _by_interface(self, *kinds: str) -> dict[PortId, list[PortId]]:
        """Groups the ports of these kinds that are not refused."""
        ports = (port for port, w in self.wires.items() if w.kind in kinds and not w.refusal)
        return group_by(ports, self._interface)

    def _ports_under(self, interface: PortId) -> list[PortId]:
        names = self.surveys[interface.switch].interfaces.ports_under(interface.name)
        return [PortId(interface.switch, name) for name in names]

    def _wires_of(self, survey: Survey) -> Iterator[tuple[PortId, Wire]]:
        loopbacks = reversed(survey.addresses.get(LOOPBACK, {}).items())
        first = {span.version: (span, address) for span, address in loopbacks}
        yield PortId(survey.name, LOOPBACK), Wire("loopback", dict(sorted(first.values())))
        for name in survey.ports:
            port = PortId(survey.name, name)
            if port in self._likely:
                wire = self._wire(survey, port)
                if survey.speed(name) is None:
                    wire.refusal = "its speed is not a whole number of Gb/s; correct its PORT entry"
                yield port, wire

    def _is_in_use(self, port: PortId) -> bool:
        survey, name = self.surveys[port.switch], port.name
        return bool(
            survey.interfaces.over(name)
            or survey.interfaces.link(name) != name
            or name in survey.isolated
            or survey.neighbour(name).name
            or survey.session(name)
            or survey.has_default_route(name)
            or port in self.links.far_ends
            or port in self.links.doubts
            or port in self._trusted
        )

    def _is_external(self, port: PortId) -> bool:
        """A port is external only if the user, its configuration or a Fabric's rules say so."""
        survey, name = self.surveys[port.switch], port.name
        if name in survey.isolated:
            return False
        if port in self._trusted or signs.is_surely_a_router(survey, name):
            return True
        own = AddressSet.of(survey.addresses_of(name))
        if not own or own & self.protected or signs.is_called_a_host(survey, name):
            return False
        if survey.isolated:
            return not own - self._services
        # A Fabric that isolates hosts wrote to this switch, and declared no host on it.
        return bool(self.protected and survey.in_force.is_written_to)

    def _sign_against_host(self, port: PortId) -> str:
        if self.links.has_a_switchs_asn(port):
            return "its BGP peer has an imported switch's AS"
        return signs.sign_against_host(self.surveys[port.switch], port.name)

    def _likely_peer(self, port: PortId) -> LikelyPeer:
        survey, name = self.surveys[port.switch], port.name
        if name in survey.isolated:
            return "host"
        if port in self.links.far_ends or port in self.links.doubts or self._is_external(port):
            return "other"
        if signs.is_called_a_host(survey, name) or signs.names_a_nic(survey, name):
            return "host"
        if self._sign_against_host(port):
            return "other"
        # FRR's own files may hold the session of an unnumbered port.
        return "BGP peer" if survey.session(name) or survey.is_link_local(name) else "likely host"

    def _wire(self, survey: Survey, port: PortId) -> Wire:
        name, likely = port.name, self._likely[port]
        own, attachment = survey.addresses_of(name), attachment_of(survey, name)
        if far := self.links.far_ends.get(port):
            return self._link(survey, port, far)
        if self._is_external(port):
            notes = [*self._inexpressible(port), self.links.doubts.get(port, "")]
            addresses = dict(sorted(own.items())[:MOST_ADDRESSES])
            return Wire("external", addresses, attachment, notes=notes)
        is_leaf = self.roles.of(port.switch) == "Leaf"
        # Until a leaf's uplinks are found, any of its BGP peers may be one.
        is_explained = likely != "BGP peer" or self.links.linked[port.switch]
        if is_leaf and likely != "other" and is_explained:
            refusal = why_not_isolated(survey, name)
            return Wire("host", dict(own), attachment, likely != "host", refusal)
        sign = self._sign_against_host(port) or (
            "it may be an uplink" if is_leaf else "its switch does not seem to be a leaf"
        )
        refusal = self.links.doubts.get(port) or (
            f"it may face a host, though {sign}; describe it as NODE:NIC or SWITCH:PORT, "
            f"import the switch beyond it too, or trust it with --external {port.switch}:{name}"
        )
        return Wire("undecided", dict(own), refusal=refusal)

    def _link(self, survey: Survey, port: PortId, far: PortId) -> Wire:
        own, there = survey.addresses_of(port.name), self.surveys[far.switch]
        theirs, attachment = there.addresses_of(far.name), attachment_of(survey, port.name)
        shared = [span for span in sorted(own) if span in theirs][:MOST_ADDRESSES]
        unmatched = (address for span, address in own.items() if span not in shared)
        notes = [f"{address} is left out: {far} does not match it" for address in unmatched]
        if port in self.links.guesses:
            notes.append("confirm the far end: several ports could be, and were paired in order")
        ends = (survey, port.name), (there, far.name)
        if not (own or theirs) and any(s.is_link_local(p) or s.session(p) for s, p in ends):
            attachment["unnumbered"] = True
        notes += self._inexpressible(port)
        return Wire("link", {span: own[span] for span in shared}, attachment, notes=notes)

    def _inexpressible(self, port: PortId) -> Iterator[str]:
        """Yields a note on what a Managed underlay would not configure on a port with no host."""
        if others := self.surveys[port.switch].interfaces.over(port.name)[1:]:
            yield f"it also carries {listed(others)}, {_INEXPRESSIBLE}"
        elif vrf := self.vrf(port):
            yield f"it is in the VRF {vrf}, {_INEXPRESSIBLE}"

    def _reject_mixed_interfaces(self) -> None:
        """Rejects an interface that also has other ports, which would bypass a host's rules."""
        for kind in ("host", "link", "external"):
            for interface, ports in self._by_interface(kind).items():
                if others := [p.name for p in self._ports_under(interface) if p not in ports]:
                    problem = f"{interface.name} also has {listed(others)}, which cannot share it"
                    self.reject(ports[0], problem, "take those out, or make them alike")

    def reject(self, port: PortId, problem: str, hint: str) -> None:
        """Leaves out the hosts on the port's interface. Other ports keep only their cables."""
        kind, pending = self.wires[port].kind, [port]
        while pending:
            port = pending.pop()
            wire = self.wires.get(port)
            if not wire or wire.kind != kind or wire.refusal:
                continue
            if kind == "host":
                wire.refusal = f"{problem}; {hint}"
            elif wire.attachment or wire.addresses:
                wire.addresses, wire.attachment = {}, {}
                wire.notes.append(f"its interface is left out, as {problem}: {_KEEP_EXTERNAL}")
            else:
                continue
            pending += self._ports_under(self._interface(port))
            pending.append(self.links.far_ends.get(port, port))

    def _drop_clashing_addresses(self) -> None:
        """Drops clashing addresses, except hosts': only those matter in an External underlay."""
        far_ends, interfaces = (
            self.links.far_ends,
            self._by_interface("link", "external", "loopback"),
        )
        uses = [
            (span, interface)
            for interface, (port, *_) in interfaces.items()
            if interface <= self._interface(far_ends.get(port, port))
            for span in self.wires[port].addresses
        ]
        for span, interface, cause in _clashes(uses):
            for end in {end for p in interfaces[interface] for end in (p, far_ends.get(p, p))}:
                wire = self.wires[end]
                wire.notes.append(f"{wire.addresses.pop(span)} is left out: it {cause}")

    def _refuse_clashing_hosts(self) -> None:
        """Leaves out hosts whose subnet is also elsewhere, since a permit would open both."""
        others, hosts = [*self.subnets_of_others()], self._by_interface("host")
        taken = AddressSet.of(span for span, _ in others)
        uses = [(span, i) for i, ports in hosts.items() for span in self.wires[ports[0]].addresses]
        causes: dict[PortId, str] = {}
        for span, interface in (use for use in uses if any(taken.within(use[0]))):
            other, place = next(use for use in others if use[0].overlaps(span))
            causes[interface] = f"{span} overlaps {other} on {place}"
        for span, interface, cause in _clashes([use for use in uses if use[1] not in causes]):
            causes[interface] = f"{span} {cause}"
        for interface, cause in causes.items():
            for port in hosts[interface]:
                hint = ", and put what tenants share in their prefixes" * bool(self.vrf(port))
                self.wires[port].refusal = f"its subnet {cause}; renumber one{hint}"


def _clashes(uses: Iterable[tuple[Span, PortId]]) -> Iterator[tuple[Span, PortId, str]]:
    """Yields the wider, or else the later, of each two subnets that overlap."""
    kept: tuple[Span, PortId] | None = None
    for span, port in sorted(uses, key=lambda use: (use[0].last, -use[0].first)):
        if kept and kept[0].overlaps(span):
            yield span, port, f"overlaps {kept[0]} on {kept[1]}"
        else:
            kept = span, port
