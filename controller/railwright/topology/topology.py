"""One fabric, indexed so that a question about a port or a prefix never scans the whole."""

import copy
import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import InitVar, dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, filterfalse, pairwise
from typing import NamedTuple

from railwright.api.fabric import OPEN_LABEL, FabricSpec
from railwright.topology.addresses import AddressSet, Span, subnet
from railwright.topology.cabling import Cabling, PortId
from railwright.topology.macsec import MacsecKey
from railwright.topology.node_names import NodeNames
from railwright.topology.owners import owner_for, tenant_of
from railwright.topology.redundancy import Redundancy
from railwright.topology.vrfs import TenantVrf


class Group(NamedTuple):
    """An owner's ports reach each other only within one group."""

    plane: int = 0
    rail: int = 0
    """Only under `rails: Same`."""
    domain: str = ""
    """Only in a scale-up fabric."""


class HostPort(NamedTuple):
    node: str
    nic: str
    group: Group
    subnets: tuple[Span, ...]


@dataclass(frozen=True)
class SwitchHosts:
    """The valid host ports of one switch."""

    ports: dict[PortId, HostPort]
    ids: list[PortId]

    @cached_property
    def subnets(self) -> AddressSet:
        return AddressSet.of(span for host in self.ports.values() for span in host.subnets)

    @cached_property
    def by_address(self) -> list[tuple[Span, PortId]]:
        return sorted((span, port) for port, host in self.ports.items() for span in host.subnets)


