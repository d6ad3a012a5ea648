"""Decides what each port faces, and which addresses can be imported without a clash."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import Literal

from railwright.importers.switches import signs
from railwright.importers.switches.links import Links
from railwright.importers.switches.roles import LikelyPeer, Roles
from railwright.importers.switches.survey import Survey
from railwright.topology.addresses import AddressSet, Span, host_part, subnet
from railwright.topology.cabling import PortId

LOOPBACK = "Loopback0"
_MOST_ADDRESSES = 4


@dataclass
class Wire:
    """One port in use, or a switch's loopback."""

    kind: Literal["host", "link", "external", "undecided", "loopback"]
    addresses: dict[Span, str]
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
        self._drop_clashing_addresses()
        self._refuse_clashing_hosts()

    def faces_switch(self, port: PortId) -> bool:
        """Whether the port's neighbour seems to be a switch, imported or not."""
        survey = self.surveys[port.switch]
        return port in self.links.doubts or signs.seems_a_router(survey, port.name)

    def subnets(self, kind: str) -> AddressSet:
        wires = (wire for wire in self.wires.values() if wire.kind == kind and not wire.refusal)
        return AddressSet.of(span for wire in wires for span in wire.addresses)

    def subnets_of_others(self) -> Iterator[tuple[Span, PortId]]:
        """Yields the subnets of every interface that is not a host's, imported or not."""
        for name, survey in self.surveys.items():
            for interface, addresses in survey.addresses.items():
                wire = self.wires.get(PortId(name, interface))
                if wire is None or wire.kind != "host":
                    yield from ((span, PortId(name, interface)) for span in addresses)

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
        listings = survey.addresses, survey.link_local, survey.groups, survey.subinterfaces
        return bool(
            any(name in listing for listing in (*listings, survey.isolated))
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
        own = AddressSet.of(survey.addresses.get(name, {}))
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
        return "BGP peer" if survey.session(name) or name in survey.link_local else "likely host"

    def _wire(self, survey: Survey, port: PortId) -> Wire:
        name, likely = port.name, self._likely[port]
        own = survey.addresses.get(name, {})
        if far := self.links.far_ends.get(port):
            return self._link(survey, port, far)
        if self._is_external(port):
            notes = [*_unsupported_settings(survey, name), self.links.doubts.get(port, "")]
            return Wire("external", dict(sorted(own.items())[:_MOST_ADDRESSES]), notes=notes)
        is_leaf = self.roles.of(port.switch) == "Leaf"
        # Until a leaf's uplinks are found, any of its BGP peers may be one.
        is_explained = likely != "BGP peer" or self.links.linked[port.switch]
        if is_leaf and likely != "other" and is_explained:
            refusal, notes = _why_not_isolated(survey, name), [*_unsupported_settings(survey, name)]
            return Wire("host", dict(own), likely != "host", refusal, notes)
        sign = self._sign_against_host(port) or (
            "it may be an uplink" if is_leaf else "its switch does not seem to be a leaf"
        )
        refusal = self.links.doubts.get(port) or (
            f"it may face a host, though {sign}; describe it as NODE:NIC or SWITCH:PORT, "
            f"import the switch beyond it too, or trust it with --external {port.switch}:{name}"
        )
        return Wire("undecided", dict(own), refusal=refusal)

    def _link(self, survey: Survey, port: PortId, far: PortId) -> Wire:
        own = survey.addresses.get(port.name, {})
        theirs = self.surveys[far.switch].addresses.get(far.name, {})
        shared = [span for span in sorted(own) if span in theirs][:_MOST_ADDRESSES]
        unmatched = (address for span, address in own.items() if span not in shared)
        notes = [f"{address} is left out: {far} does not match it" for address in unmatched]
        if port in self.links.guesses:
            notes.append("confirm the far end: several ports could be, and were paired in order")
        notes += _unsupported_settings(survey, port.name)
        return Wire("link", {span: own[span] for span in shared}, notes=notes)

    def _drop_clashing_addresses(self) -> None:
        """Drops clashing addresses, except hosts': only those matter in an External underlay."""
        far_ends = self.links.far_ends
        uses = [
            (span, port)
            for port, wire in self.wires.items()
            if wire.kind not in ("host", "undecided") and port <= far_ends.get(port, port)
            for span in wire.addresses
        ]
        for span, port, cause in _clashes(uses):
            for end in {port, far_ends.get(port, port)}:
                wire = self.wires[end]
                wire.notes.append(f"{wire.addresses.pop(span)} is left out: it {cause}")

    def _refuse_clashing_hosts(self) -> None:
        """Leaves out hosts whose subnet is also elsewhere, since a permit would open both."""
        others = [*self.subnets_of_others()]
        taken = AddressSet.of(span for span, _ in others)
        hosts = {p: w for p, w in self.wires.items() if w.kind == "host" and not w.refusal}
        for wire in hosts.values():
            for span in (span for span in wire.addresses if any(taken.within(span))):
                other, place = next(use for use in others if use[0].overlaps(span))
                wire.refusal = f"its subnet {span} overlaps {other} on {place}; renumber one"
        uses = [(s, port) for port, w in hosts.items() if not w.refusal for s in w.addresses]
        for span, port, cause in _clashes(uses):
            hosts[port].refusal = f"its subnet {span} {cause}; renumber one"


def _clashes(uses: Iterable[tuple[Span, PortId]]) -> Iterator[tuple[Span, PortId, str]]:
    """Yields the wider, or else the later, of each two subnets that overlap."""
    kept: tuple[Span, PortId] | None = None
    for span, port in sorted(uses, key=lambda use: (use[0].last, -use[0].first)):
        if kept and kept[0].overlaps(span):
            yield span, port, f"overlaps {kept[0]} on {kept[1]}"
        else:
            kept = span, port


def _unsupported_settings(survey: Survey, port: str) -> Iterator[str]:
    """Yields a note about any setting of the port that a Switch cannot express."""
    if port in survey.groups:
        fact = f"it is a member of {survey.groups[port]}"
    elif port in survey.subinterfaces:
        fact = f"it carries the subinterface {survey.subinterfaces[port]}"
    elif vrf := survey.config.get("INTERFACE", {}).get(port, {}).get("vrf_name"):
        fact = f"it is in the VRF {vrf}"
    elif port not in survey.addresses and (port in survey.link_local or survey.session(port)):
        fact = "it is unnumbered"
    else:
        return
    yield f"{fact}, which a Switch cannot express: keep underlay: External"


def _why_not_isolated(survey: Survey, port: str) -> str:
    addresses, hint = survey.addresses.get(port, {}), "make it a routed port with its own subnet"
    if port in survey.groups:
        return f"it is a member of {survey.groups[port]}; {hint}"
    if port in survey.subinterfaces:
        return f"it carries the subinterface {survey.subinterfaces[port]}; {hint}"
    if not addresses:
        return f"it has no address; {hint}"
    if len(addresses) > _MOST_ADDRESSES:
        return f"it has {len(addresses)} subnets; keep {_MOST_ADDRESSES} at most"
    for span, address in addresses.items():
        if span.first == span.last:
            return f"{address} leaves no address for the host; use a /31 or /127"
        is_edge = subnet(host_part(address)).first in span
        if span.version == 4 and span.last - span.first > 1 and is_edge:
            return f"{address} is its subnet's network or broadcast address; give it another"
    return ""
