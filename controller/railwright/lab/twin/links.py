"""Works out which ports and BGP sessions are up, from the configuration and injected faults."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from ipaddress import ip_interface

from railwright.lab.twin.config import Config, Entry, integer, is_up, lookup, metadata, text
from railwright.lab.twin.subnets import parse_address

ADDRESSED = ("INTERFACE", "PORTCHANNEL_INTERFACE", "VLAN_INTERFACE", "VLAN_SUB_INTERFACE")
ESTABLISHED = "Established"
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


def channel_tables(config: Config, live: Collection[str]) -> Config:
    """Builds APPL_DB's LAG_TABLE and LAG_MEMBER_TABLE."""
    up = interfaces_up(config, live)
    channels: dict[str, Entry] = {
        name: {
            "admin_status": text(channel, "admin_status") or "down",
            "oper_status": "up" if name in up else "down",
        }
        for name, channel in config.get("PORTCHANNEL", {}).items()
    }
    members: dict[str, Entry] = {
        key.replace("|", ":"): {"status": "enabled" if up >= {*key.split("|")} else "disabled"}
        for key in config.get("PORTCHANNEL_MEMBER", ())
    }
    return {"LAG_TABLE": channels, "LAG_MEMBER_TABLE": members}


def session_states(
    config: Config, live: Collection[str], dead_sessions: Collection[str]
) -> dict[tuple[str, str], str]:
    """Returns each BGP session's state by VRF and peer, with IPv6 in lower case as in FRR.

    `dead_sessions` has peers, which are down in every VRF, and `VRF|peer` for one VRF alone.
    """
    up, places = interfaces_up(config, live), Subnets(config)
    states = {}
    for key, neighbour in config.get("BGP_NEIGHBOR", {}).items():
        named_vrf, _, peer = key.rpartition("|")
        vrf, peer = vrf_of(named_vrf), peer.lower() if ":" in peer else peer
        if has_device(config, peer):
            if not runs_frrcfgd(config):
                continue  # bgpcfgd writes no interface neighbour.
            near = [(places.vrfs.get(peer, ""), peer)]
        else:
            near = places.holding(peer)
        # A peer on none of the switch's subnets is taken to be further away.
        is_cut_off = near and not any(v == vrf and n in up for v, n in near)
        if text(neighbour, "admin_status") in ("down", "false"):
            states[vrf, peer] = "Idle (Admin)"
        elif is_cut_off or peer in dead_sessions or f"{named_vrf}|{peer}" in dead_sessions:
            states[vrf, peer] = "Active"
        else:
            states[vrf, peer] = ESTABLISHED
    return states


def versions_of(config: Config, vrf: str, peer: str) -> list[int]:
    """Returns the IP versions that a session carries. An unnumbered one can carry both."""
    if not has_device(config, peer):
        return [6 if ":" in peer else 4]
    families = config.get("BGP_NEIGHBOR_AF", ())
    return [v for v in (4, 6) if f"{vrf or 'default'}|{peer}|ipv{v}_unicast" in families] or [4]


def neighbour_table(
    config: Config, live: Collection[str], dead_sessions: Collection[str]
) -> dict[str, Entry]:
    """Returns each peer's state. One that is in several VRFs is Established only if all are."""
    states = session_states(config, live, dead_sessions).items()
    down: dict[str, Entry] = {
        p: {"state": state} for (_, p), state in states if state != ESTABLISHED
    }
    return {peer: down.get(peer, {"state": ESTABLISHED}) for (_, peer), _ in states}


def interfaces_up(config: Config, live: Collection[str]) -> set[str]:
    """A port channel needs `min_links` live members, a VLAN one, and a sub-interface its parent."""
    up = set(live)
    for table in ("PORTCHANNEL", "VLAN"):
        members = (key.partition("|") for key in config.get(f"{table}_MEMBER", ()))
        for name, count in Counter(name for name, _, member in members if member in up).items():
            group = lookup(config, table, name)
            if text(group, "admin_status") != "down" and count >= integer(group, "min_links", 1):
                up.add(name)
    return up | {
        name
        for name, entry in _sub_interfaces(config).items()
        if parent_of(name) in up and text(entry, "admin_status") != "down"
    }


def forwarding_ports(config: Config, live: Collection[str]) -> set[str]:
    """Returns the live ports, less the members of port channels that are down."""
    up = interfaces_up(config, live)
    members = (key.partition("|") for key in config.get("PORTCHANNEL_MEMBER", ()))
    return {*live} - {member for channel, _, member in members if channel not in up}


def interfaces_down(config: Config, live: Collection[str]) -> set[str]:
    devices = (name for table in _DEVICES for name in config.get(table, ()))
    return {*devices, *_sub_interfaces(config)} - interfaces_up(config, live)


def _sub_interfaces(config: Config) -> dict[str, Entry]:
    return {key: e for key, e in config.get("VLAN_SUB_INTERFACE", {}).items() if "|" not in key}


class Subnets:
    """Finds the interfaces whose subnets hold an address."""

    def __init__(self, config: Config) -> None:
        rows = [(*key.partition("|"), e) for t in ADDRESSED for key, e in config.get(t, {}).items()]
        self.vrfs = {name: text(entry, "vrf_name") for name, bar, _, entry in rows if not bar}
        self._interfaces = defaultdict(list)
        for name, _, prefix, _ in rows:
            if prefix and (address := parse_address(prefix)):
                self._interfaces[address.subnet].append((self.vrfs.get(name, ""), name))
        self._lengths = sorted({subnet.partition("/")[2] for subnet in self._interfaces} - {""})

    def holding(self, ip: str) -> list[tuple[str, str]]:
        """Returns each one's VRF and name."""
        subnets = (parse_address(f"{ip}/{length}") for length in self._lengths)
        return [place for s in subnets if s for place in self._interfaces.get(s.subnet, ())]