@dataclass(eq=False, repr=False)
class Topology(Cabling):
    """The cabling with its host ports indexed, and its invalid parts set apart."""

    cabling: InitVar[Cabling]
    unsound: Collection[PortId] = ()
    stalled: Mapping[str, str] = field(default_factory=dict)
    """Switches whose static configuration is not changed, and why. Their jobs still start."""
    unaddressable: Collection[str] = ()
    """Switches whose management address is also another's, so that nothing may be written."""
    prefixes: Mapping[str, tuple[Span, ...]] = field(default_factory=dict)
    """The valid tenant prefixes, by owner."""
    vrfs: Mapping[str, TenantVrf] = field(default_factory=dict)
    """The valid VRFs, by owner. There are none unless the back end is `Vrf`."""
    roster: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For every Fabric among the resources, the Switches that may be managing a switch."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Maps each deleted Switch to the other Switch that describes the same device."""
    moved_from: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For a Switch, the deleted Switches at other addresses that may be the same device."""
    part_of: "Topology | None" = None
    """The whole fabric, if this has only some of its planes."""
    last: InitVar["Topology | None"] = None
    """A Topology with which to share the indexes of unchanged switches."""

    def __post_init__(self, cabling: Cabling, last: "Topology | None") -> None:
        vars(self).update(vars(cabling))  # Keeps the indexes that it has cached.
        self.roster = self.roster or {self.fabric.name: set(self.forwarding_switches)}
        self.macsec_key: MacsecKey | str = "its Secret has not been read"
        """The key, or the reason why there is none."""
        self.is_open = OPEN_LABEL in self.fabric.metadata.labels
        """Whether `isolation open` has stopped the operator from writing to the fabric."""
        self._is_small: dict[tuple[int, int], bool] = {}
        """By IP version and size."""
        self.unsound_on: dict[str, set[PortId]] = {}
        for port in self.unsound:
            self.unsound_on.setdefault(port.switch, set()).add(port)
        if last and last.fabric.spec != self.fabric.spec:
            last = None
        self.valid_hosts: dict[str, SwitchHosts] = {
            name: last.valid_hosts[name]
            if last and self._has_hosts_of(last, name)
            else self._valid_hosts_of(name)
            for name, ports in self.ports_on.items()
            if ports.hosts
        }
        """The valid host ports of each switch, whether or not it forwards."""
        self._forwarding_hosts = [
            own for name, own in self.valid_hosts.items() if self.switches[name].spec.forwards
        ]

    @cached_property
    def hosts(self) -> dict[PortId, HostPort]:
        """The host ports that can be granted: valid, and on a switch that forwards."""
        return self.memo.get(("hosts", self.planes), _all_hosts, self._forwarding_hosts)

    @cached_property
    def _by_address(self) -> list[tuple[Span, PortId]]:
        return self.memo.get(("addresses", self.planes), _by_address, self._forwarding_hosts)

    def _has_hosts_of(self, last: "Topology", switch: str) -> bool:
        is_same_spec = last.ports_on.get(switch) is self.ports_on[switch]
        return is_same_spec and last.unsound_on.get(switch) == self.unsound_on.get(switch)

    def _valid_hosts_of(self, switch: str) -> SwitchHosts:
        own, unsound = self.ports_on[switch], self.unsound_on.get(switch, ())
        has_rails, has_domains = self.fabric.spec.isolation.rails == "Same", self.is_scale_up
        hosts, groups = {}, dict[Group, Group]()
        for port in filterfalse(unsound.__contains__, own.hosts):
            spec = own.by_name[port.name]
            peer = spec.peer
            group = Group(
                own.spec.plane, (has_rails and peer.rail) or 0, (has_domains and peer.domain) or ""
            )
            subnets = tuple(map(subnet, spec.addresses))
            hosts[port] = HostPort(
                peer.node or "", peer.nic or "", groups.setdefault(group, group), subnets
            )
        return SwitchHosts(hosts, [*hosts])

    def of_planes(self, planes: Collection[int]) -> "Topology":
        """Returns the Switches of these planes, with the whole fabric's validation results.

        Its switches, ports, hosts and nodes are those of the planes. What a switch's configuration
        depends on beyond its plane still comes from the `whole` fabric.
        """
        own = [switch for switch in self.switches.values() if switch.spec.plane in planes]
        if len(own) == len(self.switches):
            return self
        cabling = Cabling(self.fabric, own, self.platforms, self)
        part = replace(self, cabling=cabling, part_of=self.whole, last=self)
        part.macsec_key = self.macsec_key
        return part

    @property
    def whole(self) -> "Topology":
        return self.part_of or self

    @property
    def has_planes(self) -> bool:
        """Whether there are several planes. A scale-up fabric's do not count: no NIC is on it."""
        return not self.is_scale_up and len(self.whole.planes) > 1

    @cached_property
    def exposed(self) -> AddressSet:
        """Host subnets outside the protected prefixes: an error in a Switch or the Fabric."""
        return self.memo.get("exposed", AddressSet.__sub__, self._host_subnets, self.protected)

    @cached_property
    def _host_subnets(self) -> AddressSet:
        subnets = [ports.host_subnets for ports in self.whole.ports_on.values() if ports.hosts]
        return self.memo.get("host subnets", AddressSet.union, subnets)

    @cached_property
    def _services(self) -> dict[str | None, AddressSet]:
        """The services' addresses by tenant owner name. Those open to all are also under None."""
        spans: dict[str | None, list[Span]] = defaultdict(list)
        for service in self.fabric.spec.isolation.services:
            for owner in [None] if service.tenants is None else map(owner_for, service.tenants):
                spans[owner] += map(subnet, service.prefixes)
        shared = spans[None]
        return {owner: AddressSet.of([*own, *shared]) for owner, own in spans.items()}

    def services_of(self, owner: str) -> AddressSet:
        """What an owner may reach outside its own ports."""
        return self._services.get(tenant_of(owner), self._services[None])

    @cached_property
    def in_use(self) -> AddressSet:
        """The hosts' subnets and the tenants' prefixes."""
        prefixes = AddressSet.of(span for own in self.prefixes.values() for span in own)
        return self.memo.get("in use", AddressSet.union, [self._host_subnets, prefixes])

    def is_small(self, prefix: Span) -> bool:
        """Whether two host ports would have the same address in a prefix, as only a VRF allows."""
        if (kind := (prefix.version, prefix.size)) not in self._is_small:
            hosts, key = [*self.whole.valid_hosts.values()], ("is small", *kind)
            self._is_small[kind] = self.memo.get(key, partial(_share_an_offset, prefix), hosts)
        return self._is_small[kind]

    @cached_property
    def small_prefixes(self) -> dict[str, tuple[Span, ...]]:
        """Those of each owner that has any."""
        owners = self.vrfs.keys() & self.prefixes.keys()
        found = {owner: tuple(filter(self.is_small, self.prefixes[owner])) for owner in owners}
        return {owner: prefixes for owner, prefixes in found.items() if prefixes}

    @cached_property
    def keeps_vrfs_as_found(self) -> bool:
        """Whether some leaf only audits or observes. A move between VRFs would drop its traffic.

        Like a plan, this takes a Fabric that observes for one that enforces.
        """
        default, whole = "Audit" if self.fabric.spec.mode == "Audit" else "Enforce", self.whole
        modes = {whole.switches[leaf].spec.mode or default for leaf in whole.host_leaves}
        return not modes <= {"Enforce"}

    @property
    def uses_vrfs(self) -> bool:
        return self.fabric.spec.isolation.backend == "Vrf" and not self.keeps_vrfs_as_found

    def vrf_of(self, owner: str) -> str:
        """Returns the VRF that an owner's ports belong in, or "" if addresses isolate them."""
        return self.vrfs[owner].name if owner in self.vrfs and self.uses_vrfs else ""

    @cached_property
    def move_hash(self) -> str:
        """The `revocation.approve` that lets running jobs' ports move to where they now belong."""
        places = sorted(f"{owner} {vrf}" for owner in self.vrfs if (vrf := self.vrf_of(owner)))
        text = " ".join([self.fabric.metadata.uid, *places])
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @cached_property
    def overlapping_owners(self) -> frozenset[str]:
        """The owners with a prefix that overlaps another's, which only VRFs allow."""
        spans = sorted((span, owner) for owner, own in self.prefixes.items() for span in own)
        found, widest = set[str](), None
        for span, owner in spans:
            if widest and span.overlaps(widest[0]):
                found |= {owner, widest[1]}
            if not widest or span.last > widest[0].last:
                widest = span, owner
        return frozenset(found)

    def bgp_hosts(self, switch: str) -> list[PortId]:
        """Returns the switch's host ports that declare BGP."""
        return [port for port in self.host_ports(switch) if self.ports[port].bgp]

    @cached_property
    def one_sided_ends(self) -> set[PortId]:
        """The ports that some switch names as its peer, and whose own Switch disagrees."""
        return set(self.whole.one_sided.values())

    def is_link_end(self, port: PortId) -> bool:
        """Whether some switch names the port as its peer, whatever its own Switch declares."""
        return port in self.one_sided_ends or self.whole.far_end(port) is not None

    @cached_property
    def redundancy(self) -> Redundancy:
        return Redundancy(self)

    def with_spec(self, spec: FabricSpec) -> "Topology":
        """Returns a copy with another write policy. Nothing that is indexed may differ."""
        other = copy.copy(self)
        other.fabric = self.fabric.model_copy(update={"spec": spec})
        other.part_of = self.part_of and self.part_of.with_spec(spec)
        return other

    def with_macsec_key(self, key: MacsecKey | str) -> "Topology":
        other = copy.copy(self)
        other.macsec_key = key
        other.part_of = self.part_of and self.part_of.with_macsec_key(key)
        return other

    @cached_property
    def forwarding_switches(self) -> list[str]:
        """Every switch that is there to be read."""
        return [name for name, switch in self.switches.items() if switch.spec.forwards]

    def as_renamed(self, ports: frozenset[PortId]) -> frozenset[PortId]:
        """Returns the same ports, by their switches' current names."""
        if not self.renamed:
            return ports
        return frozenset(PortId(self.renamed.get(switch, switch), name) for switch, name in ports)

    def hosts_in(self, window: Span) -> list[PortId]:
        start = bisect_left(self._by_address, window.first, key=lambda row: row[0].last)
        end = bisect_right(self._by_address, window.last, key=lambda row: row[0].first)
        return [port for _, port in self._by_address[start:end]]

    def addresses_of(self, ports: Iterable[PortId]) -> dict[Group, AddressSet]:
        """The subnets of these host ports, by group."""
        groups: dict[Group, list[Span]] = defaultdict(list)
        for port in ports:
            groups[self.hosts[port].group].extend(self.hosts[port].subnets)
        return {group: AddressSet.of(spans) for group, spans in groups.items()}

    @property
    def writable(self) -> bool:
        return self.fabric.spec.writable and not self.is_open

    def is_writable(self, switch: str) -> bool:
        return self.writable and self.mode_of(switch) != "Observe"

    @cached_property
    def host_leaves(self) -> frozenset[str]:
        """The forwarding leaves that have hosts. An invalid port counts, as its host can send."""
        return frozenset(name for name in self.valid_hosts if self.switches[name].spec.forwards)

    @cached_property
    def enforces(self) -> bool:
        """Whether any leaf is in Enforce, so that pods must wait for their permit rules."""
        return not self.is_open and "Enforce" in map(self.mode_of, self.host_leaves)

    @cached_property
    def gates(self) -> bool:
        """Whether pods get a start gate. They do in Audit, as a queued pod may start in Enforce."""
        return not self.is_open and any(self.mode_of(n) != "Observe" for n in self.host_leaves)

    @cached_property
    def node_names(self) -> NodeNames:
        return self.memo.get("node names", NodeNames, self.whole.nodes)

    def ports_of(self, node: str) -> list[PortId]:
        """Returns a node's ports by its name, with or without its domain."""
        return self.nodes.get(node) or self.nodes.get(self.node_names.find(node) or "", [])

    def host_ports(self, switch: str) -> list[PortId]:
        own = self.valid_hosts.get(switch)
        return own.ids if own and self.switches[switch].spec.forwards else []

    def has_ipv6_hosts(self, switch: str) -> bool:
        return any(":" in a for port in self.host_ports(switch) for a in self.ports[port].addresses)

    def rule_budget(self, switch: str) -> int:
        platform = self.platform(switch)
        return self.fabric.spec.isolation.rule_budget or (platform.rule_budget if platform else 0)

    def describe(self, port: PortId) -> str:
        peer = self.ports[port].peer if port in self.ports else None
        return f"{port} ({peer.node} {peer.nic})" if peer and peer.node else str(port)


def _all_hosts(switches: list[SwitchHosts]) -> dict[PortId, HostPort]:
    hosts: dict[PortId, HostPort] = {}
    for own in switches:
        hosts |= own.ports
    return hosts


def _share_an_offset(prefix: Span, switches: list[SwitchHosts]) -> bool:
    subnets = {s for own in switches for s, _ in own.by_address if s.version == prefix.version}
    moved = sorted(span.moved_into(prefix) for span in subnets)
    return any(one.overlaps(other) for one, other in pairwise(moved))


def _by_address(switches: list[SwitchHosts]) -> list[tuple[Span, PortId]]:
    return sorted(chain.from_iterable(own.by_address for own in switches))
