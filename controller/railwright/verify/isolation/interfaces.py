"""Checks that packets enter only by declared ports, and that addresses are where declared.

Permit rules match on addresses, so the proof of isolation depends on both.
"""

from collections.abc import Iterator
from ipaddress import ip_interface

from railwright.configdb.limits import is_up
from railwright.topology.addresses import AddressSet, Span, host_part, subnet
from railwright.topology.cabling import PortId
from railwright.verify.findings import Finding
from railwright.verify.isolation.placement import Placement
from railwright.verify.isolation.switch import CheckedSwitch, span_in
from railwright.verify.model.filtering import passes
from railwright.verify.model.interfaces import ROUTERS, table_of
from railwright.verify.model.traffic import addresses

INTERNAL_PORT = "Ethernet-"
"""The name prefix of a chassis's inband, recirculation and backplane ports."""
_UNROUTABLE = addresses("169.254.0.0/16", "fe80::/10")
_DECLARE = "shut it, or add it to the Switch: with an external peer, if it is trusted"


def check_interfaces(switch: CheckedSwitch) -> Iterator[Finding]:
    yield from _undeclared(switch)
    yield from _own_addresses(switch)
    yield from _others_addresses(switch)
    yield from switch.allocations.placement.check(switch.name, switch.places)
    yield from _learned_neighbours(switch)
    yield from _services(switch)


def _undeclared(switch: CheckedSwitch) -> Iterator[Finding]:
    """Reports undeclared ports that forward: routed ones, and those bridged to declared ones."""
    interfaces = {key.partition("|")[0] for table in ROUTERS for key in switch.table(table)}
    interfaces |= {n for n, ports in switch.members.items() if not ports.isdisjoint(switch.ports)}
    for interface in sorted(interfaces - switch.ports.keys()):
        for port in sorted(switch.ports_behind(interface) - switch.ports.keys()):
            if port.startswith(INTERNAL_PORT) or not is_up(switch.config, port):
                continue
            # A port that was removed from its Switch stays bound, and so acts as an unowned one.
            is_alone = switch.ports_behind(interface).isdisjoint(switch.ports)
            if is_alone and _is_confined(switch, port, interface):
                continue
            spans = switch.routed.get(interface)
            what = f"routes {min(spans)}" if spans else "is routed"
            what = what if port == interface else f"is in {interface}"
            message = f"it {what}, is not in the Switch, and is not isolated"
            yield switch.finding("UnboundPort", interface, message, _DECLARE, port)


def _is_confined(switch: CheckedSwitch, port: str, interface: str) -> bool:
    if switch.interfaces.vrf_of(interface) not in switch.underlay:
        return False
    is_protected = all(s in switch.topology.protected for s in switch.routed.get(interface, ()))
    return is_protected and not passes(switch.tables, port) - switch.declared.open_to_all


def _own_addresses(switch: CheckedSwitch) -> Iterator[Finding]:
    placement, owners = switch.allocations.placement, switch.allocations.owners
    for name, spec in switch.hosts.items():
        port, own = PortId(switch.name, name), {*map(subnet, spec.addresses)}
        problems = [*_missing_addresses(switch, name)] if port in switch.topology.hosts else []
        table = table_of(interface := spec.routed_by)
        for span in sorted(switch.routed.get(interface, set()) - own):
            if not placement.is_prefix_address(span):
                problems.append(f"{table} routes {span} here too, and nothing protects it")
            elif port in owners and _is_misplaced(placement, owners[port], port, span):
                problems.append(f"{table} routes {span} here too, which is not its place")
        for message in problems:
            yield Finding("AddressMismatch", switch.name, (name,), message, table)


def _is_misplaced(placement: Placement, owner: str, port: PortId, span: Span) -> bool:
    """Whether the subnet is misplaced within its owner's prefix. `Placement` checks others'."""
    return span not in placement.reached_at(port) and span in placement.open_to(owner)


def _missing_addresses(switch: CheckedSwitch, name: str) -> Iterator[str]:
    port = switch.ports[name]
    name = port.routed_by
    rows = switch.table(table := table_of(name))
    for address in port.addresses:
        if name not in rows or subnet(address) not in switch.routed[name]:
            yield f"{table} does not route {subnet(address)} here, as the Switch says it does"
        elif f"{name}|{address}" not in rows:
            given = (key.partition("|")[2] for key in rows if key.startswith(f"{name}|"))
            if ip_interface(address) not in map(ip_interface, filter(span_in, given)):
                yield f"{table} does not have the gateway {address}, as the Switch says it does"


