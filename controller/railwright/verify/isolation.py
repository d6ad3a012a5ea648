"""Proves that a host port can send only what its owner may, and can send all that it must.

It reaches only the ports in its group: its plane and, where they apply, its rail and its domain.
The proof is over every packet, not samples, and it does not trust a source address.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from railwright.common.text import listed
from railwright.configdb.limits import is_up
from railwright.topology.addresses import AddressSet, host_part
from railwright.topology.cabling import PortId
from railwright.verify.acl import AclTable
from railwright.verify.filtering import drops_of, passes
from railwright.verify.findings import Caveat, Finding
from railwright.verify.leaks import Leaks
from railwright.verify.owners import Holding
from railwright.verify.packets import ALL, ARP, IP, IPV4, IPV6, NONE, Packets, sent_from, sent_to
from railwright.verify.subject import Subject
from railwright.verify.traffic import (
    ADVERTISEMENTS,
    ANY_ICMPV6,
    BGP,
    DISCOVERY,
    JOB,
    LINK_LOCAL,
    ON_LINK,
    SESSION,
    SOLICITATIONS,
    UNROUTED,
    addresses,
    allowed,
    kind_of,
)

_FORGERY = (
    "some permits do not check the source, so a host that forges one can have a switch send "
    "another owner an ICMP error or a reply"
)


def check_isolation(subject: Subject) -> Iterator[Finding | Caveat]:
    yield from _HostPorts(subject).check()
    yield from _cuts_in_transit(subject)


class _HostPorts:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._owners = subject, subject.holdings.owners
        self._leaks = Leaks(subject)

    def check(self) -> Iterator[Finding | Caveat]:
        subject = self._subject
        alike: dict[Hashable, list[PortId]] = defaultdict(list)
        for name, spec in subject.hosts.items():
            port = PortId(subject.name, name)
            host, owner = subject.topology.hosts.get(port), self._owners.get(port)
            met = tuple((table, table.audiences(name)) for table in self._bound(port))
            ipv6 = tuple(address for address in spec.addresses if ":" in address)
            alike[owner, host and host.group, met, spec.bgp and name, ipv6].append(port)
            if owner and not is_up(subject.config, name):
                yield Finding("MembersCut", subject.name, (name,), "the port is not up", "PORT")
        for ports in alike.values():
            yield from self._too_much(ports)
            yield from self._allowed_but_dropped(ports)
            # What holds from all their addresses together holds from each port's own.
            if ports[0] in self._owners and any(self._too_little(ports)):
                yield from (found for port in ports for found in self._too_little([port]))

    def _bound(self, port: PortId) -> list[AclTable]:
        return [table for table in self._subject.tables if port.name in table.ports]

    def _too_much(self, ports: list[PortId]) -> Iterator[Finding | Caveat]:
        subject, port = self._subject, ports[0]
        passed = passes(subject.tables, port.name)
        permitted, honest = subject.declared.open_to_all, NONE
        spec = subject.hosts[port.name]
        own = addresses(*spec.addresses)
        if owner := self._owners.get(port):
            holding = subject.holdings.of(owner)
            permitted = holding.permitted(subject.topology.hosts[port].group)
            honest, own = holding.honest, own | holding.prefixes
        if spec.bgp:
            permitted |= sent_to(addresses(*map(host_part, spec.addresses)), BGP)
        passed -= sent_to((own & IPV6) | ON_LINK, sent_from(own & IPV6) & ANY_ICMPV6)
        forged = (passed & SOLICITATIONS) - sent_from(own | UNROUTED)
        if leaked := passed - permitted:
            yield from self._leaks.explain(ports, leaked)
        elif forged:
            yield self._leaks.solicitation(ports, forged)
        elif (passed & sent_to(subject.topology.protected)) - honest:
            yield subject.caveat(_FORGERY)

    def _too_little(self, ports: list[PortId]) -> Iterator[Finding]:
        """Each finding names the first of these ports, which all meet the same rules."""
        port, holding = ports[0], self._subject.holdings.of(self._owners[ports[0]])
        group = self._subject.topology.hosts[port].group
        own = AddressSet.of(span for one in ports for span in holding.places[one])
        for table in self._bound(port):
            if table.is_ingress:
                wanted = holding.needed(group) & sent_from(own) | _first_hop(own)
            else:  # On some ASICs the switch's own packets meet an egress table too.
                wanted = sent_to(own, sent_from(holding.peers[group] | holding.services)) & JOB
                wanted |= _first_hop(own)
            for rule, lost in drops_of(table, port.name, wanted):
                kind, what = self._loss(port, table, lost, holding)
                message = f"{rule.name} applies, so {what}"
                yield Finding(kind, port.switch, (port.name,), message, rule.name)

    def _loss(
        self, port: PortId, table: AclTable, lost: Packets, holding: Holding
    ) -> tuple[str, str]:
        who, of_jobs = self._leaks.who(port), (lost & JOB).destinations
        if not of_jobs:
            what = "ARP" if lost & sent_to(ARP) else "neighbour discovery"
            return "FirstHopCut", f"{who} loses {what}"
        if not table.is_ingress:
            return "MembersCut", f"{who} cannot be reached"
        if members := of_jobs - holding.services:
            return "MembersCut", f"{who} cannot reach {self._leaks.victim(port, members)}"
        return "ServiceCut", f"{who} cannot reach its service at {of_jobs.prefixes()[0]}"

    def _allowed_but_dropped(self, ports: list[PortId]) -> Iterator[Finding]:
        """By a rule that drops all that is sent to hosts. A narrower one is the site's choice."""
        subject, names = self._subject, tuple(port.name for port in ports)
        for table in self._bound(ports[0]) if subject.declared.allowed else ():
            cut = []
            for traffic in subject.topology.fabric.spec.isolation.allow or ():
                wanted = IP & allowed([traffic]) & sent_to(subject.topology.protected)
                drops = drops_of(table, names[0], wanted) if table.is_ingress else ()
                cut += [traffic] * any(rule.headers is ALL and rule.is_exact for rule, _ in drops)
            if cut:
                message = f"{table.name} drops {listed(cut)}, which isolation.allow lists"
                yield Finding("AllowedDropped", subject.name, names, message)


