"""Pairs the ports of imported switches: by name and port, by subnet, and then by name or AS."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from railwright.api.base import as_name
from railwright.importers.switches.signs import is_called_a_host, is_typed_as_server, names_a_nic
from railwright.importers.switches.survey import Survey
from railwright.topology.addresses import Span
from railwright.topology.cabling import PortId

_POINT_TO_POINT = 4
"""The number of addresses in a /30."""


class Links:
    def __init__(self, surveys: Mapping[str, Survey]) -> None:
        self._surveys = surveys
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._by_asn: dict[int | None, set[str]] = defaultdict(set)
        for name, survey in surveys.items():
            self._by_asn[survey.asn].add(name)
            for known_as in {name, as_name(survey.hostname)} - {""}:
                self._by_name[known_as].add(name)
        self.far_ends: dict[PortId, PortId] = {}
        self.guesses: set[PortId] = set()
        """The ports that were paired in order, because several pairings were possible."""
        self.doubts: dict[PortId, str] = {}
        """Why a port that seems to be linked was not paired, with a hint."""
        self.linked: dict[str, set[str]] = {name: set() for name in surveys}
        """Each switch's neighbours, whether or not the ports could be paired."""
        bundles = [*self._sharing_a_subnet()]
        single = [(one[0], other[0]) for one, other in bundles if len(one) == len(other) == 1]
        for ends in (*single, *self._naming_each_other()):
            self._pair(*ends)
        for one, other in bundles:
            self._pair_in_order(one, other)
        # A session may name a switch that was not imported, so its name is ignored only last.
        self._pair_by_switch(past_names=False)
        self._pair_by_switch(past_names=True)
        self._doubt_the_rest()

    def named_switch(self, port: PortId) -> str:
        """Returns the imported switch that a port names as its neighbour, if it is unique."""
        return self._switch_called(self._surveys[port.switch].neighbour(port.name).name)

    def has_a_switchs_asn(self, port: PortId) -> bool:
        session = self._surveys[port.switch].session(port.name)
        return bool(session and session.asn and self._by_asn.get(session.asn))

    def _switch_called(self, text: str) -> str:
        """Looks up a switch by name, with or without a domain."""
        name = as_name(text) if text else ""
        named = self._by_name.get(name) or self._by_name.get(name.partition(".")[0], set())
        return min(named) if len(named) == 1 else ""

    def _addresses(self, port: PortId) -> dict[Span, str]:
        """Returns the addresses that are this link's alone, on any of its interfaces."""
        survey = self._surveys[port.switch]
        own = filter(survey.interfaces.is_one_link, survey.interfaces.over(port.name))
        return {span: a for name in own for span, a in survey.addresses.get(name, {}).items()}

    def _is_free(self, port: PortId) -> bool:
        return port not in self.far_ends and port not in self.doubts

    def _all_ports(self) -> Iterator[PortId]:
        """Yields every port except those that are known to face hosts."""
        for name, survey in self._surveys.items():
            for port in survey.ports:
                if port not in survey.isolated and not is_typed_as_server(survey, port):
                    yield PortId(name, port)

    def _sharing_a_subnet(self) -> Iterator[tuple[list[PortId], list[PortId]]]:
        """Yields ports that share a subnet. A wide one may be a host subnet on two leaves."""
        users: dict[Span, list[tuple[str, list[PortId]]]] = defaultdict(list)
        allowed = {*self._all_ports()}
        for name, survey in self._surveys.items():
            for interface, addresses in survey.addresses.items():
                ports = [PortId(name, port) for port in survey.interfaces.ports_under(interface)]
                is_one_link = survey.interfaces.is_one_link(interface)
                for span in addresses if is_one_link and allowed.issuperset(ports) else ():
                    users[span].append((interface, ports))
        for span, ends in users.items():
            if len(ends) != 2:
                continue
            (_, one), (_, other) = ends
            hosts = [self._seems_a_hosts(ports[0]) for ports in (one, other)]
            if span.size <= _POINT_TO_POINT:
                is_link = not all(hosts)
            else:
                is_link = not any(hosts) and all(self._may_be_a_link(*end) for end in ends)
            if is_link:
                yield one, other

    def _seems_a_hosts(self, port: PortId) -> bool:
        survey = self._surveys[port.switch]
        is_host = is_called_a_host(survey, port.name) or names_a_nic(survey, port.name)
        return is_host and not self._described_switch(port)

    def _may_be_a_link(self, interface: str, ports: list[PortId]) -> bool:
        port = ports[0]
        is_routed = interface == port.name
        return is_routed or bool(self._described_switch(port)) or self.has_a_switchs_asn(port)

    def _naming_each_other(self) -> Iterator[tuple[PortId, PortId]]:
        """Yields ports that name each other. One end is enough, unless only LLDP names it."""
        for port in self._all_ports():
            if not (switch := self.named_switch(port)):
                continue
            here, there = self._surveys[port.switch], self._surveys[switch]
            neighbour = here.neighbour(port.name)
            for name in there.ports_called(neighbour.port):
                far, back = PortId(switch, name), there.neighbour(name)
                is_same_port = not back.port or port.name in here.ports_called(back.port)
                agrees = self.named_switch(far) == port.switch and is_same_port
                is_enough = not (back.name or neighbour.is_lldp_only or self._seems_a_hosts(far))
                if (agrees or is_enough) and name not in there.isolated:
                    yield port, far

    def _described_switch(self, port: PortId) -> str:
        """Returns the imported switch that a port's configuration names, as in `to spine-1`."""
        survey = self._surveys[port.switch]
        name = survey.configured_neighbour(port.name).name
        if not name and is_called_a_host(survey, port.name):
            return ""
        words = re.findall(r"[-\w.]+", name or survey.description(port.name))
        named = {*map(self._switch_called, words)} - {"", port.switch}
        return min(named) if len(named) == 1 else ""

    def _candidates(self, port: PortId, *, past_names: bool) -> frozenset[str]:
        """Returns the switches that a port may face. An unnumbered session may give only an AS."""
        survey = self._surveys[port.switch]
        if switch := self._described_switch(port):
            return frozenset([switch])
        session = survey.session(port.name)
        if not (session and session.asn) or self._addresses(port) or self._seems_a_hosts(port):
            return frozenset()
        if survey.configured_neighbour(port.name).name and not past_names:
            return frozenset()
        return frozenset(self._by_asn.get(session.asn, set()) - {port.switch})

    def _pair_by_switch(self, *, past_names: bool) -> None:
        """Pairs ports in order where equally many lead to some switches as lead back."""
        leading: dict[tuple[str, frozenset[str]], list[PortId]] = defaultdict(list)
        for port in filter(self._is_free, self._all_ports()):
            if candidates := self._candidates(port, past_names=past_names):
                leading[port.switch, candidates].append(port)
        for (switch, candidates), ports in sorted(leading.items(), key=lambda g: len(g[0][1])):
            here = frozenset([switch])
            back = [p for other in sorted(candidates) for p in leading.get((other, here), ())]
            self._pair_in_order(ports, back)

    def _doubt_the_rest(self) -> None:
        hint = "give this port the description SWITCH:PORT in its file, and import again"
        for port in filter(self._is_free, self._all_ports()):
            if len(candidates := self._candidates(port, past_names=False)) == 1:
                self._join(port.switch, far := min(candidates))
                self.doubts[port] = f"it seems linked to {far}, but not to which port; {hint}"

    def _pair_in_order(self, ours: list[PortId], theirs: list[PortId]) -> None:
        ours, theirs = [*filter(self._is_free, ours)], [*filter(self._is_free, theirs)]
        if len(ours) == len(theirs):
            for one, other in zip(ours, theirs, strict=True):
                self._pair(one, other)
            self.guesses.update([*ours, *theirs] if len(ours) > 1 else ())

    def _join(self, one: str, other: str) -> None:
        self.linked[one].add(other)
        self.linked[other].add(one)

    def _pair(self, one: PortId, other: PortId) -> None:
        if one.switch == other.switch or one in self.far_ends or other in self.far_ends:
            return
        ours, theirs = self._addresses(one), self._addresses(other)
        speeds = {self._surveys[end.switch].speed(end.name) for end in (one, other)}
        if {*ours.values()} & {*theirs.values()}:
            return  # The same address at both ends is a collision, which is reported separately.
        self._join(one.switch, other.switch)
        if ours and theirs and not ours.keys() & theirs.keys():
            why = "is in another subnet"
        elif len(speeds) > 1 or None in speeds:
            why = "has another speed"
        else:
            self.far_ends |= {one: other, other: one}
            return
        for end, far in ((one, other), (other, one)):
            self.doubts[end] = f"it seems linked to {far}, which {why}; correct one of them"
