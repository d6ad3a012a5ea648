"""Reads the settings of a switch's routed interfaces, and its static neighbours."""

from collections.abc import Collection, Iterator

from railwright.lab.packets.derive.tables import ROUTED, refuse_other_fields, rows
from railwright.lab.packets.errors import CannotExpress
from railwright.lab.twin.config import Config, text

_LINK_LOCAL = "ipv6_use_link_local_only"
# `nat_zone` does nothing without the NAT tables, which the lab rejects.
_FIELDS = ("admin_status", "family", "grat_arp", "nat_zone", "proxy_arp", "scope", "vlan")


def refuse_unknown_settings(config: Config) -> None:
    for table in ROUTED:
        for key, entry in rows(config, table):
            name = f"{table}|{'|'.join(key)}"
            refuse_other_fields(name, entry, [*_FIELDS, _LINK_LOCAL, "vrf_name"])
            if table != "INTERFACE" and text(entry, "admin_status") == "down":
                raise CannotExpress(f"that {key[0]} is shut down")
    for name, entry in config.get("VRF", {}).items():
        refuse_other_fields(
            f"VRF|{name}", entry, ["vni", "fallback"]
        )  # orchagent ignores the last.


def with_link_local_neighbours(config: Config) -> list[str]:
    """Returns the interfaces whose link-local neighbours neighsyncd passes to the ASIC."""
    tables = ("INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE")
    found = ((key, entry) for table in tables for key, entry in rows(config, table))
    return [key[0] for key, entry in found if not key[1:] and text(entry, _LINK_LOCAL) == "enable"]


def proxies(config: Config) -> set[str]:
    found = rows(config, "VLAN_INTERFACE")
    return {key[0] for key, entry in found if text(entry, "proxy_arp") == "enabled"}


def neighbours(config: Config, up: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """Yields each static neighbour's interface, address and MAC address."""
    for key, entry in rows(config, "NEIGH"):
        if not text(entry, "neigh"):
            raise CannotExpress(f"NEIGH|{'|'.join(key)}, which has no MAC address")
        if key[0] in up:
            yield key[0], key[1], text(entry, "neigh").replace("-", ":")
