"""Proves that a host port can send only what its owner may, and everything that it needs to.

A port reaches only the ports in its group: its plane and, where they apply, its rail and its
domain. A port in a tenant's VRF may send to any protected address, and the checks of VRFs show
where that leads. The proof covers every packet, not samples, and does not trust source addresses.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from railwright.common.text import listed
from railwright.configdb.limits import is_up
from railwright.topology.addresses import AddressSet, host_part
from railwright.topology.cabling import PortId
from railwright.verify.findings import Caveat, Finding
from railwright.verify.isolation.leaks import Leaks
from railwright.verify.isolation.owners import Allocation
from railwright.verify.isolation.switch import CheckedSwitch
from railwright.verify.model import traffic
from railwright.verify.model.acl import AclTable
from railwright.verify.model.filtering import drops_of, may_drop, passes
from railwright.verify.model.packets import ARP, IP, IPV4, IPV6, NONE, Packets, sent_from, sent_to

_FORGERY = (
    "some permits do not check the source, so a host that forges one can have a switch send "
    "another owner an ICMP error or a reply"
)


def check_isolation(switch: CheckedSwitch) -> Iterator[Finding | Caveat]:
    yield from _HostPorts(switch).check()
    yield from _cuts_in_transit(switch)


class _HostPorts:
    def __init__(self, switch: CheckedSwitch) -> None:
        self._switch, self._owners = switch, switch.allocations.owners
        self._leaks = Leaks(switch)

    def check(self) -> Iterator[Finding | Caveat]:
        switch = self._switch
        alike: dict[Hashable, list[PortId]] = defaultdict(list)
        for name, spec in switch.hosts.items():
            port = PortId(switch.name, name)
            host, owner = switch.topology.hosts.get(port), self._owners.get(port)
            met = tuple((table, table.in_ports_of(name)) for table in self._bound(port))
            ipv6 = tuple(address for address in spec.addresses if ":" in address)
            vrf = switch.host_vrfs.get(name)
            alike[owner, vrf, host and host.group, met, spec.bgp and name, ipv6].append(port)
            if owner and (why := switch.interfaces.why_down(name, spec.routed_by)):
                message = f"it {why}" if is_up(switch.config, name) else "the port is not up"
                yield Finding("MembersCut", switch.name, (name,), message, "PORT")
        for ports in alike.values():
            yield from self._excess_traffic(ports)
            yield from self._allowed_but_dropped(ports)
            # Check the ports together first: if nothing is dropped, no single port needs it.
            if ports[0] in self._owners and any(self._blocked_traffic(ports)):
                yield from (found for port in ports for found in self._blocked_traffic([port]))

    def _bound(self, port: PortId) -> list[AclTable]:
        return [table for table in self._switch.tables if port.name in table.ports]

    def _excess_traffic(self, ports: list[PortId]) -> Iterator[Finding | Caveat]:
        switch, port = self._switch, ports[0]
        passed = passes(switch.tables, port.name)
        permitted, own_sources = switch.declared.open_to_all, NONE
        spec = switch.hosts[port.name]
        own = traffic.addresses(*spec.addresses)
        vrf = switch.vrf_at(port)
        if owner := self._owners.get(port):
            allocation = switch.allocations.of(owner, vrf)
            permitted = allocation.permitted(switch.topology.hosts[port].group)
            own_sources, own = allocation.own_sources, own | allocation.prefixes
            if vrf:  # A forged solicitation can divert only the tenant's own traffic.
                own = switch.topology.protected
        if spec.bgp:
            gateways = traffic.addresses(*map(host_part, spec.addresses))
            permitted |= sent_to(gateways, traffic.BGP)
        ipv6 = own & IPV6
        passed -= sent_to(ipv6 | traffic.ON_LINK, sent_from(ipv6) & traffic.ANY_ICMPV6)
        forged = (passed & traffic.SOLICITATIONS) - sent_from(own | traffic.UNROUTED)
        if leaked := passed - permitted:
            yield from self._leaks.explain(ports, leaked)
        elif forged:
            yield self._leaks.solicitation(ports, forged)
        elif not vrf and (passed & sent_to(switch.topology.protected)) - own_sources:
            yield switch.caveat(_FORGERY)

    def _blocked_traffic(self, ports: list[PortId]) -> Iterator[Finding]:
        """Yields needed traffic that is dropped. The ports share rules, so only one is named."""
        port, topology = ports[0], self._switch.topology
        allocation = self._switch.allocations.of(self._owners[port], self._switch.vrf_at(port))
        group = topology.hosts[port].group
        placement, subnets = self._switch.allocations.placement, topology.addresses_of(ports)
        own = placement.all_reached_at(self._owners[port], ports, subnets)[group]
        for table in self._bound(port):
            if table.is_ingress and allocation.vrf:
                wanted = self._needed_in_vrf(table, ports, own, allocation) | _first_hop(own)
            elif table.is_ingress:
                wanted = allocation.needed(group) & sent_from(own) | _first_hop(own)
            else:  # On some ASICs an egress table also applies to the switch's own packets.
                senders = sent_from(allocation.peers[group] | allocation.services)
                wanted = sent_to(own, senders) & traffic.JOB | _first_hop(own)
            for rule, lost in drops_of(table, port.name, wanted):
                kind, what = self._loss(port, table, lost, allocation)
                message = f"{rule.name} applies, so {what}"
                yield Finding(kind, port.switch, (port.name,), message, rule.name)

    def _needed_in_vrf(
        self, table: AclTable, ports: list[PortId], own: AddressSet, allocation: Allocation
    ) -> Packets:
        """Looks at the owner's other ports only where a rule drops, so that they cost nothing."""
        topology, placement = self._switch.topology, self._switch.allocations.placement
        to_hosts = sent_to(topology.protected, sent_from(own)) & traffic.JOB
        at_risk = to_hosts & may_drop(table, ports[0].name)
        served = AddressSet.of(span for port in ports for span in placement.served_at(port))
        to_services = sent_to(allocation.services, sent_from(served)) & traffic.JOB
        return to_services | (
            at_risk and at_risk & allocation.needed(topology.hosts[ports[0]].group)
        )

    def _loss(
        self, port: PortId, table: AclTable, lost: Packets, allocation: Allocation
    ) -> tuple[str, str]:
        label, of_jobs = self._leaks.label(port), (lost & traffic.JOB).destinations
        if not of_jobs:
            what = "ARP" if lost & sent_to(ARP) else "neighbour discovery"
            return "FirstHopCut", f"{label} loses {what}"
        if not table.is_ingress:
            return "MembersCut", f"{label} cannot be reached"
        if members := of_jobs - allocation.services:
            return "MembersCut", f"{label} cannot reach {self._leaks.victim(port, members)}"
        return "ServiceCut", f"{label} cannot reach its service at {of_jobs.prefixes()[0]}"

    def _allowed_but_dropped(self, ports: list[PortId]) -> Iterator[Finding]:
        """Reports `isolation.allow` traffic that a blanket rule drops. Narrow rules are exempt."""
        switch, names = self._switch, tuple(port.name for port in ports)
        for table in self._bound(ports[0]) if switch.declared.allowed else ():
            cut = []
            for kind in switch.topology.fabric.spec.isolation.allow or ():
                wanted = IP & traffic.allowed([kind]) & sent_to(switch.topology.protected)
                drops = drops_of(table, names[0], wanted) if table.is_ingress else ()
                cut += [kind] * any(rule.ignores_headers and rule.is_exact for rule, _ in drops)
            if cut:
                message = f"{table.name} drops {listed(cut)}, which isolation.allow lists"
                yield Finding("AllowedDropped", switch.name, names, message)


