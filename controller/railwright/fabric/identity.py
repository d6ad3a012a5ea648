"""Tells when a configuration that was read as one switch's is plainly another's."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from railwright.api.faults import UserError
from railwright.configdb.config import Config, entries
from railwright.fabric.addresses import Span, subnet
from railwright.fabric.topology import Topology

ADDRESSED = (
    "INTERFACE",
    "LOOPBACK_INTERFACE",
    "MGMT_INTERFACE",
    "PORTCHANNEL_INTERFACE",
    "VLAN_INTERFACE",
    "VLAN_SUB_INTERFACE",
)
"""The tables that give an interface an address."""


def routed_subnets(config: Config, tables: Iterable[str] = ("INTERFACE",)) -> dict[str, set[Span]]:
    """The subnets that a switch has on each port, or on each interface of these tables."""
    routed = defaultdict(set)
    for key, _entry in entries(config, *tables):
        port, _, address = key.name.partition("|")
        with suppress(ValueError):  # The port's own entry, which has no address.
            routed[port].add(subnet(address))
    return routed


def memberships(config: Config) -> dict[str, str]:
    """The VLAN or port channel of each port that is in one, and so has no subnet of its own."""
    keys = (*config.get("VLAN_MEMBER", {}), *config.get("PORTCHANNEL_MEMBER", {}))
    return {port: group for group, _, port in (key.partition("|") for key in keys)}


def check_identity(topology: Topology, switch: str, config: Config) -> None:
    """Two swapped management addresses would have each leaf's rules removed as stale."""
    hostname = str(config.get("DEVICE_METADATA", {}).get("localhost", {}).get("hostname")).lower()
    subnets = (span for spans in routed_subnets(config).values() for span in spans)
    homes = {port.switch for span in subnets for port in topology.hosts_in(span)}
    remedy = "correct spec.management, or the file's name"
    if hostname != switch and hostname in topology.switches:
        raise UserError(f"it calls itself {hostname}; {remedy}")
    if hostname != switch and homes and switch not in homes:
        raise UserError(f"it has the host addresses of {min(homes)} and none of its own; {remedy}")
