"""Finds the host ports that a switch has not attached as declared, so that none is granted."""

from collections import defaultdict
from collections.abc import Iterator

from railwright.api.switch import Port
from railwright.common.text import listed
from railwright.configdb.config import Config, entries, lookup, natural
from railwright.configdb.interfaces import interface_key, parent_of, ports_under
from railwright.isolation.backends import BACKEND
from railwright.isolation.vrf.interfaces import interface_users
from railwright.topology.addresses import subnet
from railwright.topology.cabling import PortId
from railwright.topology.identity import routed_subnets
from railwright.topology.topology import Topology


def mismatches(topology: Topology, switch: str, config: Config) -> Iterator[tuple[PortId, str]]:
    """Yields the ports, each with the reason. The ports of one interface fail together."""
    found = _Found(topology, switch, config)
    reasons = {port: why for port in topology.host_ports(switch) if (why := found.problem(port))}
    yield from reasons.items()
    for port in topology.whole_interfaces(reasons) - reasons.keys():
        cause = next(other for other in topology.ports_with(port) if other in reasons)
        yield port, f"{cause.name} of its interface is unusable: {reasons[cause]}"


def wrong_forms(topology: Topology, switch: str, config: Config) -> dict[str, str]:
    """Returns the ports that are not attached as declared, and why. A trunk may have more."""
    found = _Found(topology, switch, config)
    hosts = [topology.ports[port] for port in topology.host_ports(switch)]
    others = (port for port in topology.switches[switch].spec.ports if not port.peer.node)
    reasons = {port.name: found.of_form(port) for port in hosts}
    reasons |= {port.name: found.what_is_absent(port) for port in others}
    return {name: why for name, why in reasons.items() if why}


class _Found:
    def __init__(self, topology: Topology, switch: str, config: Config) -> None:
        self._topology, self._config = topology, config
        self._routed, self._under = routed_subnets(config), ports_under(config)
        self._bound = BACKEND.isolated_ports(config)
        self._users = interface_users(config) if topology.vrfs else {}
        self._over: dict[str, set[str]] = defaultdict(set)
        for interface, ports in self._under.items():
            for port in ports:
                self._over[port].add(interface)
        maps = entries(config, "VXLAN_TUNNEL_MAP", "NVGRE_TUNNEL_MAP")
        self._tunnelled = {str(e.get("vlan") or f"Vlan{e.get('vlan_id')}"): key for key, e in maps}
        self._declared = topology.ports_on[switch].by_name

    def problem(self, port: PortId) -> str:
        spec = self._topology.ports[port]
        if why := self.of_form(spec):
            return why
        # A permit names a subnet, so one that is really on another port would join two owners.
        if absent := [a for a in spec.addresses if subnet(a) not in self._routed[spec.routed_by]]:
            place = "it" if spec.routed_by == port.name else spec.routed_by
            return f"the switch does not route {absent[0]} on {place}"
        if self._topology.is_link_end(port) and port.name not in self._bound:
            return "another Switch names it as a link"
        if user := self._users.get(spec.routed_by):
            return f"{user} uses it, and would keep it from changing VRF"
        return ""

    def of_form(self, spec: Port) -> str:
        """No rule stops ARP or what is not IP, so a host reaches all that its link is part of."""
        if spec.routed_by == spec.name and spec.name not in self._over:
            return ""
        declared, found = {spec.link, spec.routed_by} - {spec.name}, self._over[spec.name]
        if others := sorted(found - declared, key=natural):
            relation = "has" if parent_of(others[0]) else "is in"
            return f"it {relation} {others[0]}, which its Switch does not declare"
        if why := self.what_is_absent(spec):
            return why
        for link in sorted({spec.name, spec.link} - {spec.routed_by}):
            if lookup(self._config, interface_key(link)) is not None:
                return f"the switch routes {link} itself, as well as {spec.routed_by}"
        for group in sorted(declared):
            if strangers := [n for n in self._under[group] if not self._declares(n, group)]:
                return f"{group} also has {listed(strangers)}, which the Switch does not put there"
        if tunnel := self._tunnelled.get(spec.routed_by):
            return f"{tunnel} bridges {spec.routed_by} to other switches"
        return ""

    def what_is_absent(self, spec: Port) -> str:
        absent = {spec.link, spec.routed_by} - {spec.name} - self._over[spec.name]
        return f"the switch does not have it in {min(absent)}" if absent else ""

    def _declares(self, port: str, group: str) -> bool:
        spec = self._declared.get(port)
        return spec is not None and group in (spec.link, spec.routed_by)