def _missing_from_groups(switch: CheckedSwitch, groups: list[str], name: str) -> Iterator[str]:
    """Checks a port in a VLAN or port channel, which holds the port's addresses."""
    for span in map(subnet, switch.ports[name].addresses):
        if not any(span in switch.routed.get(group, ()) for group in groups):
            yield f"it is in {groups[-1]}, which does not route {span}"


def _others_addresses(switch: CheckedSwitch) -> Iterator[Finding]:
    declared, hosts, links = switch.declared, switch.host_interfaces, switch.links
    for table in (*ROUTERS, "LOOPBACK_INTERFACE", "MGMT_INTERFACE", "VOQ_INBAND_INTERFACE"):
        for key in switch.table(table):
            name, _, address = key.partition("|")
            if not address or name in hosts or (name in links and address in links[name].addresses):
                continue
            if not (span := span_in(address)):
                continue
            if table == "MGMT_INTERFACE" and not declared.outranks_a_host(span):
                # A wide management subnet may cover hosts, whose more specific routes win.
                span = subnet(host_part(address))
            if declared.subnets.overlaps(span):
                kind, where = "AddressMismatch", "where a host of another port is"
            elif span in switch.link_subnets and not _is_own_link(switch, name, span):
                kind, where = "AddressMismatch", "which is on a link of another port"
            elif declared.outranks_a_service(span) and not _leads_outside(switch, name):
                kind, where = "ServiceCut", "where a service of another port is"
            else:
                continue
            yield switch.finding(kind, f"{table}|{key}", f"it routes {span}, {where}", "", name)


def _learned_neighbours(switch: CheckedSwitch) -> Iterator[Finding]:
    """Reports stale or forged ARP/ND entries. `Placement` checks those in tenant prefixes."""
    for name, text in switch.neighbours or ():
        span, own = span_in(text), AddressSet.of(switch.routed.get(name, ()))
        if not span or span in own or span in _UNROUTABLE:
            continue
        if not (ports := sorted(switch.ports_behind(name) & switch.ports.keys())):
            continue
        if ports[0] in switch.host_vrfs:  # It diverts only what its own tenant sends.
            owner, found = switch.allocations.owners.get, switch.topology.hosts_in(span)
            if owner(PortId(switch.name, ports[0])) not in map(owner, found):
                continue
        if span in switch.declared.subnets:
            where = "which is another port's"
        elif ports[0] in switch.hosts and not switch.allocations.placement.is_prefix_address(span):
            where = "which is outside the port's subnets"
        else:
            continue
        message = f"a neighbour entry routes {span} here, {where}"
        remedy = f"clear it, as `sonic-clear {'arp' if span.version == 4 else 'ndp'} {text}` does"
        yield Finding("NeighbourLingers", switch.name, (*ports,), message, remedy=remedy)


def _is_own_link(switch: CheckedSwitch, interface: str, span: Span) -> bool:
    ports = (switch.links.get(name) for name in switch.ports_behind(interface))
    if switch.interfaces.vrf_of(interface) not in switch.underlay:  # Its addresses are its own.
        return any(ports)
    return any(span.overlaps(subnet(a)) for port in ports if port for a in port.addresses)


def _leads_outside(switch: CheckedSwitch, interface: str) -> bool:
    ports = (switch.ports.get(name) for name in switch.ports_behind(interface))
    return any(port and port.peer.external for port in ports)


def _serves(switch: CheckedSwitch, name: str) -> bool:
    spans = map(subnet, switch.ports[name].addresses)
    return any(switch.declared.services.overlaps(span) for span in spans)


def _services(switch: CheckedSwitch) -> Iterator[Finding]:
    for name, port in switch.ports.items():
        if port.peer.external and _serves(switch, name):
            groups = [group for group, ports in switch.members.items() if name in ports]
            if groups and port.routed_by == name:
                problems = [*_missing_from_groups(switch, groups, name)]
            else:
                problems = [*_missing_addresses(switch, name)]
            for problem in problems + ["it is not up"] * (not is_up(switch.config, name)):
                message = f"it leads to a service, but {problem}"
                yield Finding("ServiceCut", switch.name, (name,), message)
            vrf = switch.interfaces.vrf_of(port.routed_by)
            is_leaked = not switch.is_managed and switch.allocations.placement.vrfs.holders
            if port.routed_by in switch.routed and vrf not in switch.underlay and not is_leaked:
                message = f"it is in the VRF {vrf}, apart from the switch's other ports"
                yield switch.finding("NotRouted", f"VRF|{vrf}", message, "take it out", name)
