"""The input to the isolation checks: one switch's configuration, and what its fabric declares."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from railwright.api.switch import Port
from railwright.configdb.config import Config, Table
from railwright.topology.addresses import AddressSet, Span, subnet
from railwright.topology.identity import ADDRESSED, routed_subnets
from railwright.topology.topology import Topology
from railwright.verify.findings import Caveat, Finding
from railwright.verify.isolation.owners import Allocations
from railwright.verify.isolation.places import NeighbourEntries, Places, read_places
from railwright.verify.model.acl import AclTable, acl_tables, rule_fields
from railwright.verify.model.declared import Declared, declared_by


@dataclass(frozen=True)
class CheckedSwitch:
    topology: Topology
    allocations: Allocations
    name: str
    config: Config
    status: Mapping[str, str] | None = None
    """The status of its ACLs in STATE_DB, if the switch itself was read."""
    neighbours: NeighbourEntries | None = None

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
    def rules(self) -> dict[str, dict[str, str]]:
        return rule_fields(self.config)

    @cached_property
    def tables(self) -> list[AclTable]:
        return acl_tables(self.config, self.status)

    @cached_property
    def routed(self) -> Mapping[str, set[Span]]:
        """The subnets of each interface, of any kind."""
        return dict(routed_subnets(self.config, ADDRESSED))

    @cached_property
    def places(self) -> Places:
        owners, neighbours = self.allocations.owners, self.neighbours or ()
        return read_places(self.topology, owners, self.name, self.config, self.routed, neighbours)

    @cached_property
    def members(self) -> dict[str, set[str]]:
        """The physical ports of each port channel and VLAN."""
        found: dict[str, set[str]] = {}
        for key in (*self.table("PORTCHANNEL_MEMBER"), *self.table("VLAN_MEMBER")):
            group, _, port = key.partition("|")
            found.setdefault(group, set()).update(found.get(port, [port]))
        return found

    def ports_behind(self, interface: str) -> set[str]:
        """Returns an interface's physical ports. Sub-interfaces may be `Eth0.10` or `Po1.10`."""
        parent = interface.partition(".")[0]
        for short, long in (("Eth", "Ethernet"), ("Po", "PortChannel")):
            if parent.startswith(short) and not parent.startswith(long):
                parent = long + parent.removeprefix(short)
        return self.members.get(parent, {parent})

    @cached_property
    def host_addresses(self) -> AddressSet:
        """Every address that leads to a host, on this switch or any other."""
        former = (span for own in self.allocations.placement.former.values() for span in own)
        here = (span for name in self.hosts for span in self.routed.get(name, ()))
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