def _first_hop(own: AddressSet) -> Packets:
    """Returns the ARP and neighbour discovery that a link with these subnets needs."""
    wanted = sent_to(ARP) if own & IPV4 else NONE
    if ipv6 := own & IPV6:
        wanted |= traffic.DISCOVERY & sent_from(ipv6 | traffic.LINK_LOCAL)
        wanted |= traffic.ADVERTISEMENTS & sent_to(ipv6, sent_from(ipv6))
    return wanted


def _cuts_in_transit(switch: CheckedSwitch) -> Iterator[Finding]:
    """Reports rules that drop needed traffic on links between switches and on service ports."""
    declared = switch.declared
    for table in switch.tables:
        bound = {port for name in table.ports for port in switch.ports_behind(name)}
        for name in sorted(bound & switch.ports.keys() - switch.hosts.keys()):
            if name in switch.links:
                wanted, kind = declared.in_transit | _session(switch, name), "MembersCut"
            else:
                own = traffic.addresses(*switch.ports[name].addresses)
                served = own & declared.services
                ends = (declared.hosts, served) if table.is_ingress else (served, declared.hosts)
                wanted, kind = traffic.JOB & sent_to(ends[0], sent_from(ends[1])), "ServiceCut"
                wanted |= _first_hop(own) if served else NONE
            for rule, lost in drops_of(table, name, wanted):
                lost = lost & traffic.JOB or lost
                place = lost.destinations - ARP
                what = f"{traffic.kind_of(lost)} to {place.prefixes()[0]}" if place else "ARP"
                message = f"{rule.name} may drop {what} on a link"
                yield Finding(kind, switch.name, (name,), message, rule.name)


def _session(switch: CheckedSwitch, link: str) -> Packets:
    """Returns the packets that keep a link's BGP session up, in either direction."""
    port = switch.links[link]
    ends = traffic.LINK_LOCAL if port.unnumbered else traffic.addresses(*port.addresses)
    wanted = IP & sent_to(ends, sent_from(ends) & traffic.SESSION) | _first_hop(ends)
    return wanted | traffic.ROUTER_ADVERTISEMENTS if port.unnumbered else wanted
