"""Tenant prefixes: a granted port gets a second address, at its own offset in the prefix."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from railwright.compiler.device import METADATA, keeps_frr_files, runs_frrcfgd
from railwright.configdb.config import Config, Edits, Key, entries, lookup
from railwright.topology.addresses import Span, in_prefix, subnet
from railwright.topology.cabling import PortId
from railwright.topology.topology import Topology

INTERFACE = "INTERFACE"


class TenantPrefix(NamedTuple):
    owner: str
    span: Span


class Addressing(NamedTuple):
    """The addresses at which a port's peers reach it."""

    subnets: tuple[Span, ...]
    """The port's own subnets."""
    prefixes: tuple[Span, ...] = ()
    """Its tenant's prefixes."""
    vrf: str = ""
    """The VRF that it is in. Its `subnets` are then those from which it reaches the services."""


def in_vrf(topology: Topology, port: PortId, vrf: str, prefixes: Iterable[Span]) -> Addressing:
    """Another tenant may have the same address in a small prefix, so no service could answer it."""
    own = topology.hosts[port].subnets
    pairs = [(s, prefix) for prefix in sorted(prefixes) for s in own if s.version == prefix.version]
    unique = (s.moved_into(prefix) for s, prefix in pairs if not topology.is_small(prefix))
    used = dict.fromkeys(prefix for _, prefix in pairs)
    return Addressing(tuple(dict.fromkeys((*own, *unique))), tuple(used), vrf)


def declared_addressing(topology: Topology, owner: str, port: PortId) -> Addressing:
    """Returns the tenant's prefix in each IP version that has one, and else the port's subnet."""
    subnets, prefixes = topology.hosts[port].subnets, topology.prefixes.get(owner)
    if vrf := topology.vrf_of(owner):
        return in_vrf(topology, port, vrf, prefixes or ())
    is_routed_port = topology.ports[port].routed_by == port.name
    if not (prefixes and is_routed_port) or owner in topology.overlapping_owners:
        return Addressing(subnets)
    prefixed, own = {p.version for p in prefixes}, {s.version for s in subnets}
    if prefixed == own:
        return Addressing((), prefixes)
    return Addressing(
        tuple(s for s in subnets if s.version not in prefixed),
        tuple(p for p in prefixes if p.version in own),
    )


def declared_prefixes(topology: Topology) -> Iterator[TenantPrefix]:
    return (TenantPrefix(o, span) for o, spans in topology.prefixes.items() for span in spans)


def address_names(topology: Topology, port: PortId, prefix: Span) -> frozenset[str]:
    """Returns the INTERFACE keys of a port's addresses in a prefix."""
    return _names_in(prefix, port.name, *topology.ports[port].addresses)


@lru_cache(maxsize=1 << 14)
def _names_in(prefix: Span, port: str, *addresses: str) -> frozenset[str]:
    return frozenset(
        f"{port}|{in_prefix(address, str(prefix))}"
        for address in addresses
        if subnet(address).version == prefix.version
    )


def is_at_offset(topology: Topology, switch: str, config: Config, name: str, prefix: Span) -> bool:
    """Whether a key in INTERFACE is a host port's second address, in this prefix.

    A port that lacks its declared address is being renumbered, so this may be its former one.
    """
    port = PortId(switch, name.partition("|")[0])
    if port not in topology.hosts or name not in address_names(topology, port, prefix):
        return False
    own = {f"{port.name}|{address}" for address in topology.ports[port].addresses}
    return name not in own and own <= config.get(INTERFACE, {}).keys()


def without_tenant_addresses(
    topology: Topology, switch: str, config: Config, prefixes: Iterable[Span]
) -> Edits:
    return {
        key: None
        for prefix in prefixes
        for key, _ in entries(config, INTERFACE)
        if is_at_offset(topology, switch, config, key.name, prefix)
    }


@lru_cache(maxsize=1 << 14)
def subnet_in(name: str) -> Span | None:
    """Returns the subnet in an INTERFACE key. The port's own entry has none."""
    try:
        return subnet(address) if (address := name.partition("|")[2]) else None
    except ValueError:
        return None


def advertises_connected(config: Config, version: int) -> bool:
    """Whether CONFIG_DB has BGP advertise connected routes. A site's FRR files may do so unseen."""
    metadata = lookup(config, METADATA) or {}
    entry = lookup(config, Key("ROUTE_REDISTRIBUTE", f"default|connected|bgp|ipv{version}"))
    return runs_frrcfgd(metadata) and not keeps_frr_files(metadata) and entry is not None
