"""The input to the isolation checks: one switch's configuration, and what its fabric declares."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from railwright.api.switch import Port
from railwright.common.grouping import multimap
from railwright.configdb.config import Config, Table
from railwright.configdb.facts import Interfaces
from railwright.topology.addresses import AddressSet, Span, subnet
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology
from railwright.verify.findings import Caveat, Finding
from railwright.verify.isolation.owners import Allocations
from railwright.verify.isolation.places import NeighbourEntries, Places, read_places
from railwright.verify.model.acl import AclTable, acl_tables, rule_fields
from railwright.verify.model.declared import Declared, declared_by
from railwright.verify.model.interfaces import InterfaceMap, host_vrfs, underlay_vrfs
from railwright.verify.model.routes import StaticRoute, read_route


@dataclass(frozen=True)
class CheckedSwitch:
    topology: Topology
    allocations: Allocations
    name: str
    config: Config
    status: Mapping[str, str] | None = None
    """The status of its ACLs in STATE_DB, if the switch itself was read."""
    neighbours: NeighbourEntries | None = None
    state: Interfaces | None = None
    """Its interfaces in STATE_DB and the ASIC, if they were read."""

    @cached_property
    def declared(self) -> Declared:
        return declared_by(self.topology)

    @cached_property
    def ports(self) -> dict[str, Port]:
        return {port.name: port for port in self.topology.switches[self.name].spec.ports}

    @cached_property
    def hosts(self) -> dict[str, Port]:
        return {name: port for name, port in self.ports.items() if port.peer.node}

    @cached_property
    def links(self) -> dict[str, Port]:
        return {name: port for name, port in self.ports.items() if port.peer.switch}

    @cached_property
    def link_subnets(self) -> AddressSet:
        return AddressSet.of([subnet(a) for port in self.links.values() for a in port.addresses])

    @cached_property
    def all_link_subnets(self) -> AddressSet:
        """Includes those of the interfaces that carry VRFs over the links."""
        names = (name for name, vrf in self.interfaces.vrfs.items() if vrf not in self.underlay)
        on_links = (name for name in names if not self.ports_behind(name).isdisjoint(self.links))
        more = {span for name in on_links for span in self.routed[name]}
        return AddressSet.of((*self.link_subnets.spans, *more)) if more else self.link_subnets

    @cached_property
    def rules(self) -> dict[str, dict[str, str]]:
        return rule_fields(self.config)

    @cached_property
    def tables(self) -> list[AclTable]:
        return acl_tables(self.config, self.status, self.rules)

    @cached_property
    def interfaces(self) -> InterfaceMap:
        return InterfaceMap(self.config)

    @cached_property
    def routed(self) -> Mapping[str, set[Span]]:
        return self.interfaces.subnets

    @property
    def members(self) -> dict[str, set[str]]:
        return self.interfaces.members

    def ports_behind(self, interface: str) -> set[str]:
        return self.interfaces.ports_behind(interface)

    def subnets_of(self, port: str) -> Collection[Span]:
        """Returns the subnets of the interface that the Switch declares for a port."""
        return self.routed.get(self.ports[port].routed_by, ())

    @cached_property
    def host_interfaces(self) -> dict[str, list[str]]:
        """The host ports of each interface that the Switch declares for any."""
        return multimap((port.routed_by, name) for name, port in self.hosts.items())

    @cached_property
    def places(self) -> Places:
        owners, neighbours = self.allocations.owners, self.neighbours or ()
        return read_places(
            self.topology, owners, self.name, self.config, self.interfaces, neighbours
        )

    @cached_property
    def underlay(self) -> set[str]:
        return underlay_vrfs(self.topology, self.name, self.interfaces, self.allocations.owners)

    @cached_property
    def host_vrfs(self) -> dict[str, str]:
        """The VRF of each host port that is not in the one that all owners share."""
        return host_vrfs(self.topology, self.name, self.interfaces, self.underlay)

    def vrf_at(self, port: PortId) -> str:
        """Returns the tenant VRF of a host port, if it is on this switch and is in one."""
        return self.host_vrfs.get(port.name, "") if port.switch == self.name else ""

    def holder_of(self, vrf: str) -> str | None:
        """Returns the owner whose VRF this is, if it is a tenant's."""
        return None if vrf in self.underlay else self.allocations.placement.vrfs.holders.get(vrf)

    @cached_property
    def static_routes(self) -> list[StaticRoute]:
        """Those whose addresses can be parsed."""
        rows = self.table("STATIC_ROUTE").items()
        return [*filter(None, (read_route(*row, self.interfaces) for row in rows))]

    def hosts_behind(self, route: StaticRoute) -> set[str]:
        """Returns the host ports that a route names, or whose subnets hold one of its next hops."""
        names = [*route.interfaces]
        for name in () if len(names) >= len(route.hops) else self.host_interfaces:
            is_near = any(s.overlaps(hop) for s in self.routed.get(name, ()) for hop in route.hops)
            names += [name] * (is_near and self.interfaces.vrf_of(name) in route.next_vrfs)
        return {port for name in names for port in self.ports_behind(name) if port in self.hosts}

    @property
    def is_managed(self) -> bool:
        return self.topology.fabric.spec.underlay == "Managed"

    @cached_property
    def host_addresses(self) -> AddressSet:
        """Every address that leads to a host, on this switch or any other."""
        former = (span for own in self.allocations.placement.former.values() for span in own)
        here = (span for name in self.host_interfaces for span in self.routed.get(name, ()))
        hosts = self.declared.hosts
        more = [span for span in (*former, *here) if span not in hosts]
        return hosts | AddressSet.of(more) if more else hosts

    def has_hosts_in(self, span: Span) -> bool:
        return self.host_addresses.overlaps(span)

    def table(self, name: str) -> Table:
        return self.config.get(name, {})

    def finding(self, kind: str, cause: str, message: str, remedy: str, *ports: str) -> Finding:
        return Finding(kind, self.name, ports, message, cause, remedy)

    def unmodelled(self, cause: str, why: str) -> Finding:
        return self.finding("Unmodelled", cause, f"{cause} is not modelled: {why}", "remove it")

    def caveat(self, text: str) -> Caveat:
        return Caveat(self.name, text)


def span_in(text: object) -> Span | None:
    """Parses an address or prefix, and returns None if it is neither."""
    try:
        return subnet(str(text))
    except ValueError:
        return None
