"""Checks that packets come in only by declared ports, and that addresses are where they say.

Permits name addresses, so the proof of isolation stands only on this.
"""

from collections.abc import Iterator
from ipaddress import ip_interface

from railwright.configdb.limits import is_up
from railwright.topology.addresses import AddressSet, Span, host_part, subnet
from railwright.topology.cabling import PortId
from railwright.verify.filtering import passes
from railwright.verify.findings import Finding
from railwright.verify.placement import Placement
from railwright.verify.subject import Subject, span_in
from railwright.verify.traffic import addresses

_ROUTERS = ("INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE", "VLAN_SUB_INTERFACE")
INNER = "Ethernet-"
"""Starts the name of a chassis's inband, recirculation and backplane ports."""
_UNROUTABLE = addresses("169.254.0.0/16", "fe80::/10")
_DECLARE = "shut it, or add it to the Switch: with an external peer, if it is trusted"
_PLAIN = "make it a routed port of its own"


def check_interfaces(subject: Subject) -> Iterator[Finding]:
    yield from _not_routed(subject)
    yield from _undeclared(subject)
    yield from _own_addresses(subject)
    yield from _others_addresses(subject)
    yield from subject.holdings.placement.check(subject.name)
    yield from _learned_neighbours(subject)
    yield from _services(subject)


def _not_routed(subject: Subject) -> Iterator[Finding]:
    """A bridge floods, and passes frames that are not IP. A port channel unbinds a member."""
    rows = subject.table("INTERFACE")
    for table in ("PORTCHANNEL_MEMBER", "VLAN_MEMBER", "VLAN_SUB_INTERFACE"):
        for key in subject.table(table):
            group, _, member = key.partition("|")
            is_member = table != "VLAN_SUB_INTERFACE"
            for port in sorted(subject.ports_behind(member if is_member else group)):
                if port in subject.hosts or (is_member and port in subject.ports and port in rows):
                    what = f"is a member of {group}" if is_member else f"carries {group}"
                    message = f"it {what}, where packets move in ways that its rules do not confine"
                    yield subject.finding("NotRouted", f"{table}|{group}", message, _PLAIN, port)
    vrfs = {
        name: str(rows[name].get("vrf_name") or "default")
        for name, port in subject.ports.items()
        if name in rows and (not port.peer.external or _serves(subject, name))
    }
    of_links = {vrf for name, vrf in vrfs.items() if name in subject.links}
    usual = of_links or {min(vrfs.values(), key=lambda vrf: vrf != "default", default="")}
    for name in (name for name, vrf in vrfs.items() if vrf not in usual):
        message = f"it is in the VRF {vrfs[name]}, apart from the switch's other ports"
        yield subject.finding("NotRouted", f"VRF|{vrfs[name]}", message, "take it out", name)


def _undeclared(subject: Subject) -> Iterator[Finding]:
    """A port that is neither routed nor bridged to one that matters forwards nothing."""
    interfaces = {key.partition("|")[0] for table in _ROUTERS for key in subject.table(table)}
    interfaces |= {n for n, ports in subject.members.items() if not ports.isdisjoint(subject.ports)}
    for interface in sorted(interfaces - subject.ports.keys()):
        for port in sorted(subject.ports_behind(interface) - subject.ports.keys()):
            if port.startswith(INNER) or not is_up(subject.config, port):
                continue
            # A port that was dropped from its Switch stays bound, and is as good as unowned.
            if port == interface and _is_confined(subject, port):
                continue
            spans = subject.routed.get(interface)
            what = f"routes {min(spans)}" if spans else "is routed"
            what = what if port == interface else f"is in {interface}"
            message = f"it {what}, is not in the Switch, and is not isolated"
            yield subject.finding("UnboundPort", interface, message, _DECLARE, port)


def _is_confined(subject: Subject, port: str) -> bool:
    is_protected = all(span in subject.topology.protected for span in subject.routed.get(port, ()))
    return is_protected and not passes(subject.tables, port) - subject.declared.open_to_all


def _own_addresses(subject: Subject) -> Iterator[Finding]:
    placement, owners = subject.holdings.placement, subject.holdings.owners
    for name, spec in subject.hosts.items():
        port, own = PortId(subject.name, name), {*map(subnet, spec.addresses)}
        problems = [*_lacked(subject, name)] if port in subject.topology.hosts else []
        for span in sorted(subject.routed.get(name, set()) - own):
            if not placement.is_prefix_address(span):
                problems.append(f"INTERFACE routes {span} here too, and nothing protects it")
            elif port in owners and _is_misplaced(placement, owners[port], port, span):
                problems.append(f"INTERFACE routes {span} here too, which is not its place")
        for message in problems:
            yield Finding("AddressMismatch", subject.name, (name,), message, "INTERFACE")


