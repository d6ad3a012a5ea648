"""Works out which ports and BGP sessions are up, from the configuration and injected faults."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from ipaddress import ip_interface, ip_network

from railwright.lab.twin.config import Config, Entry, is_up, metadata, text

ADDRESSED = ("INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE", "VLAN_SUB_INTERFACE")
_DEVICES = ("PORT", "PORTCHANNEL", "VLAN")
_SHORT_NAME = re.compile(r"^(Eth|Po)(?=\d)")
_IN_FULL = {"Eth": "Ethernet", "Po": "PortChannel"}


def runs_frrcfgd(config: Config) -> bool:
    return metadata(config, "frr_mgmt_framework_config") == "true"


def vrf_of(name: str) -> str:
    """BGP and static routes call the default VRF `default`, and interfaces leave it unnamed."""
    return "" if name == "default" else name


def parent_of(name: str) -> str:
    """Returns a sub-interface's port or port channel. Any other interface is its own."""
    parent, dot, _ = name.partition(".")
    return _SHORT_NAME.sub(lambda short: _IN_FULL[short[0]], parent) if dot else name


def has_device(config: Config, name: str) -> bool:
    """Whether the port, port channel or VLAN that an interface needs exists."""
    parent = parent_of(name)
    return name.startswith("Loopback") or any(parent in config.get(t, ()) for t in _DEVICES)


def interfaces_on(config: Config, port: str) -> list[str]:
    """Returns the port, and each port channel, VLAN and sub-interface that its frames can reach."""
    found = [port]
    for table in ("PORTCHANNEL_MEMBER", "VLAN_MEMBER"):
        members = (key.partition("|") for key in config.get(table, ()))
        found += [group for group, _, member in members if member in found]
    return found + [name for name in _sub_interfaces(config) if parent_of(name) in found]


def live_ports(config: Config, dead_links: Collection[str]) -> set[str]:
    ports = config.get("PORT", {})
    return {name for name, port in ports.items() if is_up(port) and name not in dead_links}


def host_address(gateway: str) -> str | None:
    """Returns a host's address on a link, in CIDR form: the first that is not the switch's."""
    switch = ip_interface(gateway)
    own = next((ip for ip in switch.network.hosts() if ip != switch.ip), None)
    return f"{own}/{switch.network.prefixlen}" if own else None


def port_table(config: Config, live: Collection[str]) -> dict[str, Entry]:
    """Builds APPL_DB's PORT_TABLE, including its two keys that are not ports."""
    ports: dict[str, Entry] = {}
    for name, port in config.get("PORT", {}).items():
        ports[name] = {field: value for field, value in port.items() if isinstance(value, str)}
        ports[name]["oper_status"] = "up" if name in live else "down"
    return {**ports, "PortConfigDone": {"count": str(len(ports))}, "PortInitDone": {"lanes": "0"}}


def neighbour_table(
    config: Config, live: Collection[str], dead_sessions: Collection[str]
) -> dict[str, Entry]:
    """Returns each BGP session's state, keyed as in FRR: with no VRF, and IPv6 in lower case."""
    down = interfaces_down(config, live)
    down_subnets = _subnets_of(config, down)
    states: dict[str, Entry] = {}
    for key, neighbour in config.get("BGP_NEIGHBOR", {}).items():
        peer = key.rpartition("|")[2]
        peer = peer.lower() if ":" in peer else peer
        is_in_down_subnet = any(_subnet(peer, n) in down_subnets[n] for n in down_subnets)
        cut_off = peer in down or is_in_down_subnet
        if text(neighbour, "admin_status") in ("down", "false"):
            state = "Idle (Admin)"
        else:
            state = "Active" if cut_off or peer in dead_sessions else "Established"
        states[peer] = {"state": state}
    return states


def interfaces_up(config: Config, live: Collection[str]) -> set[str]:
    """A port channel or VLAN is up while any member is, and a sub-interface with its parent."""
    up = set(live)
    for table in ("PORTCHANNEL", "VLAN"):
        for key in config.get(f"{table}_MEMBER", ()):
            group, _, member = key.partition("|")
            if member in up and text(config.get(table, {}).get(group), "admin_status") != "down":
                up.add(group)
    return up | {
        name
        for name, entry in _sub_interfaces(config).items()
        if parent_of(name) in up and text(entry, "admin_status") != "down"
    }


def interfaces_down(config: Config, live: Collection[str]) -> set[str]:
    devices = (name for table in _DEVICES for name in config.get(table, ()))
    return {*devices, *_sub_interfaces(config)} - interfaces_up(config, live)


def _sub_interfaces(config: Config) -> dict[str, Entry]:
    return {key: e for key, e in config.get("VLAN_SUB_INTERFACE", {}).items() if "|" not in key}


def _subnets_of(config: Config, interfaces: Collection[str]) -> dict[str, set[str]]:
    """Returns the interfaces' subnets, grouped by prefix length."""
    subnets = defaultdict(set)
    for key in (key for table in ADDRESSED for key in config.get(table, ())):
        name, _, prefix = key.partition("|")
        address, _, length = prefix.partition("/")
        if name in interfaces and (subnet := _subnet(address, length)):
            subnets[length].add(subnet)
    return subnets


@lru_cache(maxsize=65536)
def _subnet(address: str, length: str) -> str | None:
    try:
        return str(ip_network(f"{address}/{length}", strict=False))
    except ValueError:
        return None
