"""Decides what each port leads to, and which addresses can be written down without a clash."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from railwright.design.links import Links
from railwright.design.survey import Neighbour, Survey
from railwright.fabric.addresses import AddressSet, Span, host_part, subnet
from railwright.fabric.topology import PortId

LOOPBACK = "Loopback0"
Role = Literal["Leaf", "Spine", "SuperSpine"]
ROLES: dict[str, Role] = {
    "ToRRouter": "Leaf",
    "BackEndToRRouter": "Leaf",
    "BackEndLeafRouter": "Spine",
    "SpineRouter": "SuperSpine",
}
"""By DEVICE_METADATA's type. `LeafRouter` tells nothing, being what a stock image says."""

_HOST_TYPES = ("Server", "SmartCable", "Host")
_SWITCH_PORT = re.compile(r"(Ethernet|Eth|etp|swp)[0-9]")
_NOT_A_HOST = re.compile("spine|uplink|router|firewall|storage", re.IGNORECASE)
_A_SWITCH = re.compile("spine|uplink|router", re.IGNORECASE)
_MOST_ADDRESSES = 4


@dataclass
class Wire:
    """One port in use, or a switch's loopback."""

    kind: Literal["host", "link", "external", "loopback"]
    addresses: dict[Span, str]
    is_guess: bool = False
    refusal: str = ""
    """Why it is left out."""
    notes: list[str] = field(default_factory=list)


