"""One host interface of a leaf: which VRF it is in, and the edits that move it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from railwright.configdb.config import NO_FIELDS, Config, Edits, Entry, Key, entries, items_of
from railwright.configdb.interfaces import ROUTED, VRF_NAME, interface_key
from railwright.isolation.prefixes import Addressing
from railwright.isolation.vrf.return_routes import return_routes
from railwright.topology.addresses import Span, in_prefix, spans_in, subnet
from railwright.topology.cabling import PortId
from railwright.topology.identity import routed_subnets
from railwright.topology.topology import Topology


class Progress(Enum):
    DONE = auto()
    """STATE_DB and the ASIC agree with CONFIG_DB, and no Set that may still land changes it."""
    PENDING = auto()
    WRONG = auto()
    """It forwards in another VRF than CONFIG_DB says, as it does after an edit of `vrf_name`."""


@dataclass(frozen=True)
class HostInterface:
    name: str
    ports: tuple[str, ...]
    vrf: str | None
    """The tenant's VRF that CONFIG_DB has it in, "" outside any, or None while it is removed."""
    possible: frozenset[str]
    """Every tenant's VRF in which it may be forwarding."""
    found_in: str
    """The tenant's VRF that the site had it in before Railwright first moved it, if any."""
    progress: Progress
    own: Mapping[Key, Entry]
    """Its entries as they are outside any tenant's VRF."""
    present: Mapping[Key, Entry]
    """All that CONFIG_DB has of it, with tenant-prefix addresses and return routes."""
    pinned_by: str = ""
    """While it is removed, a neighbour that keeps its router interface in the default VRF."""
    is_flushing: bool = False
    """Whether it has been added to a VRF for that reason, and the old one has yet to go."""

    @property
    def key(self) -> Key:
        return interface_key(self.name)

    @property
    def is_outside(self) -> bool:
        """Whether it is routed, and certainly in no tenant's VRF."""
        return self.vrf == "" and not self.possible

    @property
    def is_half_removed(self) -> bool:
        """A failed Set can leave a port channel's address without it, which stalls intfmgrd."""
        return self.vrf is None and bool(self.present)

    def removing(self) -> Edits:
        return dict.fromkeys(self.present)

    def in_vrf(self, vrf: str) -> Edits:
        """Returns its own entries in a VRF, or with "" outside any tenant's."""
        edits: Edits = dict(self.own)
        return edits | {self.key: self.own[self.key] | {VRF_NAME: vrf}} if vrf else edits

    def flushing(self, vrf: str) -> Edits:
        """Returns the edit that makes Linux flush its neighbours, which is to join any VRF.

        It adds no address, since a route to one would keep the old router interface for good.
        """
        return {self.key: self.in_vrf(vrf)[self.key]}


def lacks_vrf(vrf: str) -> str:
    """Returns what to say of a leaf on which the site has not made a tenant's VRF."""
    hint = "add it to the switch, or correct the Tenant's vrf"
    return f"it has no {vrf}, which an External underlay must provide; {hint}"


def interface_users(config: Config) -> dict[str, Key]:
    """Returns by interface a route or session of the site's that keeps its router interface."""
    routed = routed_subnets(config, ROUTED)
    users: dict[str, Key] = {}
    for key, entry in entries(config, "STATIC_ROUTE", "BGP_NEIGHBOR"):
        is_route = key.table == "STATIC_ROUTE"
        hops = items_of(entry.get("nexthop")) if is_route else [key.name.rpartition("|")[2]]
        users |= dict.fromkeys((*hops, *items_of(entry.get("ifname"))), key)
        for hop in spans_in(hops):
            users |= {name: key for name, own in routed.items() if any(map(hop.overlaps, own))}
    return users


def tenant_addresses(addresses: Iterable[str], prefixes: Iterable[Span]) -> list[str]:
    """Returns a port's addresses in these prefixes, given its own."""
    pairs = ((address, prefix) for prefix in prefixes for address in addresses)
    return [in_prefix(a, str(prefix)) for a, prefix in pairs if subnet(a).version == prefix.version]


def tenant_entries(
    topology: Topology, config: Config, owner: str, port: PortId, addressing: Addressing
) -> Edits:
    """Returns what a port has only for its tenant: addresses, and routes from the services."""
    spec = topology.ports[port]
    added = tenant_addresses(spec.addresses, addressing.prefixes)
    edits: Edits = {interface_key(spec.routed_by, address): NO_FIELDS for address in added}
    is_leaked = addressing.vrf and topology.fabric.spec.underlay == "Managed"
    if is_leaked and (services := topology.services_of(owner)):
        versions = {service.version for service in services.prefixes()}
        served = [span for span in addressing.subnets if span.version in versions]
        addresses = [address for address in (*spec.addresses, *added) if subnet(address) in served]
        edits |= return_routes(config, spec.routed_by, addressing.vrf, addresses)
    return edits