def _is_misplaced(placement: Placement, owner: str, port: PortId, span: Span) -> bool:
    """Within its owner's prefix. Placement names one that is in another's."""
    return span not in placement.reached_at(port) and span in placement.open_to(owner)


def _lacked(subject: Subject, name: str) -> Iterator[str]:
    rows = subject.table("INTERFACE")
    for address in subject.ports[name].addresses:
        if name not in rows or subnet(address) not in subject.routed[name]:
            yield f"INTERFACE does not route {subnet(address)} here, as the Switch says it does"
        elif f"{name}|{address}" not in rows:
            given = (key.partition("|")[2] for key in rows if key.startswith(f"{name}|"))
            if ip_interface(address) not in map(ip_interface, filter(span_in, given)):
                yield f"INTERFACE does not have the gateway {address}, as the Switch says it does"


def _lacked_by(subject: Subject, groups: list[str], name: str) -> Iterator[str]:
    """A port in a VLAN or a port channel has its addresses there."""
    for span in map(subnet, subject.ports[name].addresses):
        if not any(span in subject.routed.get(group, ()) for group in groups):
            yield f"it is in {groups[-1]}, which does not route {span}"


def _others_addresses(subject: Subject) -> Iterator[Finding]:
    declared = subject.declared
    for table in (*_ROUTERS, "LOOPBACK_INTERFACE", "MGMT_INTERFACE", "VOQ_INBAND_INTERFACE"):
        for key in subject.table(table):
            name, _, address = key.partition("|")
            is_declared = name in subject.links and address in subject.links[name].addresses
            if not address or is_declared or name in subject.hosts:
                continue
            if not (span := span_in(address)):
                continue
            if table == "MGMT_INTERFACE" and not declared.outranks_a_host(span):
                span = subnet(host_part(address))  # A wide one may hold the hosts, and loses.
            if any(declared.subnets.within(span)):
                message = f"it routes {span}, where a host of another port is"
                yield Finding("AddressMismatch", subject.name, (name,), message, f"{table}|{key}")
            elif span in subject.link_subnets and not _is_own_link(subject, name, span):
                message = f"it routes {span}, which is on a link of another port"
                yield Finding("AddressMismatch", subject.name, (name,), message, f"{table}|{key}")
            elif declared.outranks_a_service(span) and not _leads_outside(subject, name):
                message = f"it routes {span}, where a service of another port is"
                yield Finding("ServiceCut", subject.name, (name,), message, f"{table}|{key}")


def _learned_neighbours(subject: Subject) -> Iterator[Finding]:
    """Left from an old address, or planted by a solicitation. Placement judges a prefix's."""
    for name, text in subject.holdings.neighbours.get(subject.name, ()):
        span, own = span_in(text), AddressSet.of(subject.routed.get(name, ()))
        if not span or name not in subject.ports or span in own or span in _UNROUTABLE:
            continue
        if span in subject.declared.subnets:
            where = "which is another port's"
        elif name in subject.hosts and not subject.holdings.placement.is_prefix_address(span):
            where = "which is outside the port's subnets"
        else:
            continue
        message = f"a neighbour entry routes {span} here, {where}"
        remedy = f"clear it, as `sonic-clear {'arp' if span.version == 4 else 'ndp'} {text}` does"
        yield Finding("NeighbourLingers", subject.name, (name,), message, remedy=remedy)


def _is_own_link(subject: Subject, interface: str, span: Span) -> bool:
    ports = (subject.links.get(name) for name in subject.ports_behind(interface))
    return any(span.overlaps(subnet(a)) for port in ports if port for a in port.addresses)


def _leads_outside(subject: Subject, interface: str) -> bool:
    ports = (subject.ports.get(name) for name in subject.ports_behind(interface))
    return any(port and port.peer.external for port in ports)


def _serves(subject: Subject, name: str) -> bool:
    spans = map(subnet, subject.ports[name].addresses)
    return any(any(subject.declared.services.within(span)) for span in spans)


def _services(subject: Subject) -> Iterator[Finding]:
    for name, port in subject.ports.items():
        if port.peer.external and _serves(subject, name):
            groups = [group for group, ports in subject.members.items() if name in ports]
            problems = [*(_lacked_by(subject, groups, name) if groups else _lacked(subject, name))]
            for problem in problems + ["it is not up"] * (not is_up(subject.config, name)):
                message = f"it leads to a service, but {problem}"
                yield Finding("ServiceCut", subject.name, (name,), message)