class Wiring:
    def __init__(self, surveys: Mapping[str, Survey]) -> None:
        self.surveys = surveys
        self.links = Links(surveys)
        self.wires: dict[PortId, Wire] = {}
        self._linked: dict[str, set[str]] = {name: set() for name in surveys}
        for port, far in self.links.far_ends.items():
            self._linked[port.switch].add(far.switch)
        for survey in surveys.values():
            self.wires |= self._wires_of(survey)
        self._with_hosts = {port.switch for port, w in self.wires.items() if w.kind == "host"}
        self._drop_clashing_addresses()
        self._refuse_clashing_hosts()

    def role(self, switch: str) -> Role:
        near = self._linked[switch]
        if self._is_leaf(switch):
            return "Leaf"
        if any(map(self._is_leaf, near)):
            return "Spine"
        if any(self._is_leaf(far) for other in near for far in self._linked[other]):
            return "SuperSpine"
        return self.declared_role(switch) or "Spine"

    def declared_role(self, switch: str) -> Role | None:
        """Upper switches of one tier are not linked, so there the type is a template's."""
        role, *near = (
            ROLES.get(str(self.surveys[name].metadata.get("type")))
            for name in (switch, *self._linked[switch])
        )
        return None if role != "Leaf" and set(near) == {role} else role

    def faces_switch(self, port: PortId) -> bool:
        """Whether its neighbour seems to be one, imported or not."""
        neighbour = self.surveys[port.switch].neighbour(port.name)
        return bool(
            port in self.links.doubts
            or self.links.named_switch(port)
            or neighbour.type.endswith("Router")
            or _SWITCH_PORT.match(neighbour.port)
            or _A_SWITCH.search(neighbour.name)
        )

    def _is_leaf(self, switch: str) -> bool:
        return switch in self._with_hosts or self.declared_role(switch) == "Leaf"

    def subnets(self, kind: str) -> AddressSet:
        wires = (wire for wire in self.wires.values() if wire.kind == kind and not wire.refusal)
        return AddressSet.of(span for wire in wires for span in wire.addresses)

    def subnets_of_others(self) -> Iterator[tuple[Span, PortId]]:
        """Those of every interface that is not a host's, whether or not it is written down."""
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
            if wire := self._wire(survey, port):
                if survey.speed(name) is None:
                    wire.refusal = "its speed is not a whole number of Gb/s; correct its PORT entry"
                yield port, wire

    def _wire(self, survey: Survey, port: PortId) -> Wire | None:
        name = port.name
        own = survey.addresses.get(name, {})
        if far := self.links.far_ends.get(port):
            theirs = self.surveys[far.switch].addresses.get(far.name, {})
            shared = [span for span in sorted(own) if span in theirs][:_MOST_ADDRESSES]
            notes = [
                f"{a} is left out: {far} does not match it"
                for s, a in own.items()
                if s not in shared
            ]
            return Wire("link", {span: own[span] for span in shared}, notes=notes)
        is_joined = name in survey.groups or name in survey.subinterfaces or name in survey.isolated
        if not (own or is_joined or survey.neighbour(name).name or survey.faces_router(name)):
            return None
        is_host, is_guess = self._is_host(survey, port)
        if is_host:
            return Wire("host", dict(own), is_guess, _why_not_isolated(survey, name))
        notes = [self.links.doubts[port]] if port in self.links.doubts else []
        return Wire("external", dict(sorted(own.items())[:_MOST_ADDRESSES]), notes=notes)

    def _is_host(self, survey: Survey, port: PortId) -> tuple[bool, bool]:
        """The verdict, and whether it rests only on there being no sign of anything else."""
        name, neighbour = port.name, survey.neighbour(port.name)
        if name in survey.isolated:
            return True, False
        if neighbour.type:
            return neighbour.type in _HOST_TYPES, False
        if neighbour.is_hearsay:  # A host could otherwise talk its way out of isolation.
            neighbour = Neighbour()
        own, protected = AddressSet.of(survey.addresses.get(name, {})), survey.in_force.protected
        is_other = (
            survey.faces_router(name)
            or port in self.links.doubts
            or (neighbour.name and self.links.named_switch(port))
            or _SWITCH_PORT.match(neighbour.port)
            or _NOT_A_HOST.search(f"{neighbour.name} {survey.ports[name].get('description', '')}")
            or (own and protected and not own & protected)
            or self._is_above_leaves(survey.name)
        )
        return not is_other, not neighbour.name

    def _is_above_leaves(self, switch: str) -> bool:
        if role := self.declared_role(switch):
            return role != "Leaf"
        return any(self.declared_role(other) == "Leaf" for other in self._linked[switch])

    def _drop_clashing_addresses(self) -> None:
        """Under an External underlay only a host's addresses matter, so the rest can give way."""
        far_ends = self.links.far_ends
        uses = [
            (span, port)
            for port, wire in self.wires.items()
            if wire.kind != "host" and port <= far_ends.get(port, port)
            for span in wire.addresses
        ]
        for span, port, cause in _clashes(uses):
            for end in {port, far_ends.get(port, port)}:
                wire = self.wires[end]
                wire.notes.append(f"{wire.addresses.pop(span)} is left out: it {cause}")

    def _refuse_clashing_hosts(self) -> None:
        """A permit for a subnet that is also elsewhere would open both places."""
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
    """Of two subnets that overlap, the wider or else the later."""
    kept: tuple[Span, PortId] | None = None
    for span, port in sorted(uses, key=lambda use: (use[0].last, -use[0].first)):
        if kept and kept[0].overlaps(span):
            yield span, port, f"overlaps {kept[0]} on {kept[1]}"
        else:
            kept = span, port


def _why_not_isolated(survey: Survey, port: str) -> str:
    addresses, remedy = survey.addresses.get(port, {}), "make it a routed port with its own subnet"
    if port in survey.groups:
        return f"it is a member of {survey.groups[port]}; {remedy}"
    if port in survey.subinterfaces:
        return f"it carries the subinterface {survey.subinterfaces[port]}; {remedy}"
    if not addresses:
        return f"it has no address; {remedy}"
    if len(addresses) > _MOST_ADDRESSES:
        return f"it has {len(addresses)} subnets; keep {_MOST_ADDRESSES} at most"
    for span, address in addresses.items():
        if span.first == span.last:
            return f"{address} leaves no address for the host; use a /31 or /127"
        is_edge = subnet(host_part(address)).first in span
        if span.version == 4 and span.last - span.first > 1 and is_edge:
            return f"{address} is its subnet's network or broadcast address; give it another"
    return ""
