"""Builds entries of APPL_DB's LLDP_ENTRY_TABLE for each kind of neighbour."""

from hashlib import sha256

from railwright.lab.twin.config import Config, Entry, lookup, metadata, text

_MAC_PORT, _LOCAL_PORT, _MAC_CHASSIS = "3", "7", "4"


def from_host(name: str, nic: str) -> Entry:
    """A host with lldpd's defaults: the port id is a MAC address, and the description the NIC."""
    return _entry(name, _MAC_PORT, _mac(name, nic), nic, "Linux")


def from_switch(config: Config, port: str) -> Entry:
    """A SONiC switch: the port id is the port's alias."""
    entry = lookup(config, "PORT", port)
    alias, description = text(entry, "alias") or port, text(entry, "description") or port
    hostname = metadata(config, "hostname") or "sonic"
    return _entry(hostname, _LOCAL_PORT, alias, description, "SONiC")


def _entry(name: str, subtype: str, port: str, description: str, system: str) -> Entry:
    return {
        "lldp_rem_chassis_id": _mac(name or port),
        "lldp_rem_chassis_id_subtype": _MAC_CHASSIS,
        "lldp_rem_port_desc": description,
        "lldp_rem_port_id": port,
        "lldp_rem_port_id_subtype": subtype,
        "lldp_rem_sys_desc": system,
        "lldp_rem_sys_name": name,
    }


def _mac(*names: str) -> str:
    return "02:" + sha256(" ".join(names).encode()).digest()[:5].hex(":")
