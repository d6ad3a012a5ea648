"""Detects that a configuration read for one switch belongs to another."""

from collections import defaultdict
from collections.abc import Iterable

from railwright.common.errors import UserError
from railwright.configdb.config import Config, metadata_of
from railwright.configdb.interfaces import ROUTED
from railwright.topology.addresses import Span, subnet
from railwright.topology.chassis import namespace_of
from railwright.topology.topology import Topology

ADDRESSED = (
    "INTERFACE",
    "LOOPBACK_INTERFACE",
    "MGMT_INTERFACE",
    "PORTCHANNEL_INTERFACE",
    "VLAN_INTERFACE",
    "VLAN_SUB_INTERFACE",
    "VOQ_INBAND_INTERFACE",
)
"""The tables that give an interface an address."""


def routed_subnets(config: Config, tables: Iterable[str] = ROUTED) -> dict[str, set[Span]]:
    """Returns the subnets on each interface of these tables."""
    routed: dict[str, set[Span]] = defaultdict(set)
    for name in (name for table in tables for name in config.get(table, ())):
        port, _, address = name.partition("|")
        spans = routed[port]
        if address:  # The port's own entry has none.
            try:  # noqa: SIM105  `suppress` would take as long as all the rest.
                spans.add(subnet(address))
            except ValueError:
                pass
    return routed


def memberships(config: Config) -> dict[str, str]:
    """Returns the VLAN or port channel of each member port, which has no subnet of its own."""
    keys = (*config.get("VLAN_MEMBER", {}), *config.get("PORTCHANNEL_MEMBER", {}))
    return {port: group for group, _, port in (key.partition("|") for key in keys)}


def hostname_of(config: Config) -> str:
    return str(metadata_of(config).get("hostname", "")).lower()


def mac_of(config: Config) -> str:
    return str(metadata_of(config).get("mac", "")).lower()


def check_identity(topology: Topology, switch: str, config: Config) -> None:
    """Raises UserError if the configuration is another switch's.

    With two management addresses swapped, each leaf's rules would be removed as stale.
    """
    topology = topology.whole  # The other switch may be in another plane.
    hostname, spec = hostname_of(config), topology.switches[switch].spec
    own = spec.chassis.card_name.lower() if spec.chassis else switch
    hint = "correct spec.management, or the file's name"
    namespace = namespace_of(spec, topology.platform(switch))
    if namespace and (asic := str(metadata_of(config).get("asic_name", "")).lower()) != namespace:
        what = asic or "a CONFIG_DB with no asic_name"
        raise UserError(f"it is {what}, not {namespace}; correct spec.chassis, or the file's name")
    if hostname in (own, switch):
        return
    places = (s.spec.chassis for system in topology.systems.values() for s in system.members)
    if hostname in topology.switches or hostname in {p.card_name.lower() for p in places if p}:
        raise UserError(f"it calls itself {hostname}; {hint}")
    subnets = (span for spans in routed_subnets(config).values() for span in spans)
    homes = {port.switch for span in subnets for port in topology.hosts_in(span)}
    if homes and switch not in homes:
        raise UserError(f"it has the host addresses of {min(homes)} and none of its own; {hint}")