def _first_hop(own: AddressSet) -> Packets:
    """How the two ends of a cable with these subnets find each other."""
    wanted = sent_to(ARP) if own & IPV4 else NONE
    if ipv6 := own & IPV6:
        wanted |= DISCOVERY & sent_from(ipv6 | LINK_LOCAL)
        wanted |= ADVERTISEMENTS & sent_to(ipv6, sent_from(ipv6))
    return wanted


def _cuts_in_transit(subject: Subject) -> Iterator[Finding]:
    """On links, and on the ports of services."""
    declared = subject.declared
    for table in subject.tables:
        bound = {port for name in table.ports for port in subject.ports_behind(name)}
        for name in sorted(bound & subject.ports.keys() - subject.hosts.keys()):
            if name in subject.links:
                wanted, kind = declared.in_transit | _session(subject, name), "MembersCut"
            else:
                own = addresses(*subject.ports[name].addresses)
                served = own & declared.services
                ends = (declared.hosts, served) if table.is_ingress else (served, declared.hosts)
                wanted, kind = JOB & sent_to(ends[0], sent_from(ends[1])), "ServiceCut"
                wanted |= _first_hop(own) if served else NONE
            for rule, lost in drops_of(table, name, wanted):
                lost = lost & JOB or lost
                place = lost.destinations - ARP
                what = f"{kind_of(lost)} to {place.prefixes()[0]}" if place else "ARP"
                message = f"{rule.name} may drop {what} on a link"
                yield Finding(kind, subject.name, (name,), message, rule.name)


def _session(subject: Subject, link: str) -> Packets:
    """What keeps routes on a link, in either direction."""
    ends = addresses(*subject.links[link].addresses)
    return IP & sent_to(ends, sent_from(ends) & SESSION) | _first_hop(ends)
